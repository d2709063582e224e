/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The poller's side of a queue: matching CQEs to requests, and giving each
 * request one completion, in posting order. All under the lock of its CQ.
 */
#ifndef T3_CORE_QUEUE_H
#define T3_CORE_QUEUE_H

#include "core/wq.h"

struct t3_completion {
	const struct t3_wq *wq;
	struct t3_request request;
	u32 status;		/* enum t3_status */
};

/* The queue whose request @cqe is about, or NULL if it is about none. */
struct t3_queue *t3_queue_of(struct t3_wq *wq, const struct t3_cqe *cqe);
/*
 * Takes note of @cqe. Returns T3_STATUS_OK, or what only software can see to
 * be wrong with it; the QP must then be terminated.
 */
u32 t3_queue_note(struct t3_queue *queue, const struct t3_cqe *cqe);
/* Software has done the T3_REQ_SOFT request with that count. */
void t3_queue_note_soft(struct t3_queue *queue, u32 count);
/* Whether the request @offset from the tail is known to have succeeded. */
bool t3_queue_is_done(const struct t3_queue *queue, u32 offset);
/* Retires silent requests. True if the one at the tail can be reported. */
bool t3_queue_peek(struct t3_queue *queue);
/* Reports and retires it. */
void t3_queue_pop(struct t3_queue *queue, struct t3_completion *completion);

#endif
