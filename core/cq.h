/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Polling a CQ, under its lock.
 *
 * A CQE that is next in its queue is reported at once. Any other is absorbed:
 * noted in its queue, which then joins the CQ's ready list. That list is the
 * software CQ. It is served first, and cannot overflow.
 *
 * The card overwrites a full ring without notice. So the last entry consumed
 * gets a mark that the card never writes, and a poll counts only if that mark
 * is still there afterwards. This holds for any number of laps.
 */
#ifndef T3_CORE_CQ_H
#define T3_CORE_CQ_H

#include "core/queue.h"

#define T3_MAX_CQ_ENTRIES	32768
#define T3_MAX_CQE		(T3_MAX_CQ_ENTRIES / 2 - 1)

struct t3_cq {
	struct t3_cqe *ring;
	u32 mask;
	/* CQEs consumed, as of the last poll that has ended. */
	u32 count;
	struct t3_queue *ready, *last_ready;
	/* T3_MAX_QPIDS entries. One changes only under its CQs' locks. */
	struct t3_wq **wqs;
	/* Software has found fault with a CQE; the QP is to be terminated. */
	void (*reject)(struct t3_wq *wq, u32 status);
	bool overflowed;
};

/* Ring entries for a CQ of @cqe, with room for completions that stay hidden. */
u32 t3_cq_entries(u32 cqe);
/* Before the card knows of the ring. */
void t3_cq_prepare_ring(struct t3_cqe *zeroed_ring, u32 entries);

void t3_cq_absorb(struct t3_cq *cq, const struct t3_cqe *cqe);
/* Absorbs all that is in the ring. */
void t3_cq_drain(struct t3_cq *cq);
/* Whether a poll would return anything, an error included. */
bool t3_cq_peek(struct t3_cq *cq);
bool t3_cq_pop_ready(struct t3_cq *cq, struct t3_completion *completion);
void t3_cq_make_ready(struct t3_queue *queue);
/*
 * Has all that is or will be outstanding reported as flushed. The card must
 * have finished with the QP, and the ring must have been drained since. @fault
 * is the error that the card reported for the QP, if its status is not zero.
 */
void t3_cq_flush(struct t3_queue *queue, const struct t3_cqe *fault);
/* Before a queue is freed, on the same terms. */
void t3_cq_forget(struct t3_queue *queue);

/* Whether the card has written the CQE with that @count. Needs no lock. */
static inline bool t3_cqe_arrived(const struct t3_cqe *ring, u32 mask, u32 count)
{
	__be32 header = READ_ONCE(ring[count & mask].header);

	/* Generation 1 on the first lap. */
	return !!(header & cpu_to_be32(T3_CQE_GENERATION)) == !(count & (mask + 1));
}

static inline bool t3_cq_mark_intact(const struct t3_cq *cq, u32 count)
{
	return READ_ONCE(cq->ring[(count - 1) & cq->mask].header) & cpu_to_be32(T3_CQE_SOFTWARE);
}

/* True only if a poll would find nothing. Needs no lock. */
static inline bool t3_cq_is_idle(const struct t3_cq *cq)
{
	/* Pairs with t3_cq_commit(): what was absorbed is on the ready list. */
	u32 count = smp_load_acquire(&cq->count);

	return !t3_cqe_arrived(cq->ring, cq->mask, count) && t3_cq_mark_intact(cq, count) &&
	       !READ_ONCE(cq->ready);
}

/* Ends a poll that has consumed up to @count. False if the CQ has overflowed. */
static inline bool t3_cq_commit(struct t3_cq *cq, u32 count)
{
	if (count != cq->count) {
		struct t3_cqe *last = &cq->ring[(count - 1) & cq->mask];
		u32 generation = (count - 1) & (cq->mask + 1) ? 0 : T3_CQE_GENERATION;

		WRITE_ONCE(last->header, cpu_to_be32(T3_CQE_SOFTWARE | generation));
		/* If the new mark hides an overflow, the old one must show it. */
		mb();
	}
	if (unlikely(cq->overflowed || count - cq->count > cq->mask ||
		     !t3_cq_mark_intact(cq, cq->count))) {
		cq->overflowed = true;
		WRITE_ONCE(cq->ring[(cq->count - 1) & cq->mask].header, 0);
		return false;
	}
	/* Pairs with t3_cq_is_idle(). */
	smp_store_release(&cq->count, count);
	return true;
}

static inline struct t3_wq *t3_cq_find_wq(const struct t3_cq *cq, u32 qpid)
{
	return likely(qpid < T3_MAX_QPIDS) ? READ_ONCE(cq->wqs[qpid]) : NULL;
}

static inline bool t3_queue_is_in_step(const struct t3_queue *queue, const struct t3_cq *cq,
				       u32 count)
{
	return queue->cq == cq && !queue->progress.any && count == queue->tail &&
	       t3_queue_outstanding(queue);
}

/* Reports @cqe if it is a plain success of the oldest request of its queue. */
static __always_inline bool t3_cq_take_direct(struct t3_cq *cq, const struct t3_cqe *cqe,
					      struct t3_completion *completion)
{
	u32 header = be32_to_cpu(cqe->header);
	u32 kind = header & (T3_CQE_STATUS | T3_CQE_TRANSMIT | T3_CQE_OP);
	struct t3_wq *wq = t3_cq_find_wq(cq, FIELD_GET(T3_CQE_QPID, header));
	struct t3_queue *queue;

	if (unlikely(!wq))
		return false;
	if (kind == (T3_CQE_TRANSMIT | T3_OP_SEND) || kind == (T3_CQE_TRANSMIT | T3_OP_WRITE)) {
		queue = &wq->sq;
		if (unlikely(!t3_queue_is_in_step(queue, cq, cqe->cookie[0])))
			return false;
		completion->request = *t3_queue_at(queue, queue->tail);
		if (unlikely(completion->request.flags != (T3_REQ_REPORT | T3_REQ_CQE)))
			return false;
		completion->request.flags = 0;
	} else if (kind == T3_OP_SEND) {
		queue = &wq->rq;
		if (unlikely(!t3_queue_is_in_step(queue, cq, be32_to_cpu(cqe->rx.msn) - 1)))
			return false;
		completion->request = *t3_queue_at(queue, queue->tail);
		completion->request.length = be32_to_cpu(cqe->length);
		completion->request.flags = 0;
	} else {
		return false;
	}
	completion->wq = wq;
	completion->status = T3_STATUS_OK;
	t3_queue_retire(queue);
	return true;
}

/*
 * Hands up to @limit completions to @emit, which the compiler can inline.
 * Returns their number. They are void unless t3_cq_commit() accepts *@count.
 */
static __always_inline int t3_cq_collect(struct t3_cq *cq, u32 *count, int limit, void *out,
					 void (*emit)(void *out, int index,
						      const struct t3_completion *completion))
{
	int found = 0;

	while (found < limit) {
		struct t3_completion direct, queued;
		const struct t3_cqe *cqe;

		if (unlikely(cq->ready) && t3_cq_pop_ready(cq, &queued)) {
			emit(out, found++, &queued);
			continue;
		}
		if (!t3_cqe_arrived(cq->ring, cq->mask, *count))
			break;
		/* The rest of the CQE is valid only after its generation. */
		dma_rmb();
		cqe = &cq->ring[(*count)++ & cq->mask];
		if (likely(t3_cq_take_direct(cq, cqe, &direct))) {
			emit(out, found++, &direct);
			continue;
		}
		t3_cq_absorb(cq, cqe);
		if (unlikely(*count - cq->count > cq->mask))
			break;
	}
	return found;
}

#endif
