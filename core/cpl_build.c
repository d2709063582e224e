// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Messages to the card. */
#include "core/cpl.h"

#define MAX_WINDOW_SHIFT	14
#define UNSCALED_WINDOW		65535U
#define TERMINATE_BYTES		4

static void begin(struct t3_cpl *cpl, size_t length, u32 control, u32 tid)
{
	memset(cpl, 0, sizeof(*cpl));
	cpl->length = length;
	cpl->command.header.wr.control = cpu_to_be32(control);
	cpl->command.header.wr.tid = cpu_to_be32(FIELD_PREP(CPL_WR_TID, tid));
}

static void begin_cpl(struct t3_cpl *cpl, size_t length, enum cpl_carrier carrier,
		      enum cpl_opcode opcode, u32 id)
{
	begin(cpl, length, FIELD_PREP(CPL_WR_OPCODE, carrier), carrier == CPL_WR_FORWARD ? 0 : id);
	cpl->command.header.opcode_id = cpu_to_be32(FIELD_PREP(CPL_OPCODE, opcode) |
						    FIELD_PREP(CPL_ID, id));
}

static void begin_rdma(struct t3_cpl *cpl, size_t length, enum t3_wr_opcode opcode, u32 tid)
{
	begin(cpl, length, FIELD_PREP(T3_WR_OPCODE, opcode), tid);
	cpl->read.header.length |= cpu_to_be32(FIELD_PREP(T3_WR_FLITS, length / T3_FLIT_BYTES));
}

static __be32 option0_high(const struct t3_tcp_path *path, const struct t3_tcp_tuning *tuning)
{
	u32 shift = 0;

	while (shift < MAX_WINDOW_SHIFT && UNSCALED_WINDOW << shift < tuning->receive_window)
		shift++;

	return cpu_to_be32(FIELD_PREP(CPL_OPT0H_MTU_INDEX, path->mtu_index) |
			   FIELD_PREP(CPL_OPT0H_WINDOW_SHIFT, shift) |
			   FIELD_PREP(CPL_OPT0H_CHANNEL, path->port) |
			   FIELD_PREP(CPL_OPT0H_L2_INDEX, path->l2_index) |
			   FIELD_PREP(CPL_OPT0H_NO_CONGESTION, tuning->no_congestion_control) |
			   CPL_OPT0H_KEEPALIVE | CPL_OPT0H_TCAM_BYPASS);
}

static __be32 option0_low(u8 tos, const struct t3_tcp_tuning *tuning)
{
	return cpu_to_be32(FIELD_PREP(CPL_OPT0L_DSCP, tos >> 2) |
			   FIELD_PREP(CPL_OPT0L_WINDOW_KIB, tuning->receive_window / 1024));
}

/* Turns receive coalescing off, which would hold an MPA frame for 100 ms. */
static __be32 option2(const struct t3_tcp_tuning *tuning)
{
	return cpu_to_be32(CPL_OPT2_FLAVORS_VALID | CPL_OPT2_COALESCE_VALID |
			   FIELD_PREP(CPL_OPT2_CONGESTION, tuning->congestion_algorithm));
}

void t3_cpl_listen(struct t3_cpl *cpl, u32 stid, __be32 ip, __be16 port,
		   const struct t3_tcp_tuning *tuning)
{
	begin_cpl(cpl, sizeof(cpl->listen), CPL_WR_FORWARD, CPL_PASS_OPEN_REQ, stid);
	cpl->listen.tuple.local_ip = ip;
	cpl->listen.tuple.local_port = port;
	cpl->listen.opt0h = cpu_to_be32(CPL_OPT0H_DELAYED_ACK | CPL_OPT0H_TCAM_BYPASS);
	cpl->listen.opt0l = option0_low(0, tuning);
	cpl->listen.opt1 = cpu_to_be32(CPL_OPT1_ASK_HOST);
}

void t3_cpl_unlisten(struct t3_cpl *cpl, u32 stid)
{
	begin_cpl(cpl, sizeof(cpl->command), CPL_WR_FORWARD, CPL_CLOSE_LISTSRV_REQ, stid);
}

void t3_cpl_connect(struct t3_cpl *cpl, u32 atid, const struct t3_tcp_path *path,
		    const struct t3_tcp_tuning *tuning)
{
	begin_cpl(cpl, sizeof(cpl->connect), CPL_WR_FORWARD, CPL_ACT_OPEN_REQ, atid);
	cpl->connect.tuple = path->tuple;
	cpl->connect.opt0h = option0_high(path, tuning);
	cpl->connect.opt0l = option0_low(path->tos, tuning);
	cpl->connect.opt2 = option2(tuning);
}

void t3_cpl_accept(struct t3_cpl *cpl, u32 tid, const struct t3_tcp_path *path,
		   const struct t3_tcp_tuning *tuning)
{
	begin_cpl(cpl, sizeof(cpl->accept), CPL_WR_FORWARD, CPL_PASS_ACCEPT_RPL, tid);
	cpl->accept.peer_ip = path->tuple.peer_ip;
	cpl->accept.opt0h = option0_high(path, tuning);
	cpl->accept.opt0l = option0_low(path->tos, tuning);
	cpl->accept.opt2 = option2(tuning);
	cpl->accept.opt2_again = cpl->accept.opt2;
}

void t3_cpl_tx_data(struct t3_cpl *cpl, u32 tid, u32 sequence, const struct t3_tcp_path *path,
		    const struct t3_tcp_tuning *tuning)
{
	u32 send_buffer = tuning->send_buffer / CPL_SEND_BUFFER_UNIT;

	begin(cpl, offsetof(struct cpl_tx_data, data),
	      FIELD_PREP(CPL_WR_OPCODE, CPL_WR_TX_DATA) | CPL_WR_ACKNOWLEDGE, tid);
	cpl->tx_data.flags = cpu_to_be32(CPL_TX_FIRST);
	cpl->tx_data.sequence = cpu_to_be32(sequence);
	cpl->tx_data.params = cpu_to_be32(FIELD_PREP(CPL_TX_SEND_BUFFER, send_buffer) |
					  FIELD_PREP(CPL_TX_PORT, path->port));
}

void t3_cpl_tx_inline(struct t3_cpl *cpl, const u8 *data, u32 length)
{
	cpl->tx_data.length = cpu_to_be32(length);
	memcpy(cpl->tx_data.data, data, length);
	cpl->length += length;
}

void t3_cpl_tx_gather(struct t3_cpl *cpl, u64 address, u32 length)
{
	u32 flit = offsetof(struct cpl_tx_data, gather) / T3_FLIT_BYTES;

	cpl->tx_data.wr.control |= cpu_to_be32(CPL_WR_GATHER |
					       FIELD_PREP(CPL_WR_GATHER_FLIT, flit));
	cpl->tx_data.length = cpu_to_be32(length);
	cpl->tx_data.gather.length = cpu_to_be32(length);
	cpl->tx_data.gather.address = cpu_to_be64(address);
	cpl->length += sizeof(cpl->tx_data.gather);
}

void t3_cpl_open_window(struct t3_cpl *cpl, u32 tid, u32 bytes)
{
	begin_cpl(cpl, sizeof(cpl->command), CPL_WR_FORWARD, CPL_RX_DATA_ACK, tid);
	cpl->command.argument = cpu_to_be32(CPL_RX_FORCE_ACK | FIELD_PREP(CPL_RX_CREDITS, bytes));
}

void t3_cpl_rdma_init(struct t3_cpl *cpl, u32 tid, const struct t3_mpa_terms *terms,
		      bool initiator, u8 port, u16 segment_size, u32 first_sequence)
{
	struct t3_rdma_init_wr *init = &cpl->rdma_init;

	begin_rdma(cpl, sizeof(*init), T3_WR_RDMA_INIT, tid);
	init->mpa = T3_INIT_IETF | (terms->crc ? T3_INIT_CRC : 0) |
		    (terms->receive_markers ? T3_INIT_RX_MARKERS : 0) |
		    (terms->transmit_markers ? T3_INIT_TX_MARKERS : 0);
	init->segment_size = cpu_to_be16(segment_size);
	init->flags = cpu_to_be16(FIELD_PREP(T3_INIT_CHANNEL, port) |
				  FIELD_PREP(T3_INIT_RTR_TYPE, terms->rtr ? T3_RTR_READ : 0) |
				  FIELD_PREP(T3_INIT_INITIATOR, initiator));
	init->ord = cpu_to_be32(terms->ord);
	init->ird = cpu_to_be32(terms->ird);
	init->first_sequence = cpu_to_be32(first_sequence);
}

void t3_cpl_rtr(struct t3_cpl *cpl, u32 tid)
{
	begin_rdma(cpl, sizeof(cpl->read), T3_WR_READ, tid);
	cpl->read.op = cpu_to_be32(FIELD_PREP(T3_BODY_OP, T3_OP_READ));
	cpl->read.remote_stag = cpu_to_be32(T3_STAG_RTR);
	cpl->read.remote_offset = cpu_to_be64(T3_STAG_RTR);
	cpl->read.sink.stag = cpu_to_be32(T3_STAG_RTR);
	cpl->read.sink.offset = cpu_to_be64(T3_STAG_RTR);
}

/* The card does not give us the offending headers, so none are attached. */
void t3_cpl_terminate(struct t3_cpl *cpl, u32 tid, u16 cause)
{
	__be16 wire_cause = cpu_to_be16(cause);

	begin(cpl, offsetof(struct t3_send_wr, payload.data) + T3_FLIT_BYTES,
	      FIELD_PREP(T3_WR_OPCODE, T3_WR_SEND) | T3_WR_COMPLETION | T3_WR_NOTIFY, tid);
	cpl->send.op = cpu_to_be32(FIELD_PREP(T3_BODY_OP, T3_OP_TERMINATE));
	cpl->send.payload.length = cpu_to_be32(TERMINATE_BYTES);
	memcpy(cpl->send.payload.data, &wire_cause, sizeof(wire_cause));
}

void t3_cpl_close(struct t3_cpl *cpl, u32 tid)
{
	begin_cpl(cpl, sizeof(cpl->command), CPL_WR_CLOSE, CPL_CLOSE_CON_REQ, tid);
}

void t3_cpl_abort(struct t3_cpl *cpl, u32 tid, u32 next_sequence, bool no_data_sent)
{
	begin_cpl(cpl, sizeof(cpl->abort), CPL_WR_ABORT, CPL_ABORT_REQ, tid);
	cpl->abort.next_sequence = cpu_to_be32(next_sequence);
	cpl->abort.no_data_sent = no_data_sent;
}

void t3_cpl_abort_reply(struct t3_cpl *cpl, u32 tid)
{
	begin_cpl(cpl, sizeof(cpl->abort), CPL_WR_ABORT_REPLY, CPL_ABORT_RPL, tid);
	cpl->abort.no_reset = true;
}

void t3_cpl_release(struct t3_cpl *cpl, u32 tid)
{
	begin_cpl(cpl, sizeof(cpl->command), CPL_WR_FORWARD, CPL_TID_RELEASE, tid);
}

u8 t3_cpl_mtu_index(const u16 *mtus, u32 mtu)
{
	u8 index = 0;

	while (index < CPL_MTU_COUNT - 1 && mtus[index + 1] <= mtu)
		index++;
	return index;
}
