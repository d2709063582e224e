// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/terminate.h"

/* Whose memory access failed decides which layer complains. */
enum subject {
	OUR_REQUEST,
	PEER_READ_REQUEST,
	PEER_TAGGED,
	PEER_SEND,
	PEER_SEND_INVALIDATE,
	SUBJECTS
};

/* Gaps are our own faults, RDMAP_LOCAL_CATASTROPHIC: a bad lkey is not the peer's doing. */
static const u16 access_causes[SUBJECTS][T3_STATUS_INV_BOUND + 1] = {
	[PEER_READ_REQUEST] = {
		[T3_STATUS_STAG]	= RDMAP_INVALID_STAG,
		[T3_STATUS_PD]		= RDMAP_STAG_NOT_ASSOCIATED,
		[T3_STATUS_QP]		= RDMAP_STAG_NOT_ASSOCIATED,
		[T3_STATUS_ACCESS]	= RDMAP_ACCESS_RIGHTS,
		[T3_STATUS_WRAP]	= RDMAP_OFFSET_WRAP,
		[T3_STATUS_BOUNDS]	= RDMAP_BOUNDS,
	},
	[PEER_TAGGED] = {
		[T3_STATUS_STAG]	= DDP_INVALID_STAG,
		[T3_STATUS_PD]		= DDP_STAG_NOT_ASSOCIATED,
		[T3_STATUS_QP]		= DDP_STAG_NOT_ASSOCIATED,
		[T3_STATUS_ACCESS]	= RDMAP_ACCESS_RIGHTS,
		[T3_STATUS_WRAP]	= DDP_OFFSET_WRAP,
		[T3_STATUS_BOUNDS]	= DDP_BOUNDS,
	},
	[PEER_SEND] = {
		[T3_STATUS_BOUNDS]	= DDP_TOO_LONG,
	},
	[PEER_SEND_INVALIDATE] = {
		[T3_STATUS_STAG]	= RDMAP_CANNOT_INVALIDATE,
		[T3_STATUS_PD]		= RDMAP_MAY_NOT_INVALIDATE,
		[T3_STATUS_QP]		= RDMAP_MAY_NOT_INVALIDATE,
		[T3_STATUS_ACCESS]	= RDMAP_MAY_NOT_INVALIDATE,
		[T3_STATUS_BOUNDS]	= DDP_TOO_LONG,
		[T3_STATUS_INV_SHARED]	= RDMAP_CANNOT_INVALIDATE,
		[T3_STATUS_INV_BOUND]	= RDMAP_CANNOT_INVALIDATE,
	},
};

static const u16 protocol_causes[T3_STATUS_INTERNAL + 1] = {
	[T3_STATUS_CRC]			= MPA_CRC_MISMATCH,
	[T3_STATUS_MARKER]		= MPA_MARKER_MISMATCH,
	[T3_STATUS_PDU_LENGTH]		= DDP_TOO_LONG,
	[T3_STATUS_NO_RECEIVE]		= DDP_NO_BUFFER,
	[T3_STATUS_DDP_VERSION]		= DDP_UNTAGGED_VERSION,
	[T3_STATUS_RDMAP_VERSION]	= RDMAP_INVALID_VERSION,
	[T3_STATUS_OPCODE]		= RDMAP_UNEXPECTED_OPCODE,
	[T3_STATUS_QUEUE_NUMBER]	= DDP_INVALID_QUEUE,
	[T3_STATUS_MSN]			= DDP_MSN_RANGE,
	[T3_STATUS_TAGGED_BIT]		= DDP_LOCAL_CATASTROPHIC,
	[T3_STATUS_MO]			= DDP_INVALID_OFFSET,
	[T3_STATUS_MSN_GAP]		= DDP_MSN_RANGE,
	[T3_STATUS_MSN_RANGE]		= DDP_MSN_RANGE,
	[T3_STATUS_IRD]			= DDP_MSN_RANGE,
};

static enum subject subject_of(const struct t3_cqe *error)
{
	u32 op = t3_cqe_op(error);

	if (t3_cqe_is_transmit(error))
		return op == T3_OP_READ_RESPONSE ? PEER_READ_REQUEST : OUR_REQUEST;

	switch (op) {
	case T3_OP_READ:
		return PEER_READ_REQUEST;
	case T3_OP_WRITE:
	case T3_OP_READ_RESPONSE:
		return PEER_TAGGED;
	case T3_OP_SEND_INV:
	case T3_OP_SEND_SE_INV:
		return PEER_SEND_INVALIDATE;
	default:
		return PEER_SEND;
	}
}

enum terminate_cause t3_terminate_cause(const struct t3_cqe *error)
{
	enum subject subject = subject_of(error);
	u32 status = t3_cqe_status(error);

	if (status < ARRAY_SIZE(access_causes[subject]))
		return access_causes[subject][status];
	if (status == T3_STATUS_DDP_VERSION && subject == PEER_TAGGED)
		return DDP_TAGGED_VERSION;
	return protocol_causes[status];
}

const char *t3_terminate_name(u16 cause)
{
	static const struct {
		u16 cause;
		const char *name;
	} names[] = {
		{ RDMAP_LOCAL_CATASTROPHIC,	"a fault of its own" },
		{ RDMAP_INVALID_STAG,		"invalid STag" },
		{ RDMAP_BOUNDS,			"access out of bounds" },
		{ RDMAP_ACCESS_RIGHTS,		"access not permitted" },
		{ RDMAP_STAG_NOT_ASSOCIATED,	"STag of another connection" },
		{ RDMAP_OFFSET_WRAP,		"offset wraps" },
		{ RDMAP_MAY_NOT_INVALIDATE,	"STag may not be invalidated" },
		{ RDMAP_INVALID_VERSION,	"wrong RDMAP version" },
		{ RDMAP_UNEXPECTED_OPCODE,	"unexpected opcode" },
		{ RDMAP_STREAM_CATASTROPHIC,	"the stream has failed" },
		{ RDMAP_GLOBAL_CATASTROPHIC,	"its device has failed" },
		{ RDMAP_CANNOT_INVALIDATE,	"STag cannot be invalidated" },
		{ DDP_LOCAL_CATASTROPHIC,	"DDP has failed" },
		{ DDP_INVALID_STAG,		"invalid STag" },
		{ DDP_BOUNDS,			"access out of bounds" },
		{ DDP_STAG_NOT_ASSOCIATED,	"STag of another connection" },
		{ DDP_OFFSET_WRAP,		"offset wraps" },
		{ DDP_TAGGED_VERSION,		"wrong DDP version" },
		{ DDP_INVALID_QUEUE,		"invalid queue number" },
		{ DDP_NO_BUFFER,		"no receive posted" },
		{ DDP_MSN_RANGE,		"message number out of range" },
		{ DDP_INVALID_OFFSET,		"invalid message offset" },
		{ DDP_TOO_LONG,			"message longer than its receive" },
		{ DDP_UNTAGGED_VERSION,		"wrong DDP version" },
		{ MPA_CONNECTION_LOST,		"TCP connection lost" },
		{ MPA_CRC_MISMATCH,		"wrong MPA CRC" },
		{ MPA_MARKER_MISMATCH,		"wrong MPA marker" },
		{ MPA_INVALID_FRAME,		"invalid MPA frame" },
		{ MPA_LOCAL_CATASTROPHIC,	"MPA has failed" },
		{ MPA_INSUFFICIENT_IRD,		"too many outstanding reads asked for" },
		{ MPA_NO_MATCHING_RTR,		"no common kind of ready-to-receive" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].cause == cause)
			return names[i].name;
	return "unknown cause";
}
