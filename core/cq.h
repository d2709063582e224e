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
	struct t3_cqe *ring, *ring_last;
	u32 mask;
	/* CQEs consumed as of the last poll that has ended, and the last of them. */
	u32 count;
	struct t3_cqe *mark;
	struct t3_queue *ready, *last_ready;
	/* T3_MAX_QPIDS entries. One is cleared only under its CQs' locks. */
	struct t3_wq **wqs;
	/* Software has found fault with a CQE; the QP is to be terminated. */
	void (*reject)(struct t3_wq *wq, u32 status);
	bool overflowed;
};

/* Ring entries for a CQ of @cqe, with room for completions that stay hidden. */
u32 t3_cq_entries(u32 cqe);
/* Before the card knows of the ring. */
void t3_cq_prepare_ring(struct t3_cqe *zeroed_ring, u32 entries);
/* Starts polling at the beginning of a prepared ring. */
void t3_cq_set_ring(struct t3_cq *cq, struct t3_cqe *ring, u32 entries);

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

/* Of the CQE with that @count, as it stands in the header. 1 on the first lap. */
static inline __be32 t3_cqe_generation(u32 mask, u32 count)
{
	return count & (mask + 1) ? 0 : cpu_to_be32(T3_CQE_GENERATION);
}

static inline bool t3_same_generation(__be32 header, __be32 other)
{
	return !((header ^ other) & cpu_to_be32(T3_CQE_GENERATION));
}

/* Whether the card has written the CQE with that @count. Needs no lock. */
static inline bool t3_cqe_arrived(const struct t3_cqe *ring, u32 mask, u32 count)
{
	return t3_same_generation(READ_ONCE(ring[count & mask].header),
				  t3_cqe_generation(mask, count));
}

static inline bool t3_is_mark(__be32 header)
{
	return header & cpu_to_be32(T3_CQE_SOFTWARE);
}

static inline bool t3_cq_mark_intact(const struct t3_cq *cq)
{
	return t3_is_mark(READ_ONCE(cq->mark->header));
}

/* True only if a poll would find nothing. Needs no lock. */
static inline bool t3_cq_is_idle(const struct t3_cq *cq)
{
	/* Pairs with t3_cq_move_mark(): what was absorbed is on the ready list. */
	const struct t3_cqe *mark = smp_load_acquire(&cq->mark);
	__be32 next, marked;

	if (likely(mark != cq->ring_last))
		next = READ_ONCE(mark[1].header);
	else
		next = READ_ONCE(cq->ring->header) ^ cpu_to_be32(T3_CQE_GENERATION);
	/* A mark keeps the generation of the CQE that it replaces. */
	marked = READ_ONCE(mark->header);
	return !t3_same_generation(next, marked) && t3_is_mark(marked) && !READ_ONCE(cq->ready);
}

/* With no mark, every later poll comes to the same end. */
static inline bool t3_cq_fail(struct t3_cq *cq)
{
	cq->overflowed = true;
	WRITE_ONCE(cq->mark->header, 0);
	return false;
}

/* Consumes up to @last, which is less than a lap ahead. False on overflow. */
static inline bool t3_cq_move_mark(struct t3_cq *cq, struct t3_cqe *last, __be32 generation,
				   u32 count)
{
	WRITE_ONCE(last->header, cpu_to_be32(T3_CQE_SOFTWARE) | generation);
	/* If the new mark hides an overflow, the old one must show it. */
	mb();
	if (unlikely(!t3_cq_mark_intact(cq)))
		return t3_cq_fail(cq);
	WRITE_ONCE(cq->count, count);
	/* Pairs with t3_cq_is_idle(). */
	smp_store_release(&cq->mark, last);
	return true;
}

/* Ends a poll that has consumed up to @count. False if the CQ has overflowed. */
static inline bool t3_cq_commit(struct t3_cq *cq, u32 count)
{
	if (unlikely(cq->overflowed || count - cq->count > cq->mask))
		return t3_cq_fail(cq);
	if (count == cq->count)
		return t3_cq_mark_intact(cq) || t3_cq_fail(cq);
	return t3_cq_move_mark(cq, &cq->ring[(count - 1) & cq->mask],
			       t3_cqe_generation(cq->mask, count - 1), count);
}

static inline struct t3_wq *t3_cq_find_wq(const struct t3_cq *cq, u32 qpid)
{
	return likely(qpid < T3_MAX_QPIDS) ? READ_ONCE(cq->wqs[qpid]) : NULL;
}

/* Whether the request with that @count is the oldest, and nothing has overtaken it. */
static __always_inline bool t3_queue_is_in_step(const struct t3_queue *queue,
						const struct t3_cq *cq, u32 count)
{
	if (unlikely(queue->cq != cq || queue->progress.any || count != queue->tail))
		return false;
	/* Pairs with t3_queue_advance(). */
	return smp_load_acquire(&queue->head) != count;
}

/* Stores a completion for the consumer. The compiler can inline it. */
typedef void t3_emit_fn(void *out, int index, const struct t3_completion *completion);

/* Reports a success if it is about the oldest request of its queue. */
static __always_inline bool t3_cq_take_success(struct t3_cq *cq, const struct t3_cqe *cqe,
					       __be32 header, bool is_transmit, void *out,
					       int index, t3_emit_fn *emit)
{
	struct t3_completion completion = {};
	const struct t3_request *request;
	struct t3_queue *queue;
	struct t3_wq *wq;
	u32 count;

	/* The rest of the CQE is valid only after its generation. */
	dma_rmb();
	wq = READ_ONCE(cq->wqs[be32_to_cpu(header) >> T3_CQE_QPID_SHIFT]);
	if (unlikely(!wq))
		return false;
	queue = is_transmit ? &wq->sq : &wq->rq;
	count = is_transmit ? cqe->cookie[0] : be32_to_cpu(cqe->rx.msn) - 1;
	if (unlikely(!t3_queue_is_in_step(queue, cq, count)))
		return false;
	request = t3_queue_at(queue, count);
	if (unlikely(is_transmit && request->flags != (T3_REQ_REPORT | T3_REQ_CQE)))
		return false;

	completion.wq = wq;
	completion.request.wr_id = request->wr_id;
	completion.request.length = is_transmit ? request->length : be32_to_cpu(cqe->length);
	completion.request.opcode = request->opcode;
	emit(out, index, &completion);
	t3_queue_retire_to(queue, count + 1);
	return true;
}

/* Reports @cqe if it has that @generation, and is a plain success that is next in its queue. */
static __always_inline bool t3_cq_take_direct(struct t3_cq *cq, const struct t3_cqe *cqe,
					      __be32 generation, void *out, int index,
					      t3_emit_fn *emit)
{
	__be32 header = READ_ONCE(cqe->header);
	/* With all else as expected, the QPID is within cq->wqs. */
	__be32 kind = (header ^ generation) &
		      cpu_to_be32(~((T3_MAX_QPIDS - 1U) << T3_CQE_QPID_SHIFT));

	if (likely(kind == cpu_to_be32(T3_CQE_TRANSMIT | T3_OP_SEND)))
		return t3_cq_take_success(cq, cqe, header, true, out, index, emit);
	if (likely(kind == cpu_to_be32(T3_OP_SEND)))
		return t3_cq_take_success(cq, cqe, header, false, out, index, emit);
	return kind == cpu_to_be32(T3_CQE_TRANSMIT | T3_OP_WRITE) &&
	       t3_cq_take_success(cq, cqe, header, true, out, index, emit);
}

/*
 * The usual poll, which calls nothing: up to @limit plain successes, within a
 * lap of the ring. Returns their number; they are void if cq->overflowed is set
 * then. Unless the CQ is idle afterwards, t3_cq_collect() may find more.
 */
static __always_inline int t3_cq_poll_direct(struct t3_cq *cq, int limit, void *out,
					     t3_emit_fn *emit)
{
	struct t3_cqe *last = cq->mark;
	/* If the mark has been overwritten, moving it will fail. */
	__be32 generation = READ_ONCE(last->header) & cpu_to_be32(T3_CQE_GENERATION);
	int found = 0;

	if (unlikely(cq->ready))
		return 0;
	while (found < limit && likely(last != cq->ring_last) &&
	       likely(t3_cq_take_direct(cq, last + 1, generation, out, found, emit))) {
		last++;
		found++;
	}
	if (likely(found))
		t3_cq_move_mark(cq, last, generation, cq->count + found);
	return found;
}

/*
 * Hands up to @limit completions to @emit, and returns their number. They are
 * void unless t3_cq_commit() accepts *@count.
 */
static __always_inline int t3_cq_collect(struct t3_cq *cq, u32 *count, int limit, void *out,
					 t3_emit_fn *emit)
{
	int found = 0;

	while (found < limit) {
		struct t3_completion queued;
		const struct t3_cqe *cqe;
		__be32 generation;

		if (unlikely(cq->ready) && t3_cq_pop_ready(cq, &queued)) {
			emit(out, found++, &queued);
			continue;
		}
		if (!t3_cqe_arrived(cq->ring, cq->mask, *count))
			break;
		generation = t3_cqe_generation(cq->mask, *count);
		cqe = &cq->ring[(*count)++ & cq->mask];
		if (likely(t3_cq_take_direct(cq, cqe, generation, out, found, emit))) {
			found++;
			continue;
		}
		/* The rest of the CQE is valid only after its generation. */
		dma_rmb();
		t3_cq_absorb(cq, cqe);
		if (unlikely(*count - cq->count > cq->mask))
			break;
	}
	return found;
}

#endif
