// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, finding and destroying QPs. */
#include <linux/genalloc.h>

#include "cxgb3/context.h"
#include "cxgb3/qp.h"

struct c3iw_qp *c3iw_qp_get(struct c3iw_dev *dev, u32 qpid)
{
	unsigned long flags;
	struct c3iw_qp *qp;

	xa_lock_irqsave(&dev->qps, flags);
	qp = xa_load(&dev->qps, qpid);
	if (qp)
		refcount_inc(&qp->users);
	xa_unlock_irqrestore(&dev->qps, flags);
	return qp;
}

void c3iw_qp_put(struct c3iw_qp *qp)
{
	if (refcount_dec_and_test(&qp->users))
		complete(&qp->unused);
}

/*
 * iw_cm follows every successful lookup with one iw_add_ref, and the QP could
 * be destroyed between the two. So the lookup takes that reference.
 */
struct ib_qp *c3iw_iw_get_qp(struct ib_device *ibdev, int qpn)
{
	struct c3iw_qp *qp = c3iw_qp_get(to_c3iw_dev(ibdev), qpn);

	return qp ? &qp->ibqp : NULL;
}

void c3iw_iw_add_ref(struct ib_qp *ibqp)
{
}

void c3iw_iw_rem_ref(struct ib_qp *ibqp)
{
	c3iw_qp_put(to_c3iw_qp(ibqp));
}

static int check_attributes(const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->qp_type != IB_QPT_RC || init->srq || init->create_flags)
		return -EOPNOTSUPP;
	if (cap->max_send_wr > T3_MAX_SEND_DEPTH || cap->max_recv_wr > T3_MAX_RECV_DEPTH ||
	    cap->max_send_sge > T3_MAX_SGE || cap->max_recv_sge > T3_MAX_SGE ||
	    cap->max_inline_data > T3_MAX_INLINE || !init->send_cq || !init->recv_cq)
		return -EINVAL;
	return 0;
}

static void init_qp(struct c3iw_qp *qp, const struct ib_qp_init_attr *init)
{
	refcount_set(&qp->users, 1);
	init_completion(&qp->unused);
	spin_lock_init(&qp->lock);
	/* An iWARP QP starts out idle, which verbs call INIT. */
	qp->state = IB_QPS_INIT;
	qp->port = 1;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->cap = init->cap;
	qp->cap.max_send_sge = T3_MAX_SGE;
	qp->cap.max_recv_sge = T3_MAX_SGE;
	qp->cap.max_inline_data = T3_MAX_INLINE;
	qp->slots = t3_wq_slots(qp->cap.max_send_wr, qp->cap.max_recv_wr);
	/* The card keeps one entry empty. */
	qp->rqt_entries = max_t(u32, t3_queue_entries(qp->cap.max_recv_wr + 1),
				T3_RQT_MIN_ENTRIES);
}

static int create_ring(struct c3iw_dev *dev, struct c3iw_qp *qp, struct ib_ucontext *context)
{
	struct c3iw_qpid_group *group;

	qp->ring = c3iw_buffer_create(dev, context, C3IW_BUFFER_RING,
				      qp->slots * sizeof(struct t3_slot));
	if (!qp->ring)
		return -ENOMEM;
	group = c3iw_qpid_alloc(context ? &to_c3iw_context(context)->qpids : &dev->kernel_qpids,
				&qp->qpid);
	if (!group) {
		c3iw_buffer_release(qp->ring);
		return -ENOMEM;
	}
	qp->ring->group = group;
	qp->ring->qpid = qp->qpid;
	qp->ibqp.qp_num = qp->qpid;
	qp->status = (struct c3iw_qp_status *)group->status->memory.cpu + qp->qpid - group->first;
	memset(qp->status, 0, sizeof(*qp->status));
	return 0;
}

static int create_queue(struct t3_queue *queue, u32 depth, struct ib_cq *ibcq)
{
	struct t3_request *requests = kvcalloc(t3_queue_entries(depth), sizeof(*requests),
					       GFP_KERNEL);

	if (!requests)
		return -ENOMEM;
	t3_queue_init(queue, requests, depth, &to_c3iw_cq(ibcq)->engine);
	return 0;
}

static void free_kernel_part(struct c3iw_dev *dev, struct c3iw_kernel_qp *kernel)
{
	if (!kernel)
		return;
	c3iw_pbl_free(dev, kernel->scratch);
	kvfree(kernel->held.requests);
	kvfree(kernel->wq.rq.requests);
	kvfree(kernel->wq.sq.requests);
	kfree_rcu(kernel, rcu);
}

static int create_kernel_part(struct c3iw_dev *dev, struct c3iw_qp *qp,
			      const struct ib_qp_init_attr *init)
{
	struct c3iw_kernel_qp *kernel = kzalloc(sizeof(*kernel), GFP_KERNEL);

	if (!kernel)
		return -ENOMEM;
	qp->kernel = kernel;
	kernel->qp = qp;
	INIT_WORK(&kernel->reject_work, c3iw_reject_work);
	kernel->scratch = c3iw_pbl_alloc(dev, t3_queue_entries(qp->cap.max_recv_wr) *
					      T3_RECV_SCRATCH_ENTRIES);
	if (!kernel->scratch || create_queue(&kernel->wq.sq, qp->cap.max_send_wr, init->send_cq) ||
	    create_queue(&kernel->wq.rq, qp->cap.max_recv_wr, init->recv_cq))
		return -ENOMEM;
	t3_wq_init(&kernel->wq, qp->qpid, qp->ring->memory.cpu, qp->slots);
	return c3iw_held_create(&kernel->held, qp);
}

static int respond(struct c3iw_qp *qp, struct ib_udata *udata)
{
	struct c3iw_create_qp_resp resp = {
		.slots = qp->slots,
		.ring_key = c3iw_buffer_key(qp->ring),
		.doorbell_key = c3iw_buffer_key(qp->ring->group->doorbell),
		.status_key = c3iw_buffer_key(qp->ring->group->status),
	};

	return c3iw_respond(udata, &resp, sizeof(resp));
}

static int publish(struct c3iw_dev *dev, struct c3iw_qp *qp)
{
	int ret;

	mutex_lock(&dev->qp_mutex);
	qp->status->flags = C3IW_QP_ALIVE | (dev->doorbells_paused ? C3IW_QP_DO_NOT_RING : 0);
	ret = xa_insert_irq(&dev->qps, qp->qpid, qp, GFP_KERNEL);
	mutex_unlock(&dev->qp_mutex);
	if (!ret && qp->kernel)
		/* Pairs with the dependent loads of a poller. */
		smp_store_release(&dev->wqs[qp->qpid], &qp->kernel->wq);
	return ret;
}

static void release_memory(struct c3iw_dev *dev, struct c3iw_qp *qp)
{
	free_kernel_part(dev, qp->kernel);
	if (qp->rqt_address)
		gen_pool_free(dev->rqt_pool, qp->rqt_address, qp->rqt_entries * T3_RQT_ENTRY_BYTES);
	c3iw_buffer_release(qp->ring);
}

int c3iw_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibqp->device);
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	int ret;

	ret = check_attributes(init) ?:
	      c3iw_check_request(udata, sizeof(struct c3iw_create_qp_resp));
	if (ret)
		return ret;
	if (t3_adapter_dead(&dev->adapter))
		return -ENODEV;

	init_qp(qp, init);
	qp->owner = udata ? current_euid() : GLOBAL_ROOT_UID;
	qp->creator = current->tgid;
	ret = create_ring(dev, qp, c3iw_ucontext_of(udata));
	if (ret)
		return ret;
	qp->rqt_address = gen_pool_alloc(dev->rqt_pool, qp->rqt_entries * T3_RQT_ENTRY_BYTES);
	if (!qp->rqt_address)
		ret = -ENOMEM;
	else
		ret = udata ? respond(qp, udata) : create_kernel_part(dev, qp, init);
	ret = ret ?: publish(dev, qp);
	if (ret) {
		release_memory(dev, qp);
		return ret;
	}
	init->cap = qp->cap;
	return 0;
}

static void leave_cq(struct t3_queue *queue)
{
	struct c3iw_cq *cq = container_of(queue->cq, struct c3iw_cq, engine);

	spin_lock_irq(&cq->lock);
	t3_cq_forget(queue);
	spin_unlock_irq(&cq->lock);
}

int c3iw_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibqp->device);
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	struct c3iw_kernel_qp *kernel = qp->kernel;

	c3iw_qp_abort(qp);
	mutex_lock(&dev->qp_mutex);
	xa_erase_irq(&dev->qps, qp->qpid);
	mutex_unlock(&dev->qp_mutex);
	c3iw_qp_put(qp);
	/* The connection lets go at its last message, or when the card is given up. */
	wait_for_completion(&qp->unused);

	if (kernel) {
		WRITE_ONCE(dev->wqs[qp->qpid], NULL);
		leave_cq(&kernel->wq.sq);
		leave_cq(&kernel->wq.rq);
		cancel_work_sync(&kernel->reject_work);
	}
	release_memory(dev, qp);
	return 0;
}

int c3iw_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);

	memset(attr, 0, sizeof(*attr));
	spin_lock_irq(&qp->lock);
	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	attr->max_rd_atomic = qp->ord;
	attr->max_dest_rd_atomic = qp->ird;
	attr->qp_access_flags = qp->access;
	attr->port_num = qp->port;
	spin_unlock_irq(&qp->lock);
	attr->path_mtu = ib_mtu_int_to_enum(READ_ONCE(to_c3iw_dev(ibqp->device)->adapter
						      .port[attr->port_num - 1]->mtu));
	attr->cap = qp->cap;

	memset(init, 0, sizeof(*init));
	init->event_handler = ibqp->event_handler;
	init->qp_context = ibqp->qp_context;
	init->send_cq = ibqp->send_cq;
	init->recv_cq = ibqp->recv_cq;
	init->cap = qp->cap;
	init->sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	init->qp_type = IB_QPT_RC;
	return 0;
}
