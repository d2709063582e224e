// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Messages from the card. */
#include "core/cpl.h"

#define TCP_IP_HEADER_BYTES	40
#define TCP_TIMESTAMP_BYTES	12
#define MIN_SEGMENT_BYTES	128

union incoming {
	__be32 opcode_id;
	struct cpl_open_reply open_reply;
	struct cpl_established established;
	struct cpl_syn syn;
	struct cpl_received received;
	struct cpl_sent sent;
	struct cpl_aborted aborted;
	struct cpl_verdict verdict;
	struct cpl_terminate terminate;
};

static_assert(sizeof(union incoming) == T3_CPL_DECODED_BYTES, "callers provide this much");

static void decode_established(struct t3_cpl_event *event, const struct cpl_established *message)
{
	event->tuple = message->tuple;
	event->established.send_sequence = be32_to_cpu(message->send_sequence);
	event->established.receive_sequence = be32_to_cpu(message->receive_sequence);
	event->established.tcp_options = be16_to_cpu(message->options);
}

static void decode_syn(struct t3_cpl_event *event, const struct cpl_syn *message)
{
	u16 vlan = be16_to_cpu(message->vlan_tag) & CPL_VLAN_ID;

	event->tuple = message->tuple;
	memcpy(event->syn.local_mac, message->local_mac, sizeof(event->syn.local_mac));
	event->syn.vlan = vlan == CPL_VLAN_ID ? 0 : vlan;
	event->syn.tos = FIELD_GET(CPL_TOS, be32_to_cpu(message->tos_id));
}

bool t3_cpl_decode(struct t3_cpl_event *event, u8 opcode, const void *bytes, size_t length)
{
	union incoming in;

	memset(&in, 0, sizeof(in));
	memcpy(&in, bytes, length < sizeof(in) ? length : sizeof(in));
	memset(event, 0, sizeof(*event));
	event->opcode = opcode;
	event->id = FIELD_GET(CPL_ID, be32_to_cpu(in.opcode_id));

	switch (opcode) {
	case CPL_ACT_OPEN_RPL:
	case CPL_PASS_OPEN_RPL:
		event->status = in.open_reply.status;
		return length >= sizeof(in.open_reply);
	case CPL_ACT_ESTABLISH:
	case CPL_PASS_ESTABLISH:
		decode_established(event, &in.established);
		return length >= sizeof(in.established);
	case CPL_PASS_ACCEPT_REQ:
		decode_syn(event, &in.syn);
		return length >= sizeof(in.syn);
	case CPL_RX_DATA:
		event->received.sequence = be32_to_cpu(in.received.sequence);
		event->received.length = be16_to_cpu(in.received.length);
		return length >= sizeof(in.received) + event->received.length;
	case CPL_TX_DMA_ACK:
		event->requests_sent = be16_to_cpu(in.sent.requests);
		return length >= sizeof(in.sent);
	case CPL_ABORT_RPL:
		/* Older drivers also took the host's own opcode for the card's reply. */
		event->opcode = CPL_ABORT_RPL_RSS;
		return length >= sizeof(in.aborted);
	case CPL_ABORT_REQ_RSS:
	case CPL_ABORT_RPL_RSS:
		event->status = in.aborted.status;
		return length >= sizeof(in.aborted);
	case CPL_CLOSE_LISTSRV_RPL:
	case CPL_CLOSE_CON_RPL:
	case CPL_RDMA_EC_STATUS:
		event->status = in.verdict.status;
		return length >= sizeof(in.verdict);
	case CPL_PEER_CLOSE:
		return length >= sizeof(in.opcode_id);
	case CPL_RDMA_TERMINATE:
		event->id = 0;
		event->terminate_cause = be16_to_cpu(in.terminate.cause);
		return length >= sizeof(in.terminate);
	default:
		return false;
	}
}

u16 t3_cpl_segment_size(const u16 *mtus, u16 tcp_options)
{
	int size = mtus[FIELD_GET(CPL_TCP_MTU_INDEX, tcp_options)] - TCP_IP_HEADER_BYTES;

	if (tcp_options & CPL_TCP_TIMESTAMPS)
		size -= TCP_TIMESTAMP_BYTES;
	return size < MIN_SEGMENT_BYTES ? MIN_SEGMENT_BYTES : size;
}

bool t3_cpl_failure_has_tid(u8 status)
{
	return status != CPL_ERR_TCAM_FULL && status != CPL_ERR_CONN_EXIST &&
	       status != CPL_ERR_ARP_MISS;
}

bool t3_cpl_is_advice(u8 status)
{
	return status == CPL_ERR_RTX_NEG_ADVICE || status == CPL_ERR_PERSIST_NEG_ADVICE;
}

struct status_meaning {
	int error;
	const char *name;
};

static struct status_meaning meaning_of(u8 status)
{
	static const struct status_meaning meanings[] = {
		[CPL_ERR_TCAM_FULL]	= { ENOMEM, "the card has no room for a connection" },
		[CPL_ERR_CONN_RESET]	= { ECONNRESET, "reset by the peer" },
		[CPL_ERR_CONN_EXIST]	= { EADDRINUSE, "the card has these addresses in use" },
		[CPL_ERR_ARP_MISS]	= { EHOSTUNREACH, "the next hop does not answer ARP" },
		[CPL_ERR_BAD_SYN]	= { ECONNRESET, "the peer sent another SYN" },
		[CPL_ERR_CONN_TIMEDOUT]	= { ETIMEDOUT, "the peer does not answer SYN" },
		[CPL_ERR_XMIT_TIMEDOUT]	= { ETIMEDOUT, "the peer acknowledges nothing" },
		[CPL_ERR_PERSIST_TIMEDOUT]   = { ETIMEDOUT, "the peer's window stays shut" },
		[CPL_ERR_FINWAIT2_TIMEDOUT]  = { ETIMEDOUT, "the peer does not close its side" },
		[CPL_ERR_KEEPALIVE_TIMEDOUT] = { ETIMEDOUT, "the peer ignores keepalives" },
	};

	if (status < ARRAY_SIZE(meanings) && meanings[status].name)
		return meanings[status];
	return (struct status_meaning){ EIO, "the card reports an unknown TCP error" };
}

int t3_cpl_errno(u8 status)
{
	return -meaning_of(status).error;
}

const char *t3_cpl_status_name(u8 status)
{
	return meaning_of(status).name;
}
