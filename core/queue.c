// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/queue.h"

struct t3_queue *t3_queue_of(struct t3_wq *wq, const struct t3_cqe *cqe)
{
	u32 op = t3_cqe_op(cqe);

	if (t3_cqe_is_transmit(cqe))
		return op == T3_OP_READ_RESPONSE || op == T3_OP_TERMINATE ? NULL : &wq->sq;
	if (op == T3_OP_READ_RESPONSE)
		return t3_cqe_is_rtr(cqe) ? NULL : &wq->sq;
	return t3_op_is_send(op) ? &wq->rq : NULL;
}

static struct t3_request *request_at(const struct t3_queue *queue, u32 offset)
{
	return t3_queue_at(queue, queue->tail + offset);
}

/* Responses come in the order of their requests. */
static u32 oldest_unanswered_read(const struct t3_queue *queue, u32 outstanding)
{
	u32 offset = queue->progress.read;

	while (offset < outstanding && !(request_at(queue, offset)->flags & T3_REQ_READ))
		offset++;
	return offset;
}

/* Returns an offset from the tail; @outstanding or more if nothing matches. */
static u32 match(const struct t3_queue *queue, const struct t3_cqe *cqe, u32 outstanding)
{
	u32 offset = cqe->cookie[0] - queue->tail;
	bool names_a_read;

	if (t3_cqe_is_read_response(cqe))
		return oldest_unanswered_read(queue, outstanding);
	if (!t3_cqe_is_transmit(cqe))
		return queue->progress.acked;

	names_a_read = offset < outstanding && (request_at(queue, offset)->flags & T3_REQ_READ);
	if (t3_cqe_op(cqe) != T3_OP_READ)
		return names_a_read || offset < queue->progress.acked ? outstanding : offset;
	/* Only a failed read is reported like this, perhaps with no cookie. */
	if (!t3_cqe_status(cqe))
		return outstanding;
	if (names_a_read && offset >= queue->progress.read)
		return offset;
	return oldest_unanswered_read(queue, outstanding);
}

static void note_fault(struct t3_queue *queue, u32 offset, u32 status)
{
	if (queue->progress.faulted)
		return;
	queue->progress.faulted = true;
	queue->fault_at = queue->tail + offset;
	queue->fault_status = status;
}

static u32 note_receive(struct t3_queue *queue, const struct t3_cqe *cqe, u32 offset)
{
	struct t3_request *request = request_at(queue, offset);

	if (queue->progress.faulted)
		return T3_STATUS_OK;
	/* The card compares only four bits of it. */
	if (be32_to_cpu(cqe->rx.msn) != queue->tail + offset + 1) {
		note_fault(queue, offset, T3_STATUS_MSN);
		return T3_STATUS_MSN;
	}
	request->length = be32_to_cpu(cqe->length);
	request->stag = be32_to_cpu(cqe->rx.stag);
	request->flags = T3_REQ_REPORT | T3_REQ_CQE |
			 (t3_op_invalidates(t3_cqe_op(cqe)) ? T3_REQ_INVALIDATED : 0);
	queue->progress.acked = offset + 1;
	return T3_STATUS_OK;
}

u32 t3_queue_note(struct t3_queue *queue, const struct t3_cqe *cqe)
{
	u32 outstanding = t3_queue_outstanding(queue);
	u32 offset = match(queue, cqe, outstanding);

	if (queue->progress.flushing)
		return T3_STATUS_OK;
	if (t3_cqe_status(cqe)) {
		if (offset < outstanding)
			note_fault(queue, offset, t3_cqe_status(cqe));
		return T3_STATUS_OK;
	}
	if (offset >= outstanding)
		return T3_STATUS_INTERNAL;

	if (queue == &queue->wq->rq)
		return note_receive(queue, cqe, offset);
	if (t3_cqe_is_transmit(cqe))
		queue->progress.acked = offset + 1;
	else
		queue->progress.read = offset + 1;
	return T3_STATUS_OK;
}

void t3_queue_note_soft(struct t3_queue *queue, u32 count)
{
	queue->progress.soft = count - queue->tail + 1;
}

/*
 * Reads complete in order, and so does all other work, but either kind can
 * overtake the other. Work that gives no CQE is done when something later is.
 */
bool t3_queue_is_done(const struct t3_queue *queue, u32 offset)
{
	const union t3_progress *progress = &queue->progress;
	u32 flags = request_at(queue, offset)->flags;

	if (progress->faulted && queue->fault_at == queue->tail + offset)
		return false;
	if (queue == &queue->wq->rq || (flags & T3_REQ_CQE))
		return offset < progress->acked;
	if (flags & T3_REQ_READ)
		return offset < progress->read;
	if (flags & T3_REQ_SOFT)
		return offset < progress->soft;
	return offset < progress->acked || offset < progress->read ||
	       (progress->faulted && offset < queue->fault_at - queue->tail);
}

static bool tail_succeeded(const struct t3_queue *queue)
{
	return !queue->failed && t3_queue_is_done(queue, 0);
}

static void retire(struct t3_queue *queue)
{
	union t3_progress *progress = &queue->progress;

	progress->acked -= !!progress->acked;
	progress->read -= !!progress->read;
	progress->soft -= !!progress->soft;
	t3_queue_retire_to(queue, queue->tail + 1);
}

bool t3_queue_peek(struct t3_queue *queue)
{
	while (queue->progress.any && t3_queue_outstanding(queue)) {
		if (!tail_succeeded(queue))
			return queue->progress.flushing;
		if (request_at(queue, 0)->flags & T3_REQ_REPORT)
			return true;
		retire(queue);
	}
	return false;
}

void t3_queue_pop(struct t3_queue *queue, struct t3_completion *completion)
{
	completion->wq = queue->wq;
	completion->request = *request_at(queue, 0);
	completion->status = T3_STATUS_OK;
	if (!tail_succeeded(queue)) {
		completion->status = T3_STATUS_FLUSHED;
		if (queue->progress.faulted && queue->fault_at == queue->tail) {
			completion->status = queue->fault_status;
			queue->progress.faulted = false;
		}
		completion->request.length = 0;
		completion->request.flags = 0;
		queue->failed = true;
	}
	retire(queue);
}
