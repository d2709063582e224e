/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The card's TCP engine: connections, listeners, and their ids and L2 entries
 * in cxgb3's tables. The caller serialises the calls on one object, and makes
 * none that takes or returns an id or entry once those tables are gone. Sending
 * to a dead adapter does nothing.
 */
#ifndef T3_HAL_OFFLOAD_H
#define T3_HAL_OFFLOAD_H

#include <linux/skbuff.h>

#include "core/cpl.h"
#include "hal/adapter.h"

#define T3_NO_ID	(-1)

struct l2t_entry;
struct t3_server;
struct t3_tcp;
struct tid_info;

/*
 * Called in atomic context, under RCU, while the adapter lives. A call can cross
 * the release of its object, which must therefore be freed through RCU.
 */
struct t3_offload_ops {
	/* Takes @skb; see t3_event_of(). An ARP failure comes as a failed open. */
	void (*receive)(struct t3_tcp *tcp, struct sk_buff *skb);
	/* Gives the object for a new connection, which then receives the SYN, or NULL. */
	struct t3_tcp *(*admit)(struct t3_server *server);
	void (*server_reply)(struct t3_server *server, const struct t3_cpl_event *event);
};

struct t3_offload {
	struct t3_adapter *adapter;
	const struct t3_offload_ops *ops;
	struct tid_info *ids;
	u16 mtus[CPL_MTU_COUNT];
	/* How many we hold. */
	atomic_t tids, atids, stids, l2_entries, frames;
};

struct t3_tcp {
	struct t3_offload *offload;
	struct t3_tcp_tuning tuning;
	struct t3_tcp_path path;
	struct l2t_entry *l2;
	/* The card's answer to a connect swaps the one for the other, in soft interrupt. */
	int atid, tid;
	/* A buffer for each message still to come, so that none can fail. */
	struct sk_buff_head reserve;

	u32 send_sequence;
	u32 receive_sequence;
	u16 segment_size;
	bool frame_sent;
	bool rdma;

	u8 *frame;
	u16 frame_length;
	dma_addr_t frame_dma;	/* if it is too long to go inline */
};

struct t3_server {
	struct t3_offload *offload;
	int stid;
	struct sk_buff *reserve;
};

static inline struct t3_cpl_event *t3_event_of(struct sk_buff *skb)
{
	return (struct t3_cpl_event *)skb->cb;
}

/* Fails if cxgb3's tables are not laid out as this module expects. */
int t3_offload_init(struct t3_offload *offload, struct t3_adapter *adapter,
		    const struct t3_offload_ops *ops);
/* cxgb3 follows only the neighbours on its ports, not those on their VLANs. */
void t3_offload_neighbour_changed(struct t3_offload *offload, struct neighbour *neighbour);

int t3_server_open(struct t3_server *server, struct t3_offload *offload, __be32 ip, __be16 port,
		   const struct t3_tcp_tuning *tuning);
void t3_server_close(struct t3_server *server);
/* After the card's last reply, or its death. May be repeated. */
void t3_server_release(struct t3_server *server);

/* Does not sleep. Leaves @tcp able to refuse a SYN, or to be freed. */
int t3_tcp_init(struct t3_tcp *tcp, struct t3_offload *offload, gfp_t gfp);
/* Any context. */
void t3_tcp_free(struct t3_tcp *tcp);

/* @route must leave through @port, or a VLAN on it. */
int t3_tcp_set_route(struct t3_tcp *tcp, struct dst_entry *route, unsigned int port);
void t3_tcp_drop_route(struct t3_tcp *tcp);

int t3_tcp_connect(struct t3_tcp *tcp);
int t3_tcp_accept(struct t3_tcp *tcp);
/* Takes back a connect or accept that still waits for ARP. False if the card has it. */
bool t3_tcp_withdraw(struct t3_tcp *tcp);
void t3_tcp_established(struct t3_tcp *tcp, const struct t3_cpl_event *event);

/* Copies at most @room bytes of an RX_DATA. False if it is out of sequence. */
bool t3_tcp_read(struct t3_tcp *tcp, struct sk_buff *skb, u8 *buffer, size_t room);
int t3_tcp_load_frame(struct t3_tcp *tcp, const struct t3_mpa_frame *frame);

/* Each of these at most once between a connect or accept and the release. */
void t3_tcp_send_frame(struct t3_tcp *tcp);
void t3_tcp_open_window(struct t3_tcp *tcp, u32 bytes);
void t3_tcp_prepare_rdma(struct t3_tcp *tcp, struct t3_cpl *init, const struct t3_mpa_terms *terms,
			 bool initiator);
void t3_tcp_start_rdma(struct t3_tcp *tcp, const struct t3_cpl *init);
void t3_tcp_send_rtr(struct t3_tcp *tcp);
void t3_tcp_terminate(struct t3_tcp *tcp, u16 cause);
void t3_tcp_close(struct t3_tcp *tcp);
void t3_tcp_abort(struct t3_tcp *tcp);
/* May follow the release. */
void t3_tcp_answer_abort(struct t3_tcp *tcp, const struct t3_cpl_event *notice);

/*
 * At the connection's last message, at the card's death, or to refuse a SYN.
 * Keeps the route, over which @tcp can connect again.
 */
void t3_tcp_release(struct t3_tcp *tcp);

#endif
