// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/cqe.h"

static const struct {
	const char *name;
	u8 wc_status;
} statuses[] = {
	[T3_STATUS_OK]		  = { "success", T3_WC_SUCCESS },
	[T3_STATUS_STAG]	  = { "invalid STag", T3_WC_LOC_ACCESS_ERR },
	[T3_STATUS_PD]		  = { "STag of another PD", T3_WC_LOC_PROT_ERR },
	[T3_STATUS_QP]		  = { "STag of another QP", T3_WC_LOC_ACCESS_ERR },
	[T3_STATUS_ACCESS]	  = { "access not permitted", T3_WC_LOC_ACCESS_ERR },
	[T3_STATUS_WRAP]	  = { "address wraps", T3_WC_GENERAL_ERR },
	[T3_STATUS_BOUNDS]	  = { "out of bounds", T3_WC_LOC_LEN_ERR },
	[T3_STATUS_INV_SHARED]	  = { "invalidating a shared region", T3_WC_MW_BIND_ERR },
	[T3_STATUS_INV_BOUND]	  = { "invalidating a region with windows", T3_WC_MW_BIND_ERR },
	[T3_STATUS_ECC]		  = { "ECC error", T3_WC_FATAL_ERR },
	[T3_STATUS_ECC_PARENT]	  = { "ECC error in a parent STag", T3_WC_FATAL_ERR },
	[T3_STATUS_PBL_RANGE]	  = { "page list out of range", T3_WC_FATAL_ERR },
	[T3_STATUS_FLUSHED]	  = { "flushed", T3_WC_WR_FLUSH_ERR },
	[T3_STATUS_CRC]		  = { "wrong MPA CRC", T3_WC_FATAL_ERR },
	[T3_STATUS_MARKER]	  = { "wrong MPA marker", T3_WC_FATAL_ERR },
	[T3_STATUS_PDU_LENGTH]	  = { "bad PDU length", T3_WC_FATAL_ERR },
	[T3_STATUS_NO_RECEIVE]	  = { "no receive posted", T3_WC_FATAL_ERR },
	[T3_STATUS_DDP_VERSION]	  = { "bad DDP version", T3_WC_FATAL_ERR },
	[T3_STATUS_RDMAP_VERSION] = { "bad RDMAP version", T3_WC_FATAL_ERR },
	[T3_STATUS_OPCODE]	  = { "bad RDMAP opcode", T3_WC_FATAL_ERR },
	[T3_STATUS_QUEUE_NUMBER]  = { "bad DDP queue number", T3_WC_FATAL_ERR },
	[T3_STATUS_MSN]		  = { "wrong MSN", T3_WC_FATAL_ERR },
	[T3_STATUS_TAGGED_BIT]	  = { "wrong tagged bit", T3_WC_FATAL_ERR },
	[T3_STATUS_MO]		  = { "wrong message offset", T3_WC_FATAL_ERR },
	[T3_STATUS_MSN_GAP]	  = { "gap in MSNs", T3_WC_FATAL_ERR },
	[T3_STATUS_MSN_RANGE]	  = { "MSN out of range", T3_WC_FATAL_ERR },
	[T3_STATUS_IRD]		  = { "more reads than agreed", T3_WC_FATAL_ERR },
	[T3_STATUS_RQT_RANGE]	  = { "receive queue out of range", T3_WC_FATAL_ERR },
	[T3_STATUS_INTERNAL]	  = { "internal error", T3_WC_FATAL_ERR },
};

static bool is_known(u32 status)
{
	return status < ARRAY_SIZE(statuses) && statuses[status].name;
}

u32 t3_wc_status(u32 status)
{
	return is_known(status) ? statuses[status].wc_status : T3_WC_GENERAL_ERR;
}

const char *t3_status_name(u32 status)
{
	return is_known(status) ? statuses[status].name : "unknown error";
}

const char *t3_cqe_subject(const struct t3_cqe *cqe)
{
	bool transmit = t3_cqe_is_transmit(cqe);

	if (t3_op_is_send(t3_cqe_op(cqe)))
		return transmit ? "send" : "incoming send";
	switch (t3_cqe_op(cqe)) {
	case T3_OP_WRITE:
		return transmit ? "write" : "incoming write";
	case T3_OP_READ:
		return transmit ? "read" : "incoming read";
	case T3_OP_READ_RESPONSE:
		return transmit ? "incoming read" : "read response";
	case T3_OP_TERMINATE:
		return transmit ? "Terminate" : "incoming Terminate";
	case T3_OP_FAST_REG:
		return "fast registration";
	case T3_OP_LOCAL_INV:
		return "local invalidation";
	default:
		return "unknown operation";
	}
}
