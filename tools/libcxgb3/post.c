// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting any chain of requests, and refusing the wrong ones. */
#include "post.h"

int c3iw_refuse(struct c3iw_qp *qp, int error, const char *why)
{
	verbs_err(verbs_get_ctx(qp->verbs.qp.context), "QP %u: %s\n", qp->wq.qpid, why);
	return error;
}

/* Until the abort reaches it, the card would still carry them out. */
bool c3iw_divert_if_failed(struct c3iw_qp *qp)
{
	u32 flags = READ_ONCE(qp->status->flags);

	if (flags && !(flags & C3IW_QP_FAILED))
		return false;
	t3_wq_init(&qp->wq, qp->wq.qpid, &qp->dead_end, 1);
	return true;
}

int c3iw_end_silently(struct c3iw_qp *qp, struct t3_queue *queue)
{
	if (c3iw_is_finished(READ_ONCE(qp->status->flags)))
		c3iw_flush_late(queue);
	return 0;
}

/* The builders return flits, or a negative errno. */
static __always_inline int add_payload(struct c3iw_qp *qp, struct t3_payload *payload,
				       u32 fixed_flits, const struct ibv_send_wr *wr,
				       struct t3_request *request)
{
	int flits;

	if (unlikely((u32)wr->num_sge > T3_MAX_SGE))
		return -c3iw_refuse(qp, EINVAL, "too many segments");
	flits = t3_put_payload(payload, c3iw_sges(wr->sg_list), wr->num_sge,
			       wr->send_flags & IBV_SEND_INLINE, &request->length);
	if (unlikely(flits < 0))
		return -c3iw_refuse(qp, EINVAL, "the message is too long");
	return (int)fixed_flits + flits;
}

static int build_read(struct c3iw_qp *qp, struct t3_slot *slot, const struct ibv_send_wr *wr,
		      struct t3_request *request)
{
	if (unlikely((u32)wr->num_sge > 1 || (wr->send_flags & IBV_SEND_INLINE)))
		return -c3iw_refuse(qp, EINVAL, "a read takes one segment, and is never inline");
	if (unlikely(!c3iw_may_read(qp)))
		return -c3iw_refuse(qp, EINVAL, "the connection has an initiator depth of 0");
	request->opcode = IBV_WC_RDMA_READ;
	request->flags = c3iw_read_flags(wr->send_flags | qp->forced_flags);
	request->length = wr->num_sge ? wr->sg_list->length : 0;
	return (int)t3_build_read(slot, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr,
				  wr->num_sge ? c3iw_sges(wr->sg_list) : NULL, false);
}

static __always_inline int build(struct c3iw_qp *qp, struct t3_slot *slot,
				 const struct ibv_send_wr *wr, struct t3_request *request)
{
	unsigned int send_flags = wr->send_flags | qp->forced_flags;
	u32 flags = c3iw_wr_flags(send_flags);

	request->wr_id = wr->wr_id;
	request->flags = c3iw_transfer_flags(send_flags);
	switch (wr->opcode) {
	case IBV_WR_SEND:
	case IBV_WR_SEND_WITH_INV:
		request->opcode = IBV_WC_SEND;
		return add_payload(qp, &slot->send.payload,
				   t3_build_send(slot, flags, wr->opcode != IBV_WR_SEND,
						 wr->invalidate_rkey), wr, request);
	case IBV_WR_RDMA_WRITE:
		request->opcode = IBV_WC_RDMA_WRITE;
		return add_payload(qp, &slot->write.payload,
				   t3_build_write(slot, flags, wr->wr.rdma.rkey,
						  wr->wr.rdma.remote_addr), wr, request);
	case IBV_WR_RDMA_READ:
		return build_read(qp, slot, wr, request);
	default:
		return -c3iw_refuse(qp, EINVAL, "the card does not have this operation");
	}
}

static __always_inline int post_one_send(struct c3iw_qp *qp, const struct ibv_send_wr *wr)
{
	struct t3_queue *sq = &qp->wq.sq;
	struct t3_slot *slot = qp->wq.next;
	u32 head = sq->head;
	int flits;

	if (unlikely(!t3_queue_has_room(sq, head)))
		return c3iw_refuse(qp, ENOMEM, "the send queue is full");
	flits = build(qp, slot, wr, t3_queue_at(sq, head));
	if (unlikely(flits < 0))
		return -flits;
	slot->header.cookie[0] = head;
	t3_queue_advance(sq, head + 1);
	t3_wq_publish(&qp->wq, slot, flits);
	return 0;
}

int c3iw_post_any_sends(struct c3iw_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	int ret = 0;

	if (unlikely(!c3iw_begin_posting(qp))) {
		c3iw_unlock(&qp->lock);
		*bad_wr = wr;
		return c3iw_refuse(qp, EINVAL, "it is not connected");
	}
	for (; wr; wr = wr->next) {
		ret = post_one_send(qp, wr);
		if (unlikely(ret)) {
			*bad_wr = wr;
			break;
		}
	}
	c3iw_end_posting(qp, &qp->wq.sq);
	return ret;
}

static __always_inline int post_one_recv(struct c3iw_qp *qp, const struct ibv_recv_wr *wr)
{
	struct t3_queue *rq = &qp->wq.rq;
	struct t3_slot *slot = qp->wq.next;
	struct t3_request *request;
	u32 head = rq->head;
	u32 flits;

	if (unlikely((u32)wr->num_sge > T3_MAX_SGE))
		return c3iw_refuse(qp, EINVAL, "too many segments");
	if (unlikely(!t3_queue_has_room(rq, head)))
		return c3iw_refuse(qp, ENOMEM, "the receive queue is full");
	request = t3_queue_at(rq, head);
	request->wr_id = wr->wr_id;
	request->opcode = IBV_WC_RECV;
	flits = t3_build_recv(slot, c3iw_sges(wr->sg_list), wr->num_sge);
	t3_queue_advance(rq, head + 1);
	t3_wq_publish(&qp->wq, slot, flits);
	return 0;
}

int c3iw_post_any_recvs(struct c3iw_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	int ret = 0;

	c3iw_begin_posting(qp);
	for (; wr; wr = wr->next) {
		ret = post_one_recv(qp, wr);
		if (unlikely(ret)) {
			*bad_wr = wr;
			break;
		}
	}
	c3iw_end_posting(qp, &qp->wq.rq);
	return ret;
}
