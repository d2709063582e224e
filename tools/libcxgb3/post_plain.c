// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * ibv_post_send() and ibv_post_recv(), for plain requests: a send, write or
 * receive of one segment that is not empty, with no fence or solicited event.
 * Each kind is compiled on its own, with constant flags, and calls nothing. At
 * the first request of another kind, or a wrong one, post.c takes over the chain.
 */
#include "post.h"

/* Where the next request goes. In the QP, it would be read again after every barrier. */
struct position {
	struct t3_slot *slot;
	u32 head;
};

static __always_inline void copy_ends(u8 *to, const u8 *from, size_t size, size_t piece)
{
	memcpy(to, from, piece);
	memcpy(to + size - piece, from + size - piece, piece);
}

/* 1 to T3_MAX_INLINE bytes, as two pieces that may overlap. */
static __always_inline void copy_inline(u8 *to, const u8 *from, size_t size)
{
	if (size > 32)
		copy_ends(to, from, size, 32);
	else if (size > 16)
		copy_ends(to, from, size, 16);
	else if (size > 8)
		copy_ends(to, from, size, 8);
	else if (size > 4)
		copy_ends(to, from, size, 4);
	else if (size > 2)
		copy_ends(to, from, size, 2);
	else
		copy_ends(to, from, size, 1);
}

static __always_inline void submit(struct c3iw_qp *qp, struct t3_queue *queue, struct position *at,
				   u32 flits)
{
	t3_queue_advance(queue, ++at->head);
	at->slot = t3_wq_hand_over(&qp->wq, at->slot, flits);
}

static __always_inline bool post_as(struct c3iw_qp *qp, struct position *at,
				    const struct ibv_send_wr *wr, bool is_send,
				    unsigned int send_flags)
{
	struct t3_payload *payload = is_send ? &at->slot->send.payload : &at->slot->write.payload;
	const struct ibv_sge *sge = wr->sg_list;
	u32 flags = c3iw_wr_flags(send_flags);
	struct t3_request *request;
	u32 length = sge->length;
	u32 flits;

	if (unlikely(!length || ((send_flags & IBV_SEND_INLINE) && length > T3_MAX_INLINE) ||
		     (!is_send && !wr->wr.rdma.rkey)))
		return false;

	if (is_send)
		flits = t3_build_send(at->slot, flags, false, 0);
	else
		flits = t3_build_write(at->slot, flags, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
	at->slot->header.cookie[0] = at->head;

	request = t3_queue_at(&qp->wq.sq, at->head);
	request->wr_id = wr->wr_id;
	request->length = length;
	request->opcode = is_send ? IBV_WC_SEND : IBV_WC_RDMA_WRITE;
	request->flags = c3iw_transfer_flags(send_flags);

	if (send_flags & IBV_SEND_INLINE) {
		copy_inline(payload->data, (const u8 *)(uintptr_t)sge->addr, length);
		flits += t3_payload_inline(payload, length);
	} else {
		t3_put_sge(payload->sge, sge->lkey, length, sge->addr);
		flits += t3_payload_gather(payload, length, 1);
	}
	submit(qp, &qp->wq.sq, at, flits);
	return true;
}

static __always_inline bool post_transfer(struct c3iw_qp *qp, struct position *at,
					  const struct ibv_send_wr *wr, bool is_send)
{
	unsigned int flags = wr->send_flags;

	if (likely(flags == IBV_SEND_SIGNALED))
		return post_as(qp, at, wr, is_send, IBV_SEND_SIGNALED);
	if (flags != (IBV_SEND_SIGNALED | IBV_SEND_INLINE))
		flags |= qp->forced_flags;
	if (likely(flags == (IBV_SEND_SIGNALED | IBV_SEND_INLINE)))
		return post_as(qp, at, wr, is_send, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
	if (flags == IBV_SEND_SIGNALED)
		return post_as(qp, at, wr, is_send, IBV_SEND_SIGNALED);
	if (!flags)
		return post_as(qp, at, wr, is_send, 0);
	return flags == IBV_SEND_INLINE && post_as(qp, at, wr, is_send, IBV_SEND_INLINE);
}

static __always_inline bool post_send(struct c3iw_qp *qp, struct position *at,
				      const struct ibv_send_wr *wr)
{
	if (likely(wr->num_sge == 1 && wr->opcode == IBV_WR_SEND))
		return post_transfer(qp, at, wr, true);
	return wr->num_sge == 1 && wr->opcode == IBV_WR_RDMA_WRITE &&
	       post_transfer(qp, at, wr, false);
}

static C3IW_OUT_OF_LINE int wait_and_send(struct c3iw_qp *qp, struct ibv_send_wr *wr,
					  struct ibv_send_wr **bad_wr)
{
	c3iw_lock(&qp->lock);
	return c3iw_post_any_sends(qp, wr, bad_wr);
}

static C3IW_OUT_OF_LINE int post_chain(struct c3iw_qp *qp, struct ibv_send_wr *wr,
				       struct ibv_send_wr **bad_wr)
{
	struct position at = { qp->wq.next, qp->wq.sq.head };
	u32 full = t3_queue_full_at(&qp->wq.sq);

	while (wr && likely(at.head != full && post_send(qp, &at, wr)))
		wr = wr->next;
	qp->wq.next = at.slot;
	return wr ? c3iw_post_any_sends(qp, wr, bad_wr) : c3iw_end_posting(qp, &qp->wq.sq);
}

int c3iw_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	struct position at;

	if (unlikely(!c3iw_trylock(&qp->lock)))
		return wait_and_send(qp, wr, bad_wr);
	if (unlikely(!c3iw_is_connected(qp)))
		return c3iw_post_any_sends(qp, wr, bad_wr);
	if (!wr || wr->next)
		return post_chain(qp, wr, bad_wr);

	/* A single request is spared what a loop has to set up. */
	at = (struct position){ qp->wq.next, qp->wq.sq.head };
	if (unlikely(at.head == t3_queue_full_at(&qp->wq.sq) || !post_send(qp, &at, wr)))
		return c3iw_post_any_sends(qp, wr, bad_wr);
	qp->wq.next = at.slot;
	return c3iw_end_posting(qp, &qp->wq.sq);
}

static C3IW_OUT_OF_LINE int wait_and_recv(struct c3iw_qp *qp, struct ibv_recv_wr *wr,
					  struct ibv_recv_wr **bad_wr)
{
	c3iw_lock(&qp->lock);
	return c3iw_post_any_recvs(qp, wr, bad_wr);
}

int c3iw_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	struct t3_queue *rq = &qp->wq.rq;
	struct position at;
	u32 full;

	if (unlikely(!c3iw_trylock(&qp->lock)))
		return wait_and_recv(qp, wr, bad_wr);
	if (unlikely(!c3iw_is_connected(qp)))
		return c3iw_post_any_recvs(qp, wr, bad_wr);

	full = t3_queue_full_at(rq);
	at = (struct position){ qp->wq.next, rq->head };
	for (; wr && likely(at.head != full && wr->num_sge == 1); wr = wr->next) {
		struct t3_request *request = t3_queue_at(rq, at.head);

		request->wr_id = wr->wr_id;
		request->opcode = IBV_WC_RECV;
		submit(qp, rq, &at, t3_build_recv(at.slot, c3iw_sges(wr->sg_list), 1));
	}
	qp->wq.next = at.slot;
	return wr ? c3iw_post_any_recvs(qp, wr, bad_wr) : c3iw_end_posting(qp, rq);
}
