// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, changing and destroying QPs. */
#include <stdlib.h>
#include <sys/mman.h>

#include "provider.h"

#define SUPPORTED_OPS	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_INV | \
			 IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ)

static int map_group(struct c3iw_qp *qp, const struct c3iw_create_qp_resp *resp)
{
	struct ibv_context *ibcontext = qp->verbs.qp.context;
	struct c3iw_context *context = to_c3iw_context(ibcontext);
	u32 qpid = qp->verbs.qp.qp_num;
	struct c3iw_group *group = &context->groups[qpid / context->qps_per_group];
	int ret = 0;

	pthread_mutex_lock(&context->lock);
	if (!group->doorbell)
		group->doorbell = c3iw_map(ibcontext, resp->doorbell_key, context->page_size,
					   PROT_WRITE);
	if (!group->status)
		group->status = c3iw_map(ibcontext, resp->status_key,
					 context->qps_per_group * sizeof(*group->status),
					 PROT_READ);
	if (group->doorbell && group->status) {
		qp->doorbell = group->doorbell;
		qp->doorbell_value = htole32(qpid);
		qp->status = &group->status[qpid % context->qps_per_group];
	} else {
		ret = ENOMEM;
	}
	pthread_mutex_unlock(&context->lock);
	return ret;
}

static bool create_queue(struct t3_queue *queue, u32 depth, struct ibv_cq *ibcq)
{
	t3_queue_init(queue, calloc(t3_queue_entries(depth), sizeof(*queue->requests)), depth,
		      &to_c3iw_cq(ibcq)->engine);
	return queue->requests;
}

static int create_queues(struct c3iw_qp *qp, const struct ibv_qp_init_attr_ex *attr,
			 const struct c3iw_create_qp_resp *resp)
{
	if (!create_queue(&qp->wq.sq, attr->cap.max_send_wr, attr->send_cq) ||
	    !create_queue(&qp->wq.rq, attr->cap.max_recv_wr, attr->recv_cq))
		return ENOMEM;
	qp->ring_size = resp->slots * sizeof(struct t3_slot);
	qp->ring = c3iw_map(qp->verbs.qp.context, resp->ring_key, qp->ring_size,
			    PROT_READ | PROT_WRITE);
	if (!qp->ring)
		return errno;
	t3_wq_init(&qp->wq, qp->verbs.qp.qp_num, qp->ring, resp->slots);
	return map_group(qp, resp);
}

/* Unmapping the ring is what lets the kernel reuse the QP's number. */
static void free_qp(struct c3iw_qp *qp)
{
	c3iw_unmap(qp->ring, qp->ring_size);
	free(qp->wq.sq.requests);
	free(qp->wq.rq.requests);
	free(qp);
}

static void join_cq(struct c3iw_member *member, struct t3_queue *queue)
{
	struct c3iw_cq *cq = c3iw_cq_of(queue);

	member->queue = queue;
	c3iw_lock(&cq->members_lock);
	list_add_tail(&cq->members, &member->link);
	c3iw_unlock(&cq->members_lock);
	/* Pairs with the dependent loads of a poller. */
	smp_store_release(&cq->engine.wqs[queue->wq->qpid], queue->wq);

	/* A poll may be under way, in this thread too. */
	if (cq->lock.unneeded || !c3iw_trylock(&cq->lock))
		return;
	/* Each connect leaves a hidden CQE, which the consumer has no reason to poll for. */
	c3iw_catch_up(cq);
	t3_cq_drain(&cq->engine);
	c3iw_unlock_cq(cq);
}

static int check_attributes(const struct ibv_qp_init_attr_ex *attr)
{
	if (!check_comp_mask(attr->comp_mask, IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS |
					      IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) ||
	    attr->qp_type != IBV_QPT_RC || attr->srq)
		return EOPNOTSUPP;
	if ((attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) && attr->create_flags)
		return EOPNOTSUPP;
	if ((attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) &&
	    !check_comp_mask(attr->send_ops_flags, SUPPORTED_OPS))
		return EOPNOTSUPP;
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd || !attr->send_cq ||
	    !attr->recv_cq)
		return EINVAL;
	return 0;
}

static int create(struct c3iw_qp *qp, struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct c3iw_create_qp_cmd_reply reply = {};
	struct c3iw_create_qp_cmd cmd = {};
	uint32_t comp_mask = attr->comp_mask;
	int ret;

	ret = check_attributes(attr);
	if (ret)
		return ret;
	/* This command refuses even an empty set of flags. */
	attr->comp_mask &= ~IBV_QP_INIT_ATTR_CREATE_FLAGS;
	ret = ibv_cmd_create_qp_ex(context, &qp->verbs, attr, &cmd.ibv_cmd, sizeof(cmd),
				   &reply.ibv_resp, sizeof(reply));
	attr->comp_mask = comp_mask;
	if (ret)
		return ret;
	ret = qp->verbs.qp.qp_num < C3IW_QP_NUMBERS ? create_queues(qp, attr, &reply.resp) : EPROTO;
	if (ret)
		ibv_cmd_destroy_qp(&qp->verbs.qp);
	return ret;
}

struct ibv_qp *c3iw_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct c3iw_qp *qp = calloc(1, sizeof(*qp));
	int ret;

	if (!qp)
		return NULL;
	ret = create(qp, context, attr);
	if (ret) {
		free_qp(qp);
		errno = ret;
		return NULL;
	}
	qp->forced_flags = attr->sq_sig_all ? IBV_SEND_SIGNALED : 0;
	qp->pd = to_c3iw_pd(attr->pd);
	qp->pd->users++;
	qp->lock.unneeded = qp->pd->td;
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		qp->verbs.comp_mask |= VERBS_QP_EX;
		c3iw_set_post_ops(&qp->verbs.qp_ex);
	}
	join_cq(&qp->sender, &qp->wq.sq);
	join_cq(&qp->receiver, &qp->wq.rq);
	return &qp->verbs.qp;
}

struct ibv_qp *c3iw_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex extended = {};
	struct ibv_qp *qp;

	memcpy(&extended, attr, sizeof(*attr));
	extended.comp_mask = IBV_QP_INIT_ATTR_PD;
	extended.pd = pd;
	qp = c3iw_create_qp_ex(pd->context, &extended);
	if (qp)
		attr->cap = extended.cap;
	return qp;
}

/* Afterwards neither the CQ's ring nor its log names the QP. */
static void leave_cq(struct c3iw_member *member)
{
	struct t3_queue *queue = member->queue;
	struct c3iw_cq *cq = c3iw_cq_of(queue);

	c3iw_lock(&cq->lock);
	WRITE_ONCE(cq->engine.wqs[queue->wq->qpid], NULL);
	c3iw_lock(&cq->members_lock);
	list_del(&member->link);
	c3iw_unlock(&cq->members_lock);
	t3_cq_forget(queue);
	c3iw_catch_up(cq);
	t3_cq_drain(&cq->engine);
	c3iw_unlock_cq(cq);
}

int c3iw_destroy_qp(struct ibv_qp *ibqp)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	int ret = ibv_cmd_destroy_qp(ibqp);

	if (ret)
		return ret;
	leave_cq(&qp->sender);
	leave_cq(&qp->receiver);
	qp->pd->users--;
	free_qp(qp);
	return 0;
}

int c3iw_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	struct ibv_modify_qp cmd = {};
	int ret = ibv_cmd_modify_qp(ibqp, attr, mask, &cmd, sizeof(cmd));

	if (!ret && (mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_RESET) {
		c3iw_lock(&qp->lock);
		t3_wq_reset(&qp->wq);
		c3iw_unlock(&qp->lock);
	}
	return ret;
}

int c3iw_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init)
{
	struct ibv_query_qp cmd;

	return ibv_cmd_query_qp(ibqp, attr, mask, init, &cmd, sizeof(cmd));
}
