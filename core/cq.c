// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/cq.h"

/* A send queue of the advertised depth, all unsignalled reads, and the RTR. */
#define MIN_HIDDEN_ROOM	1024

u32 t3_cq_entries(u32 cqe)
{
	u32 hidden = cqe < MIN_HIDDEN_ROOM ? MIN_HIDDEN_ROOM : cqe;

	/* One more holds the mark. */
	return t3_queue_entries(cqe + hidden + 1);
}

void t3_cq_prepare_ring(struct t3_cqe *zeroed_ring, u32 entries)
{
	zeroed_ring[entries - 1].header = cpu_to_be32(T3_CQE_SOFTWARE);
}

void t3_cq_set_ring(struct t3_cq *cq, struct t3_cqe *ring, u32 entries)
{
	cq->ring = ring;
	cq->ring_last = ring + entries - 1;
	cq->mask = entries - 1;
	cq->count = 0;
	WRITE_ONCE(cq->mark, cq->ring_last);
}

void t3_cq_make_ready(struct t3_queue *queue)
{
	struct t3_cq *cq = queue->cq;

	if (queue->ready || !t3_queue_peek(queue))
		return;
	queue->ready = true;
	queue->next_ready = NULL;
	if (cq->ready)
		cq->last_ready->next_ready = queue;
	else
		WRITE_ONCE(cq->ready, queue);
	cq->last_ready = queue;
}

void t3_cq_forget(struct t3_queue *queue)
{
	struct t3_cq *cq = queue->cq;
	struct t3_queue **link = &cq->ready;
	struct t3_queue *before = NULL;

	if (!queue->ready)
		return;
	while (*link != queue) {
		before = *link;
		link = &before->next_ready;
	}
	WRITE_ONCE(*link, queue->next_ready);
	if (cq->last_ready == queue)
		cq->last_ready = before;
	queue->ready = false;
}

bool t3_cq_pop_ready(struct t3_cq *cq, struct t3_completion *completion)
{
	struct t3_queue *queue = cq->ready;

	if (!queue)
		return false;
	t3_queue_pop(queue, completion);
	if (!t3_queue_peek(queue))
		t3_cq_forget(queue);
	return true;
}

void t3_cq_absorb(struct t3_cq *cq, const struct t3_cqe *cqe)
{
	/* A copy, since an overflow can change the ring under us. */
	struct t3_cqe stable = *cqe;
	struct t3_wq *wq = t3_cq_find_wq(cq, t3_cqe_qpid(&stable));
	struct t3_queue *queue = wq ? t3_queue_of(wq, &stable) : NULL;
	u32 status;

	if (!queue || queue->cq != cq)
		return;
	status = t3_queue_note(queue, &stable);
	if (status && t3_cq_mark_intact(cq))
		cq->reject(wq, status);
	t3_cq_make_ready(queue);
}

static void absorb_ring(struct t3_cq *cq, bool until_ready)
{
	u32 count = cq->count;

	while (!(until_ready && cq->ready) && count - cq->count <= cq->mask &&
	       t3_cqe_arrived(cq->ring, cq->mask, count)) {
		/* The rest of the CQE is valid only after its generation. */
		dma_rmb();
		t3_cq_absorb(cq, &cq->ring[count++ & cq->mask]);
	}
	t3_cq_commit(cq, count);
}

void t3_cq_drain(struct t3_cq *cq)
{
	absorb_ring(cq, false);
}

bool t3_cq_peek(struct t3_cq *cq)
{
	absorb_ring(cq, true);
	return cq->ready || cq->overflowed;
}

void t3_cq_flush(struct t3_queue *queue, const struct t3_cqe *fault)
{
	if (t3_cqe_status(fault) && t3_queue_of(queue->wq, fault) == queue)
		t3_queue_note(queue, fault);
	queue->progress.flushing = true;
	t3_cq_make_ready(queue);
}
