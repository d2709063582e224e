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

static inline bool c3iw_is_connected(const struct c3iw_qp *qp)
{
	return likely(READ_ONCE(qp->status->flags) & C3IW_QP_CONNECTED);
}

/* With the lock held. False if the QP awaits its connection, and so takes only receives. */
static __always_inline bool c3iw_begin_posting(struct c3iw_qp *qp)
{
	return c3iw_is_connected(qp) || c3iw_divert_if_failed(qp);
}

/* For c3iw_end_posting(), when the doorbell must not be rung. */
int c3iw_end_silently(struct c3iw_qp *qp, struct t3_queue *queue);

/* Drops the lock, and has the card or the poller take up what is new in @queue. Returns 0. */
static __always_inline int c3iw_end_posting(struct c3iw_qp *qp, struct t3_queue *queue)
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
	if (unlikely((flags & (C3IW_QP_ALIVE | C3IW_QP_DO_NOT_RING | C3IW_QP_FINISHED)) !=
		     C3IW_QP_ALIVE))
		return c3iw_end_silently(qp, queue);
	/* The slots must be in memory before the card looks for them. */
	udma_to_device_barrier();
	mmio_write32_le(qp->doorbell, qp->doorbell_value);
	return 0;
}

/* With the lock held, these post any chain, and drop the lock. */
int c3iw_post_any_sends(struct c3iw_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int c3iw_post_any_recvs(struct c3iw_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* Tells why, where VERBS_LOG_LEVEL asks for it. Returns @error. */
int c3iw_refuse(struct c3iw_qp *qp, int error, const char *why) __attribute__((cold));

#endif
