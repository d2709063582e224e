/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues. */
#ifndef C3IW_CQ_H
#define C3IW_CQ_H

#include "cxgb3/device.h"
#include "cxgb3/mapping.h"

struct c3iw_cq {
	struct ib_cq ibcq;
	u32 cqid;
	refcount_t users;
	struct completion unused;
	struct c3iw_buffer *ring;
	/* NULL unless a process polls it. */
	struct c3iw_buffer *control, *status;
	/* Calls of the completion handler that are due, or under way. */
	atomic_t events;
	struct work_struct late_work, event_work, overflow_work;

	/* Guards all below. Taken in any context. */
	spinlock_t lock;
	/* Of a process's CQ, only the ring and its mask are used. */
	struct t3_cq engine;
	/* What the consumer has asked for, and what the card has been asked for. */
	enum c3iw_arming armed, card_armed;
	/* What the card has been too busy for. */
	enum c3iw_arming refused;
	unsigned long refused_since;
	/* The CQEs from @examined up to @unannounced will bring no notification. */
	u32 examined, unannounced;
	/* Of struct c3iw_held, waiting for the next CQE. */
	struct list_head waiters;
	bool overflow_raised;
	bool dying;
};

static inline struct c3iw_cq *to_c3iw_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct c3iw_cq, ibcq);
}

static inline struct c3iw_cq_status *c3iw_cq_status(const struct c3iw_cq *cq)
{
	return cq->status->memory.cpu;
}

/* For a process, this is whatever it has written. */
static inline u32 c3iw_cq_consumed(const struct c3iw_cq *cq)
{
	const struct c3iw_cq_control *control;

	if (!cq->control)
		return cq->engine.count;
	control = cq->control->memory.cpu;
	return READ_ONCE(control->consumed);
}

/* cq.c */
int c3iw_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, C3IW_CREATE_CQ_PARAM);
int c3iw_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int c3iw_poll_cq(struct ib_cq *ibcq, int limit, struct ib_wc *wc);
struct c3iw_cq *c3iw_cq_get(struct c3iw_dev *dev, u32 cqid);
void c3iw_cq_put(struct c3iw_cq *cq);
void c3iw_cq_overflowed(struct c3iw_cq *cq);
/* Tells the process that polls @cq to flush that QP. */
void c3iw_cq_log_finished(struct c3iw_cq *cq, u32 qpid);

/* cq_event.c */
int c3iw_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
/* With cq->lock held. Has the waiters woken by the next CQE. */
void c3iw_cq_arm_for_waiters(struct c3iw_cq *cq);
void c3iw_cq_late_work(struct work_struct *work);
void c3iw_cq_event_work(struct work_struct *work);
/* These two want no lock held. With no @cqe, the card's arming may have been used up. */
void c3iw_cq_notified(struct c3iw_cq *cq, const struct t3_cqe *cqe);
/* Raises the event for a completion that software made, if it is wanted. */
void c3iw_cq_announce(struct c3iw_cq *cq, bool is_error);

#endif
