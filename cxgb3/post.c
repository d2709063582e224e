// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting to kernel QPs. */
#include "cxgb3/qp.h"

static_assert(sizeof(struct ib_sge) == sizeof(struct t3_host_sge));
static_assert(offsetof(struct ib_sge, length) == offsetof(struct t3_host_sge, length));
static_assert(offsetof(struct ib_sge, lkey) == offsetof(struct t3_host_sge, lkey));

static const struct t3_host_sge *host_sges(const struct ib_sge *list)
{
	return (const struct t3_host_sge *)list;
}

/* For t3_request.stag, which tells a long registration what to wait for. */
static u32 stag_named_by(const struct ib_send_wr *wr)
{
	u32 named = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		u32 lkey = wr->sg_list[i].lkey;

		if (lkey && named && lkey != named)
			return C3IW_SEVERAL_STAGS;
		named = lkey ?: named;
	}
	return named;
}

static int add_payload(struct t3_payload *payload, u32 fixed_flits, const struct ib_send_wr *wr,
		       struct t3_request *request)
{
	bool is_inline = wr->send_flags & IB_SEND_INLINE;
	int flits;

	if ((u32)wr->num_sge > T3_MAX_SGE)
		return -EINVAL;
	flits = t3_put_payload(payload, host_sges(wr->sg_list), wr->num_sge, is_inline,
			       &request->length);
	if (!is_inline)
		request->stag = stag_named_by(wr);
	return flits < 0 ? flits : fixed_flits + flits;
}

static int build_read(struct c3iw_qp *qp, struct t3_slot *slot, const struct ib_send_wr *wr,
		      struct t3_request *request)
{
	bool invalidate = wr->opcode == IB_WR_RDMA_READ_WITH_INV;

	if ((u32)wr->num_sge > 1 || (invalidate && !wr->num_sge) ||
	    !c3iw_qp_has(qp, C3IW_QP_MAY_READ))
		return -EINVAL;
	request->opcode = IB_WC_RDMA_READ;
	request->flags = (request->flags & ~T3_REQ_CQE) | T3_REQ_READ;
	request->length = wr->num_sge ? wr->sg_list->length : 0;
	request->stag = stag_named_by(wr);
	return t3_build_read(slot, rdma_wr(wr)->rkey, rdma_wr(wr)->remote_addr,
			     wr->num_sge ? host_sges(wr->sg_list) : NULL, invalidate);
}

static int describe_registration(struct c3iw_qp *qp, const struct ib_reg_wr *wr,
				 struct t3_mapping *mapping)
{
	const struct c3iw_mr *mr = to_c3iw_mr(wr->mr);
	const struct ib_mr *ibmr = wr->mr;

	if (ibmr->pd != qp->ibqp.pd || !mr->num_pages || c3iw_stag_index(wr->key) != mr->index ||
	    ibmr->length > T3_MAX_LENGTH ||
	    (ibmr->iova & (ibmr->page_size - 1)) + ibmr->length >
	    (u64)mr->num_pages * ibmr->page_size)
		return -EINVAL;
	mapping->start = ibmr->iova;
	mapping->length = ibmr->length;
	mapping->stag = wr->key;
	mapping->num_pages = mr->num_pages;
	mapping->page_shift = ilog2(ibmr->page_size);
	mapping->access = c3iw_card_access(wr->access);
	if (mapping->num_pages > T3_FAST_REG_PAGES)
		t3_widen_pages(mapping, mr->pages);
	return 0;
}

/* Returns 0 for a long registration, which takes no slot and has been held. */
static int build_registration(struct c3iw_qp *qp, struct t3_slot *slot, u32 flags,
			      const struct ib_reg_wr *wr, struct t3_request *request)
{
	struct c3iw_mr *mr = to_c3iw_mr(wr->mr);
	__be64 pages[T3_FAST_REG_PAGES];
	struct t3_mapping mapping;
	int ret;

	ret = describe_registration(qp, wr, &mapping);
	if (ret)
		return ret;
	request->opcode = IB_WC_REG_MR;
	request->stag = wr->key;
	if (mapping.num_pages <= T3_FAST_REG_PAGES) {
		t3_copy_wide_pages(pages, &mapping, mr->pages, ilog2(wr->mr->page_size));
		ret = t3_build_fast_reg(slot, flags, &mapping, pages);
	} else {
		request->flags = (request->flags & ~T3_REQ_CQE) | T3_REQ_SOFT;
		if (!c3iw_qp_has(qp, C3IW_QP_FINISHED))
			ret = c3iw_hold_registration(&qp->kernel->held, mr, &mapping,
						     qp->kernel->wq.sq.head);
		if (ret)
			return ret;
	}
	spin_lock(&mr->lock);
	mr->mapping = mapping;
	spin_unlock(&mr->lock);
	return ret;
}

/* Returns flits or a negative errno, and completes @request. */
static int build_send_side(struct c3iw_qp *qp, struct t3_slot *slot, const struct ib_send_wr *wr,
			   struct t3_request *request)
{
	u32 flags = request->flags & T3_REQ_CQE ? T3_WR_COMPLETION : 0;
	bool fence = wr->send_flags & IB_SEND_FENCE;
	u32 transfer_flags = flags | (fence ? T3_WR_READ_FENCE : 0) |
			     (wr->send_flags & IB_SEND_SOLICITED ? T3_WR_SOLICITED : 0);
	u32 local_flags = flags | (fence ? T3_WR_LOCAL_FENCE : 0);

	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_INV:
		request->opcode = IB_WC_SEND;
		return add_payload(&slot->send.payload,
				   t3_build_send(slot, transfer_flags, wr->opcode != IB_WR_SEND,
						 wr->ex.invalidate_rkey), wr, request);
	case IB_WR_RDMA_WRITE:
		request->opcode = IB_WC_RDMA_WRITE;
		return add_payload(&slot->write.payload,
				   t3_build_write(slot, transfer_flags, rdma_wr(wr)->rkey,
						  rdma_wr(wr)->remote_addr), wr, request);
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		return build_read(qp, slot, wr, request);
	case IB_WR_REG_MR:
		return build_registration(qp, slot, local_flags, reg_wr(wr), request);
	case IB_WR_LOCAL_INV:
		request->opcode = IB_WC_LOCAL_INV;
		request->stag = wr->ex.invalidate_rkey;
		return t3_build_local_inv(slot, local_flags, wr->ex.invalidate_rkey);
	default:
		return -EINVAL;
	}
}

static void submit(struct c3iw_qp *qp, struct t3_queue *queue, struct t3_slot *slot, u32 flits)
{
	struct t3_wq *wq = &qp->kernel->wq;

	t3_queue_advance(queue, queue->head + 1);
	/* Until the abort reaches it, the card would still carry a request out. */
	if (!flits || qp->state == IB_QPS_ERR)
		return;
	if (slot == wq->next)
		t3_wq_publish(wq, slot, flits);
	else
		c3iw_hold(&qp->kernel->held, flits);
}

static int post_one_send(struct c3iw_qp *qp, const struct ib_send_wr *wr)
{
	struct c3iw_held *held = &qp->kernel->held;
	struct t3_queue *sq = &qp->kernel->wq.sq;
	struct t3_slot *slot = c3iw_held_any(held) ? c3iw_held_slot(held) : qp->kernel->wq.next;
	struct t3_request *request = t3_queue_at(sq, sq->head);
	int flits;

	if (!c3iw_qp_has(qp, C3IW_QP_CONNECTED | C3IW_QP_FAILED))
		return -EINVAL;
	if (!slot || !t3_queue_has_room(sq, sq->head))
		return -ENOMEM;
	*request = (struct t3_request){ .wr_id = wr->wr_id };
	if (qp->signal_all || (wr->send_flags & IB_SEND_SIGNALED))
		request->flags = T3_REQ_REPORT | T3_REQ_CQE;
	else if (held->requests)
		/* A long registration has to see earlier work complete. */
		request->flags = T3_REQ_CQE;

	flits = build_send_side(qp, slot, wr, request);
	if (flits < 0)
		return flits;
	slot->header.cookie[0] = sq->head;
	submit(qp, sq, slot, flits);
	return 0;
}

/* Drops qp->lock after a chain. @first is where the ring stood before it. */
static void end_chain(struct c3iw_qp *qp, const struct t3_slot *first, u32 posted,
		      unsigned long flags)
	__releases(&qp->lock)
{
	struct c3iw_kernel_qp *kernel = qp->kernel;
	bool finished = c3iw_qp_has(qp, C3IW_QP_FINISHED);

	if (kernel->wq.next != first || posted >= qp->slots)
		c3iw_qp_ring(qp);
	if (c3iw_held_any(&kernel->held))
		c3iw_held_advance(&kernel->held);
	spin_unlock_irqrestore(&qp->lock, flags);

	if (finished && posted)
		c3iw_qp_flush(qp);
}

int c3iw_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	const struct t3_slot *first;
	unsigned long flags;
	u32 posted = 0;
	int ret = 0;

	if (!qp->kernel) {
		*bad_wr = wr;
		return -EINVAL;
	}
	spin_lock_irqsave(&qp->lock, flags);
	first = qp->kernel->wq.next;
	for (; wr; wr = wr->next, posted++) {
		ret = post_one_send(qp, wr);
		if (ret) {
			*bad_wr = wr;
			break;
		}
	}
	end_chain(qp, first, posted, flags);
	return ret;
}

static int translate(struct c3iw_qp *qp, struct t3_slot *slot, u32 segment, u32 lkey)
{
	struct c3iw_dev *dev = to_c3iw_dev(qp->ibqp.device);
	struct c3iw_mr *mr;
	int ret = -EINVAL;

	xa_lock(&dev->mrs);
	mr = xa_load(&dev->mrs, c3iw_stag_index(lkey));
	if (mr && mr->ibmr.pd == qp->ibqp.pd) {
		spin_lock(&mr->lock);
		ret = t3_translate_recv(slot, segment, &mr->mapping, mr->home.pbl_index);
		spin_unlock(&mr->lock);
	}
	xa_unlock(&dev->mrs);
	return ret;
}

static int build_recv_in_regions(struct c3iw_qp *qp, struct t3_slot *slot,
				 const struct ib_recv_wr *wr)
{
	u32 flits = t3_build_recv(slot, host_sges(wr->sg_list), wr->num_sge);
	int i;

	for (i = 0; i < wr->num_sge; i++)
		if (translate(qp, slot, i, wr->sg_list[i].lkey))
			return -EINVAL;
	return flits;
}

static int post_one_recv(struct c3iw_qp *qp, const struct ib_recv_wr *wr)
{
	struct c3iw_kernel_qp *kernel = qp->kernel;
	struct t3_queue *rq = &kernel->wq.rq;
	struct t3_slot *slot = kernel->wq.next;
	bool in_regions;
	u32 scratch;
	int flits;

	if ((u32)wr->num_sge > T3_MAX_SGE)
		return -EINVAL;
	in_regions = wr->num_sge && wr->sg_list->lkey;
	/* Its region may be one that waits to be registered. */
	if (kernel->held.receives || (in_regions && c3iw_held_any(&kernel->held)))
		slot = c3iw_held_slot(&kernel->held);
	if (!slot || !t3_queue_has_room(rq, rq->head))
		return -ENOMEM;

	scratch = c3iw_pbl_index(to_c3iw_dev(qp->ibqp.device), kernel->scratch) +
		  (rq->head & rq->mask) * T3_RECV_SCRATCH_ENTRIES;
	if (in_regions)
		flits = build_recv_in_regions(qp, slot, wr);
	else
		flits = t3_build_recv_stag0(slot, host_sges(wr->sg_list), wr->num_sge, scratch);
	if (flits < 0)
		return flits;
	*t3_queue_at(rq, rq->head) = (struct t3_request){ .wr_id = wr->wr_id,
							  .opcode = IB_WC_RECV };
	submit(qp, rq, slot, flits);
	return 0;
}

int c3iw_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	const struct t3_slot *first;
	unsigned long flags;
	u32 posted = 0;
	int ret = 0;

	if (!qp->kernel) {
		*bad_wr = wr;
		return -EINVAL;
	}
	spin_lock_irqsave(&qp->lock, flags);
	first = qp->kernel->wq.next;
	for (; wr; wr = wr->next, posted++) {
		ret = post_one_recv(qp, wr);
		if (ret) {
			*bad_wr = wr;
			break;
		}
	}
	end_chain(qp, first, posted, flags);
	return ret;
}
