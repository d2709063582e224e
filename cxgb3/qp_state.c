// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A QP's states, under their verbs names: RESET, INIT and RTR are iWARP's
 * Idle, SQD is Closing and SQE is Terminate. Apart from its state, a QP is
 * "finished" once the card is done with it. Only then is its work flushed.
 */
#include "cxgb3/context.h"
#include "cxgb3/qp.h"

#define CREATE_TRACE_POINTS
#include "cxgb3/trace.h"

static bool is_idle(enum ib_qp_state state)
{
	return state == IB_QPS_RESET || state == IB_QPS_INIT || state == IB_QPS_RTR;
}

static void set_state(struct c3iw_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	if (state == qp->state)
		return;
	trace_c3iw_qp_state(&qp->ibqp, qp->state, state);
	qp->state = state;
	/* Whatever is posted from here on is flushed. */
	if (state == IB_QPS_ERR)
		c3iw_qp_change_flags(qp, C3IW_QP_FAILED | C3IW_QP_MAY_READ, C3IW_QP_CONNECTED);
}

static void flush_queue(struct c3iw_qp *qp, struct t3_queue *queue)
{
	struct c3iw_cq *cq = container_of(queue->cq, struct c3iw_cq, engine);
	unsigned long flags;
	bool news;

	spin_lock_irqsave(&cq->lock, flags);
	rcu_read_lock();
	t3_cq_drain(&cq->engine);
	rcu_read_unlock();
	t3_cq_flush(queue, &qp->fault);
	news = queue->ready;
	spin_unlock_irqrestore(&cq->lock, flags);
	if (news)
		c3iw_cq_announce(cq, true);
}

void c3iw_qp_flush(struct c3iw_qp *qp)
{
	flush_queue(qp, &qp->kernel->wq.sq);
	flush_queue(qp, &qp->kernel->wq.rq);
}

static void tell_process(struct c3iw_qp *qp, struct ib_cq *ibcq)
{
	struct c3iw_cq *cq = to_c3iw_cq(ibcq);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	c3iw_cq_log_finished(cq, qp->qpid);
	spin_unlock_irqrestore(&cq->lock, flags);
	/* Only the process knows whether it has anything to flush. */
	c3iw_cq_announce(cq, true);
}

/* Drops qp->lock, and finishes the QP if it has failed and the card is done. */
static void unlock_and_settle(struct c3iw_qp *qp, unsigned long flags)
	__releases(&qp->lock)
{
	bool finish = qp->state == IB_QPS_ERR && !qp->conn && !c3iw_qp_has(qp, C3IW_QP_FINISHED);

	if (finish) {
		memcpy(qp->status->fault, &qp->fault, sizeof(qp->status->fault));
		c3iw_qp_change_flags(qp, C3IW_QP_FINISHED, 0);
		if (qp->kernel)
			c3iw_held_discard(&qp->kernel->held);
	}
	spin_unlock_irqrestore(&qp->lock, flags);
	if (!finish)
		return;

	if (qp->kernel) {
		c3iw_qp_flush(qp);
		return;
	}
	if (qp->started)
		c3iw_pd_qp_finished(to_c3iw_pd(qp->ibqp.pd));
	tell_process(qp, qp->ibqp.send_cq);
	if (qp->ibqp.recv_cq != qp->ibqp.send_cq)
		tell_process(qp, qp->ibqp.recv_cq);
}

/* rdma_cm passes on any QP number that a process names. */
static bool caller_may_connect(const struct c3iw_qp *qp)
{
	return current->tgid == qp->creator || uid_eq(current_euid(), qp->owner) ||
	       uid_eq(current_euid(), GLOBAL_ROOT_UID);
}

struct c3iw_qp *c3iw_qp_claim(struct ib_device *ibdev, u32 qpn, struct c3iw_conn *conn)
{
	struct c3iw_qp *qp = c3iw_qp_get(to_c3iw_dev(ibdev), qpn);
	unsigned long flags;
	bool free;

	if (!qp)
		return ERR_PTR(-EINVAL);
	spin_lock_irqsave(&qp->lock, flags);
	free = is_idle(qp->state) && !qp->conn && caller_may_connect(qp);
	if (free)
		qp->conn = conn;
	spin_unlock_irqrestore(&qp->lock, flags);
	if (free)
		return qp;
	c3iw_qp_put(qp);
	return ERR_PTR(-EINVAL);
}

void c3iw_qp_release(struct c3iw_qp *qp)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	qp->conn = NULL;
	if (qp->started)
		set_state(qp, IB_QPS_ERR);
	unlock_and_settle(qp, flags);
	c3iw_qp_put(qp);
}

bool c3iw_has_kernel_connection(struct c3iw_dev *dev)
{
	unsigned long qpid;
	struct c3iw_qp *qp;
	bool found = false;

	mutex_lock(&dev->qp_mutex);
	xa_for_each(&dev->qps, qpid, qp) {
		spin_lock_irq(&qp->lock);
		found |= qp->kernel && qp->conn;
		spin_unlock_irq(&qp->lock);
	}
	mutex_unlock(&dev->qp_mutex);
	return found;
}

static void describe(const struct c3iw_qp *qp, struct t3_rdma_init_wr *init)
{
	const struct ib_qp *ibqp = &qp->ibqp;

	init->qpid = cpu_to_be32(qp->qpid);
	init->pdid = cpu_to_be32(to_c3iw_pd(ibqp->pd)->pdid);
	init->send_cqid = cpu_to_be32(to_c3iw_cq(ibqp->send_cq)->cqid);
	init->recv_cqid = cpu_to_be32(to_c3iw_cq(ibqp->recv_cq)->cqid);
	init->rqt_offset = cpu_to_be32(qp->rqt_address -
				       to_c3iw_dev(ibqp->device)->adapter.rqt.base);
	init->rqt_entries = cpu_to_be32(qp->rqt_entries);
	init->capabilities = qp->kernel ? T3_INIT_CAPS_KERNEL : T3_INIT_CAPS_USER;
	init->receives = cpu_to_be16(t3_ring_count_receives(qp->ring->memory.cpu,
							    qp->cap.max_recv_wr));
	init->ring_address = cpu_to_be64(qp->ring->memory.dma);
	init->ring_slots = cpu_to_be32(qp->slots);
}

/* Each connect leaves a hidden CQE, which the consumer has no reason to poll for. */
static void make_room_for_rtr(struct c3iw_qp *qp)
{
	struct c3iw_cq *cq = to_c3iw_cq(qp->ibqp.send_cq);

	lockdep_assert_held(&qp->lock);
	spin_lock(&cq->lock);
	rcu_read_lock();
	t3_cq_drain(&cq->engine);
	rcu_read_unlock();
	spin_unlock(&cq->lock);
}

int c3iw_qp_start(struct c3iw_qp *qp, struct t3_rdma_init_wr *init)
{
	unsigned long flags;
	int ret = -ECONNABORTED;

	spin_lock_irqsave(&qp->lock, flags);
	if (is_idle(qp->state)) {
		if (qp->kernel)
			make_room_for_rtr(qp);
		else
			c3iw_pd_qp_started(to_c3iw_pd(qp->ibqp.pd));
		describe(qp, init);
		qp->started = true;
		qp->ord = be32_to_cpu(init->ord);
		qp->ird = be32_to_cpu(init->ird);
		qp->port = FIELD_GET(T3_INIT_CHANNEL, be16_to_cpu(init->flags)) + 1;
		set_state(qp, IB_QPS_RTS);
		c3iw_qp_change_flags(qp, C3IW_QP_CONNECTED | (qp->ord ? C3IW_QP_MAY_READ : 0), 0);
		ret = 0;
	}
	spin_unlock_irqrestore(&qp->lock, flags);
	return ret;
}

void c3iw_qp_closing(struct c3iw_qp *qp, bool graceful)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	if (qp->started && !graceful)
		set_state(qp, IB_QPS_ERR);
	else if (qp->state == IB_QPS_RTS)
		set_state(qp, IB_QPS_SQD);
	spin_unlock_irqrestore(&qp->lock, flags);
}

void c3iw_qp_abort(struct c3iw_qp *qp)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	set_state(qp, IB_QPS_ERR);
	if (qp->conn)
		c3iw_conn_abort(qp->conn);
	unlock_and_settle(qp, flags);
}

bool c3iw_qp_fault(struct c3iw_qp *qp, const struct t3_cqe *cqe,
		   char name[C3IW_CONN_NAME_SIZE])
{
	unsigned long flags;
	bool news;

	spin_lock_irqsave(&qp->lock, flags);
	news = qp->started && qp->conn && !t3_cqe_status(&qp->fault);
	if (news) {
		qp->fault = *cqe;
		c3iw_conn_name(qp->conn, name);
		if (qp->state == IB_QPS_RTS) {
			set_state(qp, IB_QPS_SQE);
			c3iw_conn_terminate(qp->conn, cqe);
		} else if (qp->state == IB_QPS_SQD) {
			/* No Terminate can follow our FIN. */
			set_state(qp, IB_QPS_ERR);
			c3iw_conn_abort(qp->conn);
		}
	}
	spin_unlock_irqrestore(&qp->lock, flags);
	return news;
}

bool c3iw_qp_terminated(struct c3iw_qp *qp, bool received)
{
	unsigned long flags;
	bool news = false;

	spin_lock_irqsave(&qp->lock, flags);
	if (qp->started && qp->conn) {
		news = received && (qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD);
		if (news)
			set_state(qp, IB_QPS_SQE);
		c3iw_conn_terminated(qp->conn, received);
	}
	spin_unlock_irqrestore(&qp->lock, flags);
	return news;
}

static int modify_idle(struct c3iw_qp *qp, enum ib_qp_state state)
{
	if (!is_idle(qp->state) || (state == IB_QPS_RESET && qp->conn))
		return -EINVAL;
	if (state == IB_QPS_RESET && qp->kernel)
		t3_wq_reset(&qp->kernel->wq);
	set_state(qp, state);
	return 0;
}

/* Once the connection is ending, a wish that it end has been met. */
static int modify_closing(struct c3iw_qp *qp, enum ib_qp_state state)
{
	if (is_idle(qp->state))
		return -EINVAL;
	if (qp->state != IB_QPS_RTS)
		return 0;
	set_state(qp, state);
	if (state == IB_QPS_SQD)
		c3iw_conn_close(qp->conn);
	else
		c3iw_conn_terminate(qp->conn, NULL);
	return 0;
}

static int modify_state(struct c3iw_qp *qp, enum ib_qp_state state)
{
	switch (state) {
	case IB_QPS_RESET:
	case IB_QPS_INIT:
	case IB_QPS_RTR:
		return modify_idle(qp, state);
	case IB_QPS_RTS:
		/* Only a connection leads there. */
		return qp->state == IB_QPS_RTS ? 0 : -EINVAL;
	case IB_QPS_SQD:
	case IB_QPS_SQE:
		return modify_closing(qp, state);
	default:
		return -EINVAL;
	}
}

int c3iw_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	unsigned long flags;
	int ret;

	ret = c3iw_check_request(udata, 0);
	if (ret)
		return ret;
	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if ((mask & IB_QP_CAP) ||
	    ((mask & IB_QP_MAX_QP_RD_ATOMIC) && attr->max_rd_atomic > T3_MAX_READ_DEPTH) ||
	    ((mask & IB_QP_MAX_DEST_RD_ATOMIC) && attr->max_dest_rd_atomic > T3_MAX_READ_DEPTH) ||
	    ((mask & IB_QP_PORT) && !rdma_is_port_valid(ibqp->device, attr->port_num)))
		return -EINVAL;
	if ((mask & IB_QP_STATE) && attr->qp_state == IB_QPS_ERR) {
		c3iw_qp_abort(qp);
		return 0;
	}

	spin_lock_irqsave(&qp->lock, flags);
	if (mask & IB_QP_STATE)
		ret = modify_state(qp, attr->qp_state);
	/* Only for query_qp: on this card, regions alone decide on access. */
	if (!ret && (mask & IB_QP_ACCESS_FLAGS))
		qp->access = attr->qp_access_flags;
	if (!ret && (mask & IB_QP_PORT) && !qp->started)
		qp->port = attr->port_num;
	spin_unlock_irqrestore(&qp->lock, flags);
	return ret;
}
