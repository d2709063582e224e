// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The poller's rare cases: QPs that have finished, overflow and a device that has gone. */
#include <sys/mman.h>

#include "provider.h"

/* Values of c3iw_cq.quiet_epoch that are no epoch, since those are odd or zero. */
enum {
	CATCHING_UP = 2,
	POSTED_TO_FINISHED_QP = 4,
};

static void flush_if_finished(struct c3iw_cq *cq, struct t3_queue *queue)
{
	const struct c3iw_qp_status *status = c3iw_qp_of(queue->wq)->status;
	struct t3_cqe fault;

	/* Pairs with the kernel, which writes the fault first. */
	if (queue->cq != &cq->engine || !c3iw_is_finished(smp_load_acquire(&status->flags)))
		return;
	memcpy(&fault, status->fault, sizeof(fault));
	/* Pairs with c3iw_end_posting(): it sees the flag, or we see its request. */
	mb();
	t3_cq_drain(&cq->engine);
	t3_cq_flush(queue, &fault);
}

/* Revoked mappings that can be written all show one page, full of requests. */
static void replace_ring(struct c3iw_cq *cq)
{
	struct t3_cq *engine = &cq->engine;
	u32 entries = engine->mask + 1;

	if (mmap(engine->ring, entries * sizeof(*engine->ring), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		engine->overflowed = true;
		return;
	}
	t3_cq_prepare_ring(engine->ring, entries);
	t3_cq_set_ring(engine, engine->ring, entries);
	engine->overflowed = cq->overflow_reported;
}

/* Returns false if the log no longer holds them all. */
static bool flush_logged(struct c3iw_cq *cq, u32 epoch)
{
	const struct c3iw_cq_status *status = cq->status;
	u32 at;

	if ((epoch - cq->epoch) / 2 >= C3IW_FINISHED_LOG)
		return false;
	for (at = cq->epoch; at != epoch; at += 2) {
		u32 qpid = READ_ONCE(status->finished[at / 2 % C3IW_FINISHED_LOG]);
		struct t3_wq *wq = t3_cq_find_wq(&cq->engine, qpid);

		if (wq) {
			flush_if_finished(cq, &wq->sq);
			flush_if_finished(cq, &wq->rq);
		}
	}
	/* The log must have been read before we ask whether it has wrapped. */
	mb();
	return (READ_ONCE(status->epoch) - cq->epoch) / 2 < C3IW_FINISHED_LOG;
}

void c3iw_catch_up(struct c3iw_cq *cq)
{
	/* Pairs with the kernel, which writes the log first. */
	u32 epoch = smp_load_acquire(&cq->status->epoch);
	bool rescan = atomic_exchange(&cq->quiet_epoch, CATCHING_UP) == POSTED_TO_FINISHED_QP;
	unsigned int undisturbed = CATCHING_UP;
	struct c3iw_member *member;

	if (!epoch && cq->epoch) {
		replace_ring(cq);
		rescan = true;
	}
	if (rescan || !flush_logged(cq, epoch)) {
		c3iw_lock(&cq->members_lock);
		list_for_each(&cq->members, member, link)
			flush_if_finished(cq, member->queue);
		c3iw_unlock(&cq->members_lock);
	}
	cq->epoch = epoch;
	/* Pairs with the check that a poll makes without the lock. */
	atomic_compare_exchange_strong(&cq->quiet_epoch, &undisturbed, epoch);
}

bool c3iw_handle_overflow(struct c3iw_cq *cq)
{
	struct ibv_cq *ibcq = &cq->verbs.cq;

	c3iw_catch_up(cq);
	if (!cq->engine.overflowed)
		return false;
	if (!cq->overflow_reported)
		c3iw_report(ibcq->context, C3IW_METHOD_CQ_REPORT, ibcq->handle,
			    C3IW_CQ_HAS_OVERFLOWED);
	cq->overflow_reported = true;
	return true;
}

void c3iw_flush_late(struct t3_queue *queue)
{
	struct c3iw_cq *cq = c3iw_cq_of(queue);
	struct ibv_cq *ibcq = &cq->verbs.cq;

	/* No lock: the caller may be inside a poll, or beside a lockless poller. */
	atomic_store(&cq->quiet_epoch, POSTED_TO_FINISHED_QP);
	if (ibcq->channel)
		c3iw_report(ibcq->context, C3IW_METHOD_CQ_REPORT, ibcq->handle,
			    C3IW_CQ_HAS_FLUSHED);
}

void c3iw_reject(struct t3_wq *wq, u32 status)
{
	struct c3iw_qp *qp = c3iw_qp_of(wq);

	if (!atomic_exchange(&qp->rejected, true))
		c3iw_report(qp->verbs.qp.context, C3IW_METHOD_QP_REPORT, qp->verbs.qp.handle,
			    status == T3_STATUS_MSN ? C3IW_QP_WRONG_MSN : C3IW_QP_STRAY_CQE);
}
