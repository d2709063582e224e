/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A QP's queues. Sends and receives share one ring, from which the card reads;
 * what it does not hand back is kept in two software queues beside it.
 *
 * The poster owns the ring and each queue's head, under the QP's lock. All
 * else in a queue belongs to the poller, under the lock of that queue's CQ.
 */
#ifndef T3_CORE_WQ_H
#define T3_CORE_WQ_H

#include "core/cqe.h"

#define T3_MAX_QPIDS		32768
#define T3_MAX_SEND_DEPTH	8192
#define T3_MAX_RECV_DEPTH	1023

struct t3_cq;
struct t3_wq;

enum t3_request_flags {
	T3_REQ_REPORT	= BIT(0),	/* the consumer wants its completion */
	T3_REQ_CQE	= BIT(1),	/* the card answers with its cookie */
	T3_REQ_READ	= BIT(2),	/* the card answers without a cookie */
	T3_REQ_SOFT	= BIT(3),	/* done by software; takes no slot */
	T3_REQ_INVALIDATED = BIT(4),	/* a receive that invalidated @stag */
};

struct t3_request {
	u64 wr_id;
	u32 length;
	u32 stag;
	u8 opcode;		/* the verbs completion opcode */
	u8 flags;
	u64 padding;		/* to a power of two, for indexing */
};

/* How far the card has come, in requests from the tail. */
union t3_progress {
	struct {
		u16 acked;	/* up to the last one that had its own CQE */
		u16 read;	/* up to the last read that was answered */
		u16 soft;	/* up to the last one that software did */
		u8 faulted;	/* see t3_queue.fault_at */
		u8 flushing;
	};
	u64 any;		/* zero: the next CQE can be reported as it is */
};

struct t3_queue {
	struct t3_request *requests;
	u32 mask;
	u32 depth;
	u32 head;
	u32 tail;
	union t3_progress progress;
	struct t3_cq *cq;
	struct t3_wq *wq;
	/* On the CQ's list of queues that may have something to report. */
	struct t3_queue *next_ready;
	bool ready;
	/* An error has been reported, so nothing after it can succeed. */
	bool failed;
	u8 fault_status;
	u32 fault_at;
};

struct t3_wq {
	struct t3_queue sq, rq;
	struct t3_slot *next;
	struct t3_slot *ring, *ring_end;
	/* This lap's generation, as it stands in the two places of a slot. */
	__be32 first_generation, second_generation;
	u32 qpid;
};

/* Entries of the array that a queue of @depth needs. */
u32 t3_queue_entries(u32 depth);
/* Ring slots that two such queues need. */
u32 t3_wq_slots(u32 send_depth, u32 recv_depth);
void t3_queue_init(struct t3_queue *queue, struct t3_request *requests, u32 depth,
		   struct t3_cq *cq);
void t3_wq_init(struct t3_wq *wq, u32 qpid, struct t3_slot *zeroed_ring, u32 slots);
/* Forgets the receives of a QP that the card has never seen. */
void t3_wq_reset(struct t3_wq *wq);
/* The unbroken run of receives at the start of an untrusted ring. */
u32 t3_ring_count_receives(const struct t3_slot *ring, u32 limit);

static inline struct t3_request *t3_queue_at(const struct t3_queue *queue, u32 count)
{
	return &queue->requests[count & queue->mask];
}

static inline bool t3_queue_has_room(const struct t3_queue *queue, u32 head)
{
	/* Pairs with t3_queue_retire_to(): the poller has read the entry. */
	return head - smp_load_acquire(&queue->tail) < queue->depth;
}

/* The head at which the queue is full, unless more has been retired by then. */
static inline u32 t3_queue_full_at(const struct t3_queue *queue)
{
	/* Pairs with t3_queue_retire_to(), as above. */
	return smp_load_acquire(&queue->tail) + queue->depth;
}

static inline u32 t3_queue_outstanding(const struct t3_queue *queue)
{
	/* Pairs with t3_queue_advance(). */
	return smp_load_acquire(&queue->head) - queue->tail;
}

/* Must come before t3_wq_publish(): the card need not wait for a doorbell. */
static inline void t3_queue_advance(struct t3_queue *queue, u32 head)
{
	/* Pairs with t3_queue_outstanding(): the entries are filled in. */
	smp_store_release(&queue->head, head);
}

static inline void t3_queue_retire_to(struct t3_queue *queue, u32 tail)
{
	/* Pairs with t3_queue_has_room(). */
	smp_store_release(&queue->tail, tail);
}

/* Hands @slot, which holds @flits, over to the card. Returns what wq->next must become. */
static __always_inline struct t3_slot *t3_wq_hand_over(struct t3_wq *wq, struct t3_slot *slot,
						       u32 flits)
{
	/* The body must be in memory before either generation is. */
	dma_wmb();
	WRITE_ONCE(slot->header.length, cpu_to_be32(flits) | wq->first_generation);
	WRITE_ONCE(slot->generation, wq->second_generation);
	if (likely(++slot != wq->ring_end))
		return slot;
	wq->first_generation ^= cpu_to_be32(T3_WR_GENERATION);
	wq->second_generation ^= cpu_to_be32(1);
	return wq->ring;
}

/* @slot is wq->next. */
static inline void t3_wq_publish(struct t3_wq *wq, struct t3_slot *slot, u32 flits)
{
	wq->next = t3_wq_hand_over(wq, slot, flits);
}

#endif
