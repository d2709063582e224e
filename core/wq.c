// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sizing and setting up a QP's queues. */
#include "core/wq.h"

#define MIN_RING_SLOTS	32

u32 t3_queue_entries(u32 depth)
{
	u32 entries = 1;

	while (entries < depth)
		entries *= 2;
	return entries;
}

/*
 * The card fetches in order and publishes no index. While it has not fetched a
 * slot, nothing later has completed, so room for all outstanding work suffices.
 */
u32 t3_wq_slots(u32 send_depth, u32 recv_depth)
{
	u32 slots = t3_queue_entries(send_depth + recv_depth);

	return slots < MIN_RING_SLOTS ? MIN_RING_SLOTS : slots;
}

void t3_queue_init(struct t3_queue *queue, struct t3_request *requests, u32 depth,
		   struct t3_cq *cq)
{
	memset(queue, 0, sizeof(*queue));
	queue->requests = requests;
	queue->mask = t3_queue_entries(depth) - 1;
	queue->depth = depth;
	queue->cq = cq;
}

static void rewind_ring(struct t3_wq *wq)
{
	wq->next = wq->ring;
	wq->first_generation = cpu_to_be32(T3_WR_GENERATION);
	wq->second_generation = cpu_to_be32(1);
}

void t3_wq_init(struct t3_wq *wq, u32 qpid, struct t3_slot *zeroed_ring, u32 slots)
{
	wq->qpid = qpid;
	wq->sq.wq = wq;
	wq->rq.wq = wq;
	wq->ring = zeroed_ring;
	wq->ring_end = zeroed_ring + slots;
	rewind_ring(wq);
}

void t3_wq_reset(struct t3_wq *wq)
{
	memset(wq->ring, 0, wq->rq.head * sizeof(*wq->ring));
	t3_queue_advance(&wq->rq, 0);
	rewind_ring(wq);
}

static bool is_new_receive(const struct t3_slot *slot)
{
	u32 control = be32_to_cpu(READ_ONCE(slot->header.control));

	return FIELD_GET(T3_WR_OPCODE, control) == T3_WR_RECEIVE &&
	       (be32_to_cpu(READ_ONCE(slot->header.length)) & T3_WR_GENERATION) &&
	       READ_ONCE(slot->generation) == cpu_to_be32(1);
}

u32 t3_ring_count_receives(const struct t3_slot *ring, u32 limit)
{
	u32 count = 0;

	while (count < limit && is_new_receive(&ring[count]))
		count++;
	return count;
}
