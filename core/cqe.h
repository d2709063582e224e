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

const char *t3_status_name(u32 status);
/* What the card was doing, such as "incoming write". */
const char *t3_cqe_subject(const struct t3_cqe *cqe);

#endif
