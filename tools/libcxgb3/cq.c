// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, arming and destroying CQs. */
#include <stdlib.h>
#include <sys/mman.h>

#include "provider.h"

static void free_cq(struct c3iw_cq *cq)
{
	c3iw_unmap(cq->engine.ring, (cq->engine.mask + 1) * sizeof(struct t3_cqe));
	c3iw_unmap(cq->control, sizeof(*cq->control));
	c3iw_unmap(cq->status, sizeof(*cq->status));
	if (cq->parent)
		cq->parent->users--;
	free(cq);
}

static bool map_cq(struct c3iw_cq *cq, struct ibv_context *context,
		   const struct c3iw_create_cq_resp *resp)
{
	struct t3_cqe *ring = c3iw_map(context, resp->ring_key, resp->entries * sizeof(*ring),
				       PROT_READ | PROT_WRITE);

	if (!ring)
		return false;
	t3_cq_set_ring(&cq->engine, ring, resp->entries);
	cq->control = c3iw_map(context, resp->control_key, sizeof(*cq->control),
			       PROT_READ | PROT_WRITE);
	cq->status = c3iw_map(context, resp->status_key, sizeof(*cq->status), PROT_READ);
	return cq->control && cq->status;
}

struct ibv_cq *c3iw_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int vector)
{
	struct c3iw_cq *cq = calloc(1, sizeof(*cq));
	struct c3iw_create_cq_cmd_reply reply = {};
	struct c3iw_create_cq_cmd cmd = {};
	int ret;

	if (!cq)
		return NULL;
	ret = ibv_cmd_create_cq(context, cqe, channel, vector, &cq->verbs.cq, &cmd.ibv_cmd,
				sizeof(cmd), &reply.ibv_resp, sizeof(reply));
	if (!ret && !map_cq(cq, context, &reply.resp)) {
		ret = errno;
		ibv_cmd_destroy_cq(&cq->verbs.cq);
	}
	if (ret) {
		free_cq(cq);
		errno = ret;
		return NULL;
	}
	cq->engine.wqs = to_c3iw_context(context)->wqs;
	cq->engine.reject = c3iw_reject;
	cq->epoch = 1;
	cq->quiet_epoch = 1;
	list_head_init(&cq->members);
	return &cq->verbs.cq;
}

static int check_extended(const struct ibv_cq_init_attr_ex *attr)
{
	if (!check_comp_mask(attr->comp_mask,
			     IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD) ||
	    !check_comp_mask(attr->wc_flags, IBV_WC_STANDARD_FLAGS))
		return EOPNOTSUPP;
	if ((attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS) &&
	    !check_comp_mask(attr->flags, IBV_CREATE_CQ_ATTR_SINGLE_THREADED))
		return EOPNOTSUPP;
	if ((attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD) &&
	    (!attr->parent_domain || !to_c3iw_pd(attr->parent_domain)->inner))
		return EINVAL;
	return 0;
}

struct ibv_cq_ex *c3iw_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	int ret = check_extended(attr);
	struct ibv_cq *ibcq;
	struct c3iw_cq *cq;

	if (ret) {
		errno = ret;
		return NULL;
	}
	ibcq = c3iw_create_cq(context, (int)attr->cqe, attr->channel, (int)attr->comp_vector);
	if (!ibcq)
		return NULL;
	cq = to_c3iw_cq(ibcq);
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD) {
		cq->parent = to_c3iw_pd(attr->parent_domain);
		cq->parent->users++;
	}
	cq->lock.unneeded = (cq->parent && cq->parent->td) ||
			    ((attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS) &&
			     (attr->flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED));
	c3iw_set_poll_ops(&cq->verbs.cq_ex);
	return &cq->verbs.cq_ex;
}

int c3iw_destroy_cq(struct ibv_cq *ibcq)
{
	int ret = ibv_cmd_destroy_cq(ibcq);

	if (!ret)
		free_cq(to_c3iw_cq(ibcq));
	return ret;
}

int c3iw_req_notify_cq(struct ibv_cq *ibcq, int solicited_only)
{
	u32 level = solicited_only ? C3IW_ARMED_SOLICITED : C3IW_ARMED_NEXT;

	/* The kernel clears it before it raises the event, so one is still to come. */
	if (READ_ONCE(to_c3iw_cq(ibcq)->status->armed) >= level)
		return 0;
	return ibv_cmd_req_notify_cq(ibcq, solicited_only);
}
