/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the classic and the extended way of posting have in common. */
#ifndef LIBCXGB3_POST_H
#define LIBCXGB3_POST_H

#include <util/mmio.h>

#include "core/wr.h"
#include "provider.h"

static_assert(sizeof(struct ibv_sge) == sizeof(struct t3_host_sge) &&
	      offsetof(struct ibv_sge, length) == offsetof(struct t3_host_sge, length) &&
	      offsetof(struct ibv_sge, lkey) == offsetof(struct t3_host_sge, lkey),
	      "core/ reads the verbs' segments");

static inline const struct t3_host_sge *c3iw_sges(const struct ibv_sge *list)
{
	return (const struct t3_host_sge *)list;
}

static inline u32 c3iw_wr_flags(unsigned int send_flags)
{
	return (send_flags & IBV_SEND_SIGNALED ? T3_WR_COMPLETION : 0) |
	       (send_flags & IBV_SEND_FENCE ? T3_WR_READ_FENCE : 0) |
	       (send_flags & IBV_SEND_SOLICITED ? T3_WR_SOLICITED : 0);
}

static inline u8 c3iw_transfer_flags(unsigned int send_flags)
{
	return send_flags & IBV_SEND_SIGNALED ? T3_REQ_REPORT | T3_REQ_CQE : 0;
}

static inline u8 c3iw_read_flags(unsigned int send_flags)
{
	return send_flags & IBV_SEND_SIGNALED ? T3_REQ_REPORT | T3_REQ_READ : T3_REQ_READ;
}

/* Once the device has gone, all is allowed, and flushed. */
static inline bool c3iw_may_read(const struct c3iw_qp *qp)
{
	u32 flags = READ_ONCE(qp->status->flags);

	return likely(flags & C3IW_QP_MAY_READ) || !flags;
}

/* If the QP has failed, keeps all later requests from the card and returns true. */
bool c3iw_divert_if_failed(struct c3iw_qp *qp) __attribute__((cold));

/* Takes the lock. False if the QP awaits its connection, and so takes only receives. */
static __always_inline bool c3iw_begin_posting(struct c3iw_qp *qp)
{
	c3iw_lock(&qp->lock);
	return likely(READ_ONCE(qp->status->flags) & C3IW_QP_CONNECTED) ||
	       c3iw_divert_if_failed(qp);
}

/* Drops the lock, and has the card or the poller take up what was posted to @queue. */
static __always_inline void c3iw_end_posting(struct c3iw_qp *qp, struct t3_queue *queue)
{
	u32 flags;

	c3iw_unlock(&qp->lock);
	/*
	 * Whoever changes the flags looks at our requests afterwards, so one
	 * of us sees the other: the poller that flushes, or the kernel that
	 * rings for us.
	 */
	mb();
	flags = READ_ONCE(qp->status->flags);
	if (likely((flags & (C3IW_QP_ALIVE | C3IW_QP_DO_NOT_RING | C3IW_QP_FINISHED)) ==
		   C3IW_QP_ALIVE)) {
		/* The slots must be in memory before the card looks for them. */
		udma_to_device_barrier();
		mmio_write32_le(qp->doorbell, qp->doorbell_value);
	} else if (c3iw_is_finished(flags)) {
		c3iw_flush_late(queue);
	}
}

/* Tells why, where VERBS_LOG_LEVEL asks for it. Returns @error. */
int c3iw_refuse(struct c3iw_qp *qp, int error, const char *why) __attribute__((cold));

#endif
