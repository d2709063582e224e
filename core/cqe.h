/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reading a CQE, and what its status means. */
#ifndef T3_CORE_CQE_H
#define T3_CORE_CQE_H

#include "core/port.h"
#include "include/t3_cqe.h"
#include "include/t3_wr.h"

static inline u32 t3_cqe_qpid(const struct t3_cqe *cqe)
{
	return FIELD_GET(T3_CQE_QPID, be32_to_cpu(cqe->header));
}

static inline u32 t3_cqe_status(const struct t3_cqe *cqe)
{
	return FIELD_GET(T3_CQE_STATUS, be32_to_cpu(cqe->header));
}

static inline u32 t3_cqe_op(const struct t3_cqe *cqe)
{
	return FIELD_GET(T3_CQE_OP, be32_to_cpu(cqe->header));
}

static inline bool t3_cqe_is_transmit(const struct t3_cqe *cqe)
{
	return be32_to_cpu(cqe->header) & T3_CQE_TRANSMIT;
}

static inline bool t3_op_is_send(u32 op)
{
	return op >= T3_OP_SEND && op <= T3_OP_SEND_SE_INV;
}

static inline bool t3_op_invalidates(u32 op)
{
	return op == T3_OP_SEND_INV || op == T3_OP_SEND_SE_INV;
}

static inline bool t3_cqe_is_read_response(const struct t3_cqe *cqe)
{
	return !t3_cqe_is_transmit(cqe) && t3_cqe_op(cqe) == T3_OP_READ_RESPONSE;
}

/* The answer to the ready-to-receive read, which no consumer posted. */
static inline bool t3_cqe_is_rtr(const struct t3_cqe *cqe)
{
	return t3_cqe_is_read_response(cqe) && cqe->rx.stag == cpu_to_be32(T3_STAG_RTR);
}

static inline bool t3_cqe_is_solicited(const struct t3_cqe *cqe)
{
	return !t3_cqe_is_transmit(cqe) &&
	       (t3_cqe_op(cqe) == T3_OP_SEND_SE || t3_cqe_op(cqe) == T3_OP_SEND_SE_INV);
}

/* Values of both enum ib_wc_status and enum ibv_wc_status. */
enum t3_wc_status {
	T3_WC_SUCCESS		= 0,
	T3_WC_LOC_LEN_ERR	= 1,
	T3_WC_LOC_PROT_ERR	= 4,
	T3_WC_WR_FLUSH_ERR	= 5,
	T3_WC_MW_BIND_ERR	= 6,
	T3_WC_LOC_ACCESS_ERR	= 8,
	T3_WC_FATAL_ERR		= 19,
	T3_WC_GENERAL_ERR	= 21,
};

u32 t3_wc_status(u32 status);
const char *t3_status_name(u32 status);
/* What the card was doing, such as "incoming write". */
const char *t3_cqe_subject(const struct t3_cqe *cqe);

#endif
