/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Building and reading the messages of an offloaded connection. */
#ifndef T3_CORE_CPL_H
#define T3_CORE_CPL_H

#include "core/mpa.h"
#include "include/cpl.h"

struct t3_tcp_tuning {
	u32 receive_window;
	u32 send_buffer;
	bool no_congestion_control;
	u8 congestion_algorithm;
};

/* How a connection reaches its peer. */
struct t3_tcp_path {
	struct cpl_tuple tuple;
	u16 l2_index;
	u8 port;
	u8 mtu_index;
	u8 tos;
};

/* A message to the card, as it is handed to cxgb3. */
struct t3_cpl {
	union {
		struct cpl_connect connect;
		struct cpl_listen listen;
		struct cpl_accept accept;
		struct cpl_command command;
		struct cpl_abort abort;
		struct cpl_tx_data tx_data;
		struct t3_rdma_init_wr rdma_init;
		struct t3_read_wr read;
		struct t3_send_wr send;
		u8 bytes[CPL_MAX_MESSAGE];
	};
	u8 length;
};

/* Otherwise it is for the offload queue. */
static inline bool t3_cpl_is_control(const struct t3_cpl *cpl)
{
	return cpl->bytes[0] == CPL_WR_FORWARD;
}

void t3_cpl_listen(struct t3_cpl *cpl, u32 stid, __be32 ip, __be16 port,
		   const struct t3_tcp_tuning *tuning);
void t3_cpl_unlisten(struct t3_cpl *cpl, u32 stid);
void t3_cpl_connect(struct t3_cpl *cpl, u32 atid, const struct t3_tcp_path *path,
		    const struct t3_tcp_tuning *tuning);
void t3_cpl_accept(struct t3_cpl *cpl, u32 tid, const struct t3_tcp_path *path,
		   const struct t3_tcp_tuning *tuning);

/* A connection's one streaming message. Either of the next two completes it. */
void t3_cpl_tx_data(struct t3_cpl *cpl, u32 tid, u32 sequence, const struct t3_tcp_path *path,
		    const struct t3_tcp_tuning *tuning);
void t3_cpl_tx_inline(struct t3_cpl *cpl, const u8 *data, u32 length);
void t3_cpl_tx_gather(struct t3_cpl *cpl, u64 address, u32 length);
void t3_cpl_open_window(struct t3_cpl *cpl, u32 tid, u32 bytes);

/* Leaves the members that describe the QP zero. */
void t3_cpl_rdma_init(struct t3_cpl *cpl, u32 tid, const struct t3_mpa_terms *terms,
		      bool initiator, u8 port, u16 segment_size, u32 first_sequence);
void t3_cpl_rtr(struct t3_cpl *cpl, u32 tid);
void t3_cpl_terminate(struct t3_cpl *cpl, u32 tid, u16 cause);

void t3_cpl_close(struct t3_cpl *cpl, u32 tid);
void t3_cpl_abort(struct t3_cpl *cpl, u32 tid, u32 next_sequence, bool no_data_sent);
void t3_cpl_abort_reply(struct t3_cpl *cpl, u32 tid);
void t3_cpl_release(struct t3_cpl *cpl, u32 tid);

/* @mtus is the card's table, in rising order. */
u8 t3_cpl_mtu_index(const u16 *mtus, u32 mtu);
u16 t3_cpl_segment_size(const u16 *mtus, u16 tcp_options);

/* A message from the card. Which members are set depends on the opcode. */
struct t3_cpl_event {
	u8 opcode;
	u8 status;
	u32 id;
	struct cpl_tuple tuple;
	union {
		struct {
			u32 send_sequence;
			u32 receive_sequence;
			u16 tcp_options;
		} established;
		struct {
			u8 local_mac[6];
			u16 vlan;	/* 0: none */
			u8 tos;
		} syn;
		struct {
			u32 sequence;
			u16 length;
		} received;
		u16 requests_sent;
		u16 terminate_cause;
	};
};

/* The most that t3_cpl_decode() reads. */
#define T3_CPL_DECODED_BYTES	32

/*
 * @bytes holds the start of a message of @length bytes. Returns false if that
 * is too short, or if @opcode is not one of a connection or a listener.
 */
bool t3_cpl_decode(struct t3_cpl_event *event, u8 opcode, const void *bytes, size_t length);

/* The card has given a failed connect a TID, which must be released. */
bool t3_cpl_failure_has_tid(u8 status);
/* An abort notice that only warns of failing retransmissions. */
bool t3_cpl_is_advice(u8 status);
int t3_cpl_errno(u8 status);
const char *t3_cpl_status_name(u8 status);

#endif
