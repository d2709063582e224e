// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, polling and destroying CQs. */
#include "cxgb3/context.h"
#include "cxgb3/cq.h"
#include "cxgb3/qp.h"

static_assert((int)T3_WC_LOC_LEN_ERR == IB_WC_LOC_LEN_ERR);
static_assert((int)T3_WC_LOC_PROT_ERR == IB_WC_LOC_PROT_ERR);
static_assert((int)T3_WC_WR_FLUSH_ERR == IB_WC_WR_FLUSH_ERR);
static_assert((int)T3_WC_MW_BIND_ERR == IB_WC_MW_BIND_ERR);
static_assert((int)T3_WC_LOC_ACCESS_ERR == IB_WC_LOC_ACCESS_ERR);
static_assert((int)T3_WC_FATAL_ERR == IB_WC_FATAL_ERR);
static_assert((int)T3_WC_GENERAL_ERR == IB_WC_GENERAL_ERR);

struct c3iw_cq *c3iw_cq_get(struct c3iw_dev *dev, u32 cqid)
{
	unsigned long flags;
	struct c3iw_cq *cq;

	xa_lock_irqsave(&dev->cqs, flags);
	cq = xa_load(&dev->cqs, cqid);
	if (cq)
		refcount_inc(&cq->users);
	xa_unlock_irqrestore(&dev->cqs, flags);
	return cq;
}

void c3iw_cq_put(struct c3iw_cq *cq)
{
	if (refcount_dec_and_test(&cq->users))
		complete(&cq->unused);
}

void c3iw_cq_overflowed(struct c3iw_cq *cq)
{
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};
	unsigned long flags;
	bool first;

	spin_lock_irqsave(&cq->lock, flags);
	first = !cq->overflow_raised;
	cq->overflow_raised = true;
	spin_unlock_irqrestore(&cq->lock, flags);
	if (!first)
		return;

	c3iw_count(to_c3iw_dev(event.device), C3IW_CQ_OVERFLOWS);
	ibdev_warn_ratelimited(event.device, "CQ %u has overflowed\n", cq->cqid);
	queue_work(c3iw_work_queue, &cq->overflow_work);
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

static void overflow_work(struct work_struct *work)
{
	c3iw_fail_qps_of(container_of(work, struct c3iw_cq, overflow_work));
}

void c3iw_cq_log_finished(struct c3iw_cq *cq, u32 qpid)
{
	struct c3iw_cq_status *status = c3iw_cq_status(cq);

	lockdep_assert_held(&cq->lock);
	WRITE_ONCE(status->finished[status->epoch / 2 % C3IW_FINISHED_LOG], qpid);
	/* The provider reads the log after the epoch. */
	virt_store_release(&status->epoch, status->epoch + 2);
}

static void fill_wc(void *out, int index, const struct t3_completion *completion)
{
	const struct t3_request *request = &completion->request;
	struct ib_wc *wc = (struct ib_wc *)out + index;

	wc->wr_id = request->wr_id;
	wc->status = completion->status ? t3_wc_status(completion->status) : IB_WC_SUCCESS;
	wc->opcode = request->opcode;
	wc->vendor_err = completion->status;
	wc->byte_len = request->length;
	wc->qp = &container_of(completion->wq, struct c3iw_kernel_qp, wq)->qp->ibqp;
	wc->wc_flags = request->flags & T3_REQ_INVALIDATED ? IB_WC_WITH_INVALIDATE : 0;
	wc->ex.invalidate_rkey = wc->wc_flags ? request->stag : 0;
}

/*
 * After an overflow no success can be trusted. Each request must still complete,
 * or ib_drain_qp() would never return.
 */
static int flush_overflowed(struct c3iw_cq *cq, int limit, struct ib_wc *wc, int found)
{
	struct t3_completion completion;

	while (found < limit && t3_cq_pop_ready(&cq->engine, &completion))
		fill_wc(wc, found++, &completion);
	for (int i = 0; i < found; i++)
		wc[i].status = wc[i].status ?: IB_WC_WR_FLUSH_ERR;
	return found ?: -EOVERFLOW;
}

int c3iw_poll_cq(struct ib_cq *ibcq, int limit, struct ib_wc *wc)
{
	struct c3iw_cq *cq = to_c3iw_cq(ibcq);
	unsigned long flags;
	bool intact;
	int found = 0;
	u32 count;

	if (cq->status)
		return -EINVAL;
	spin_lock_irqsave(&cq->lock, flags);
	rcu_read_lock();
	count = cq->engine.count;
	if (likely(!cq->engine.overflowed))
		found = t3_cq_collect(&cq->engine, &count, limit, wc, fill_wc);
	intact = t3_cq_commit(&cq->engine, count);
	if (unlikely(!intact))
		found = flush_overflowed(cq, limit, wc, found);
	rcu_read_unlock();
	spin_unlock_irqrestore(&cq->lock, flags);
	if (unlikely(!intact))
		c3iw_cq_overflowed(cq);
	return found;
}

static void release_buffers(struct c3iw_cq *cq)
{
	c3iw_buffer_release(cq->status);
	c3iw_buffer_release(cq->control);
	c3iw_buffer_release(cq->ring);
}

static int share_with_process(struct c3iw_cq *cq, struct ib_udata *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(cq->ibcq.device);
	struct ib_ucontext *context = c3iw_ucontext_of(udata);
	struct c3iw_create_cq_resp resp = { .entries = cq->engine.mask + 1 };

	cq->control = c3iw_buffer_create(dev, context, C3IW_BUFFER_CONTROL,
					 sizeof(struct c3iw_cq_control));
	cq->status = c3iw_buffer_create(dev, context, C3IW_BUFFER_STATUS,
					sizeof(struct c3iw_cq_status));
	if (!cq->control || !cq->status)
		return -ENOMEM;
	c3iw_cq_status(cq)->epoch = 1;
	resp.ring_key = c3iw_buffer_key(cq->ring);
	resp.control_key = c3iw_buffer_key(cq->control);
	resp.status_key = c3iw_buffer_key(cq->status);
	return c3iw_respond(udata, &resp, sizeof(resp));
}

static void init_cq(struct c3iw_cq *cq, u32 entries)
{
	refcount_set(&cq->users, 1);
	init_completion(&cq->unused);
	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->late_work, c3iw_cq_late_work);
	INIT_WORK(&cq->event_work, c3iw_cq_event_work);
	INIT_WORK(&cq->overflow_work, overflow_work);
	INIT_LIST_HEAD(&cq->waiters);
	t3_cq_set_ring(&cq->engine, cq->ring->memory.cpu, entries);
	cq->engine.wqs = to_c3iw_dev(cq->ibcq.device)->wqs;
	cq->engine.reject = c3iw_defer_error;
	t3_cq_prepare_ring(cq->engine.ring, entries);
}

int c3iw_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, C3IW_CREATE_CQ_PARAM)
{
	struct ib_udata *udata = C3IW_CREATE_CQ_UDATA;
	struct c3iw_dev *dev = to_c3iw_dev(ibcq->device);
	struct c3iw_cq *cq = to_c3iw_cq(ibcq);
	u32 entries;
	int ret;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > T3_MAX_CQE)
		return -EINVAL;
	ret = c3iw_check_request(udata, sizeof(struct c3iw_create_cq_resp));
	if (ret)
		return ret;

	entries = t3_cq_entries(attr->cqe);
	cq->ring = c3iw_buffer_create(dev, c3iw_ucontext_of(udata), C3IW_BUFFER_RING,
				      entries * sizeof(struct t3_cqe));
	if (!cq->ring)
		return -ENOMEM;
	ibcq->cqe = attr->cqe;
	init_cq(cq, entries);
	ret = udata ? share_with_process(cq, udata) : 0;
	if (ret)
		goto release_buffers;

	/* Cyclic, since a notification can still name a CQ that has gone. */
	ret = -ENOMEM;
	if (xa_alloc_cyclic_irq(&dev->cqs, &cq->cqid, NULL, XA_LIMIT(1, C3IW_MAX_IDS),
				&dev->next_cqid, GFP_KERNEL) < 0)
		goto release_buffers;
	ret = t3_cq_enable(&dev->adapter, cq->cqid, &cq->ring->memory, entries);
	if (ret)
		goto free_id;
	xa_store_irq(&dev->cqs, cq->cqid, cq, GFP_KERNEL);
	return 0;

free_id:
	xa_erase_irq(&dev->cqs, cq->cqid);
release_buffers:
	release_buffers(cq);
	return ret;
}

int c3iw_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibcq->device);
	struct c3iw_cq *cq = to_c3iw_cq(ibcq);

	spin_lock_irq(&cq->lock);
	cq->dying = true;
	spin_unlock_irq(&cq->lock);
	/* Its QPs have finished, so the card writes no more even if this fails. */
	t3_cq_disable(&dev->adapter, cq->cqid);
	xa_erase_irq(&dev->cqs, cq->cqid);
	c3iw_cq_put(cq);
	wait_for_completion(&cq->unused);
	cancel_work_sync(&cq->late_work);
	cancel_work_sync(&cq->overflow_work);
	cancel_work_sync(&cq->event_work);
	release_buffers(cq);
	return 0;
}
