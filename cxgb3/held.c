// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fast registration of more pages than the card's request can hold.
 *
 * Such a registration is written through the control QP, which is not ordered
 * with any ring. So it waits until all earlier work that names its STag has
 * completed, and later work is held back until it has been written.
 */
#include "cxgb3/qp.h"

struct registration {
	struct t3_mem_job job;
	struct c3iw_qp *qp;
	struct c3iw_mr *mr;
	/* Its place in the send queue. */
	u32 count;
	struct t3_tpt_entry entry;
	__be64 pages[];
};

struct c3iw_held_request {
	struct t3_slot slot;
	u32 flits;
	/* Instead of the slot. */
	struct registration *registration;
};

static struct c3iw_cq *send_cq(const struct c3iw_held *held)
{
	return to_c3iw_cq(held->qp->ibqp.send_cq);
}

static struct c3iw_held_request *request_at(const struct c3iw_held *held, u32 count)
{
	return &held->requests[count & held->mask];
}

static bool is_receive(const struct t3_slot *slot)
{
	return FIELD_GET(T3_WR_OPCODE, be32_to_cpu(slot->header.control)) == T3_WR_RECEIVE;
}

int c3iw_held_create(struct c3iw_held *held, struct c3iw_qp *qp)
{
	u32 entries = t3_queue_entries(qp->cap.max_send_wr + qp->cap.max_recv_wr);

	held->qp = qp;
	INIT_LIST_HEAD(&held->waiter);
	if (!to_c3iw_dev(qp->ibqp.device)->long_fast_reg)
		return 0;
	held->mask = entries - 1;
	held->requests = kvcalloc(entries, sizeof(*held->requests), GFP_KERNEL);
	return held->requests ? 0 : -ENOMEM;
}

struct t3_slot *c3iw_held_slot(struct c3iw_held *held)
{
	return held->head - held->tail > held->mask ? NULL : &request_at(held, held->head)->slot;
}

void c3iw_hold(struct c3iw_held *held, u32 flits)
{
	struct c3iw_held_request *request = request_at(held, held->head++);

	request->flits = flits;
	request->registration = NULL;
	held->receives += is_receive(&request->slot);
}

static void free_registration(struct registration *registration)
{
	c3iw_mr_put(registration->mr);
	kfree(registration);
}

static bool note_written(struct c3iw_held *held, u32 count)
{
	struct t3_queue *sq = &held->qp->kernel->wq.sq;
	struct c3iw_cq *cq = send_cq(held);
	bool news;

	spin_lock(&cq->lock);
	t3_queue_note_soft(sq, count);
	t3_cq_make_ready(sq);
	news = sq->ready;
	spin_unlock(&cq->lock);
	return news;
}

static void written(struct t3_mem_job *job, int error)
{
	struct registration *registration = container_of(job, struct registration, job);
	struct c3iw_qp *qp = registration->qp;
	struct c3iw_held *held = &qp->kernel->held;
	unsigned long flags;
	bool event = false;

	spin_lock_irqsave(&qp->lock, flags);
	held->writing = false;
	if (c3iw_held_any(held)) {
		held->tail++;
		/* An error means a dead card, and the QP is about to finish. */
		if (!error) {
			event = note_written(held, registration->count);
			c3iw_held_advance(held);
		}
	}
	spin_unlock_irqrestore(&qp->lock, flags);

	if (event)
		c3iw_cq_announce(send_cq(held), false);
	free_registration(registration);
	c3iw_qp_put(qp);
}

/* Takes a copy of everything: the consumer may remap the MR at once. */
int c3iw_hold_registration(struct c3iw_held *held, struct c3iw_mr *mr,
			   const struct t3_mapping *mapping, u32 count)
{
	struct registration *registration;

	if (!c3iw_held_slot(held))
		return -ENOMEM;
	registration = kmalloc(struct_size(registration, pages, mapping->num_pages), GFP_ATOMIC);
	if (!registration)
		return -ENOMEM;
	kref_get(&mr->ref);
	registration->mr = mr;
	registration->qp = held->qp;
	registration->count = count;
	t3_copy_wide_pages(registration->pages, mapping, mr->pages, ilog2(mr->ibmr.page_size));
	t3_build_tpt(&registration->entry, &mr->home, mapping);
	registration->job.range[0] = (struct t3_mem_range){
		.address = mr->pbl->address,
		.length = mapping->num_pages * sizeof(*registration->pages),
		.data = registration->pages,
	};
	registration->job.range[1] = c3iw_tpt_range(mr, &registration->entry);
	registration->job.done = written;
	request_at(held, held->head++)->registration = registration;
	return 0;
}

/* With the send CQ's lock held. */
static bool stag_is_busy(struct t3_queue *sq, const struct registration *registration)
{
	u32 earlier = min(registration->count - sq->tail, t3_queue_outstanding(sq));
	u32 offset;

	for (offset = 0; offset < earlier; offset++) {
		u32 stag = t3_queue_at(sq, sq->tail + offset)->stag;

		if ((stag == C3IW_SEVERAL_STAGS ||
		     c3iw_stag_index(stag) == registration->mr->index) &&
		    !t3_queue_is_done(sq, offset))
			return true;
	}
	return false;
}

/* If it must, the next CQE resumes us. The consumer need not poll for that. */
static bool must_wait(struct c3iw_held *held, const struct registration *registration)
{
	struct t3_queue *sq = &held->qp->kernel->wq.sq;
	struct c3iw_cq *cq = send_cq(held);
	bool busy;

	spin_lock(&cq->lock);
	busy = stag_is_busy(sq, registration);
	if (busy) {
		c3iw_cq_arm_for_waiters(cq);
		rcu_read_lock();
		t3_cq_drain(&cq->engine);
		rcu_read_unlock();
		busy = stag_is_busy(sq, registration);
	}
	if (busy)
		list_move_tail(&held->waiter, &cq->waiters);
	spin_unlock(&cq->lock);
	return busy;
}

static void write_registration(struct c3iw_held *held, struct registration *registration)
{
	struct c3iw_dev *dev = to_c3iw_dev(held->qp->ibqp.device);
	struct c3iw_mr *mr = registration->mr;

	spin_lock(&mr->lock);
	if (mr->deregistered) {
		c3iw_defer_error(&held->qp->kernel->wq, T3_STATUS_STAG);
	} else if (!t3_ctrl_qp_submit(&dev->ctrl, &registration->job)) {
		/* written() needs qp->lock before it can drop this. */
		refcount_inc(&held->qp->users);
		held->writing = true;
		c3iw_count(dev, C3IW_LONG_REGISTRATIONS);
	}
	spin_unlock(&mr->lock);
}

static void release(struct c3iw_held *held, const struct c3iw_held_request *request)
{
	struct t3_wq *wq = &held->qp->kernel->wq;
	size_t body = offsetof(struct t3_slot, header.cookie);

	wq->next->header.control = request->slot.header.control;
	memcpy((u8 *)wq->next + body, (const u8 *)&request->slot + body,
	       request->flits * T3_FLIT_BYTES - body);
	t3_wq_publish(wq, wq->next, request->flits);
	held->receives -= is_receive(&request->slot);
	held->tail++;
}

void c3iw_held_advance(struct c3iw_held *held)
{
	struct registration *registration = NULL;
	u32 first = held->tail;

	lockdep_assert_held(&held->qp->lock);
	if (held->writing || held->qp->state != IB_QPS_RTS ||
	    t3_adapter_dead(&to_c3iw_dev(held->qp->ibqp.device)->adapter))
		return;
	while (c3iw_held_any(held)) {
		registration = request_at(held, held->tail)->registration;
		if (registration)
			break;
		release(held, request_at(held, held->tail));
	}
	if (held->tail != first)
		c3iw_qp_ring(held->qp);
	if (registration && !must_wait(held, registration))
		write_registration(held, registration);
}

void c3iw_held_resume(struct c3iw_qp *qp)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	c3iw_held_advance(&qp->kernel->held);
	spin_unlock_irqrestore(&qp->lock, flags);
}

void c3iw_held_discard(struct c3iw_held *held)
{
	struct c3iw_cq *cq = send_cq(held);

	/* One that is being written belongs to written(). */
	for (held->tail += held->writing; c3iw_held_any(held); held->tail++)
		if (request_at(held, held->tail)->registration)
			free_registration(request_at(held, held->tail)->registration);
	held->receives = 0;

	spin_lock(&cq->lock);
	list_del_init(&held->waiter);
	spin_unlock(&cq->lock);
}
