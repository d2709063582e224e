// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The ibv_wr_*() calls. Requests are built in the ring's free slots, but get
 * their generations only in ibv_wr_complete(), so that a batch can be dropped.
 * Until then a request's unused stag field holds its flits.
 */
#include "post.h"

static inline struct c3iw_qp *from_extended(struct ibv_qp_ex *ibqp)
{
	return container_of(ibqp, struct c3iw_qp, verbs.qp_ex);
}

static __attribute__((cold)) void fail(struct c3iw_qp *qp, int error, const char *why)
{
	if (!qp->batch.error)
		qp->batch.error = c3iw_refuse(qp, error, why);
	qp->batch.open = NULL;
}

static inline unsigned int send_flags(const struct c3iw_qp *qp)
{
	return qp->verbs.qp_ex.wr_flags | qp->forced_flags;
}

/* Returns NULL if there is no room. */
static __always_inline struct t3_request *begin(struct c3iw_qp *qp, u8 opcode, u8 flags)
{
	struct c3iw_batch *batch = &qp->batch;
	struct t3_slot *slot = batch->slot;
	struct t3_request *request;
	u32 head = batch->head;

	if (unlikely(!t3_queue_has_room(&qp->wq.sq, head))) {
		fail(qp, ENOMEM, "the send queue is full");
		return NULL;
	}
	request = t3_queue_at(&qp->wq.sq, head);
	batch->request = request;
	batch->open = slot;
	batch->slot = likely(slot + 1 != qp->wq.ring_end) ? slot + 1 : qp->wq.ring;
	batch->head = head + 1;
	slot->header.cookie[0] = head;
	request->wr_id = qp->verbs.qp_ex.wr_id;
	request->length = 0;
	request->opcode = opcode;
	request->flags = flags;
	return request;
}

static __always_inline void begin_transfer_as(struct c3iw_qp *qp, enum ibv_wr_opcode opcode,
					      u32 rkey, u64 address, unsigned int flags)
{
	bool is_write = opcode == IBV_WR_RDMA_WRITE;
	struct t3_slot *slot = qp->batch.slot;
	struct t3_request *request = begin(qp, is_write ? IBV_WC_RDMA_WRITE : IBV_WC_SEND,
					   c3iw_transfer_flags(flags));

	if (unlikely(!request))
		return;
	/* A request that is given no data is an empty one. */
	if (is_write)
		request->stag = t3_build_write(slot, c3iw_wr_flags(flags), rkey, address) +
				t3_payload_inline(&slot->write.payload, 0);
	else
		request->stag = t3_build_send(slot, c3iw_wr_flags(flags), opcode != IBV_WR_SEND,
					      rkey) + t3_payload_inline(&slot->send.payload, 0);
}

/* The usual flags are translated when this is compiled. */
static __always_inline void begin_transfer(struct c3iw_qp *qp, enum ibv_wr_opcode opcode, u32 rkey,
					   u64 address)
{
	unsigned int flags = send_flags(qp);

	if (likely(flags == IBV_SEND_SIGNALED))
		begin_transfer_as(qp, opcode, rkey, address, IBV_SEND_SIGNALED);
	else if (likely(!flags))
		begin_transfer_as(qp, opcode, rkey, address, 0);
	else
		begin_transfer_as(qp, opcode, rkey, address, flags);
}

static void wr_send(struct ibv_qp_ex *ibqp)
{
	begin_transfer(from_extended(ibqp), IBV_WR_SEND, 0, 0);
}

static void wr_send_inv(struct ibv_qp_ex *ibqp, uint32_t rkey)
{
	begin_transfer(from_extended(ibqp), IBV_WR_SEND_WITH_INV, rkey, 0);
}

static void wr_rdma_write(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t address)
{
	begin_transfer(from_extended(ibqp), IBV_WR_RDMA_WRITE, rkey, address);
}

static void wr_rdma_read(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t address)
{
	struct c3iw_qp *qp = from_extended(ibqp);
	struct t3_request *request;

	if (unlikely(!c3iw_may_read(qp))) {
		fail(qp, EINVAL, "the connection has an initiator depth of 0");
		return;
	}
	request = begin(qp, IBV_WC_RDMA_READ, c3iw_read_flags(send_flags(qp)));
	if (likely(request))
		request->stag = t3_build_read(qp->batch.open, rkey, address, NULL, false);
}

static inline struct t3_payload *payload_of(struct t3_slot *slot, const struct t3_request *request)
{
	return request->opcode == IBV_WC_SEND ? &slot->send.payload : &slot->write.payload;
}

static __always_inline void set_sges(struct c3iw_qp *qp, const struct t3_host_sge *sge,
				     size_t count)
{
	struct t3_request *request = qp->batch.request;
	struct t3_slot *slot = qp->batch.open;
	bool is_read = slot && (request->flags & T3_REQ_READ);
	int flits = 0;

	if (unlikely(!slot || count > (is_read ? 1 : T3_MAX_SGE))) {
		fail(qp, EINVAL, "too many segments");
		return;
	}
	qp->batch.open = NULL;
	if (!is_read) {
		flits = t3_put_payload(payload_of(slot, request), sge, count, false,
				       &request->length);
	} else if (count) {
		t3_build_read(slot, be32_to_cpu(slot->read.remote_stag),
			      be64_to_cpu(slot->read.remote_offset), sge, false);
		request->length = sge->length;
	}
	if (unlikely(flits < 0))
		fail(qp, EINVAL, "the message is too long");
	else
		request->stag += flits;
}

static void wr_set_sge(struct ibv_qp_ex *ibqp, uint32_t lkey, uint64_t address, uint32_t length)
{
	struct t3_host_sge sge = { .addr = address, .length = length, .lkey = lkey };

	set_sges(from_extended(ibqp), &sge, 1);
}

static void wr_set_sge_list(struct ibv_qp_ex *ibqp, size_t count, const struct ibv_sge *list)
{
	set_sges(from_extended(ibqp), c3iw_sges(list), count);
}

static __always_inline void set_inline(struct c3iw_qp *qp, const struct ibv_data_buf *list,
				       size_t count)
{
	struct t3_request *request = qp->batch.request;
	struct t3_slot *slot = qp->batch.open;
	struct t3_payload *payload;
	size_t i;

	if (unlikely(!slot || (request->flags & T3_REQ_READ))) {
		fail(qp, EINVAL, "no request that could take inline data");
		return;
	}
	qp->batch.open = NULL;
	payload = payload_of(slot, request);
	for (i = 0; i < count; i++) {
		if (!t3_put_inline(payload, &request->length, list[i].addr, list[i].length)) {
			fail(qp, EINVAL, "the message is too long");
			return;
		}
	}
	request->stag += t3_payload_inline(payload, request->length);
}

static void wr_set_inline_data(struct ibv_qp_ex *ibqp, void *address, size_t length)
{
	struct ibv_data_buf data = { .addr = address, .length = length };

	set_inline(from_extended(ibqp), &data, 1);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ibqp, size_t count,
				    const struct ibv_data_buf *list)
{
	set_inline(from_extended(ibqp), list, count);
}

static void wr_start(struct ibv_qp_ex *ibqp)
{
	struct c3iw_qp *qp = from_extended(ibqp);
	bool may_send;

	c3iw_lock(&qp->lock);
	may_send = c3iw_begin_posting(qp);
	qp->batch = (struct c3iw_batch){ .head = qp->wq.sq.head, .slot = qp->wq.next };
	if (unlikely(!may_send))
		fail(qp, EINVAL, "it is not connected");
}

static void wr_abort(struct ibv_qp_ex *ibqp)
{
	c3iw_unlock(&from_extended(ibqp)->lock);
}

static int wr_complete(struct ibv_qp_ex *ibqp)
{
	struct c3iw_qp *qp = from_extended(ibqp);
	struct t3_queue *sq = &qp->wq.sq;
	u32 head = sq->head;

	if (unlikely(qp->batch.error)) {
		int error = qp->batch.error;

		wr_abort(ibqp);
		return error;
	}
	t3_queue_advance(sq, qp->batch.head);
	for (; head != qp->batch.head; head++)
		t3_wq_publish(&qp->wq, qp->wq.next, t3_queue_at(sq, head)->stag);
	return c3iw_end_posting(qp, sq);
}

void c3iw_set_post_ops(struct ibv_qp_ex *qp)
{
	qp->wr_start = wr_start;
	qp->wr_complete = wr_complete;
	qp->wr_abort = wr_abort;
	qp->wr_send = wr_send;
	qp->wr_send_inv = wr_send_inv;
	qp->wr_rdma_write = wr_rdma_write;
	qp->wr_rdma_read = wr_rdma_read;
	qp->wr_set_sge = wr_set_sge;
	qp->wr_set_sge_list = wr_set_sge_list;
	qp->wr_set_inline_data = wr_set_inline_data;
	qp->wr_set_inline_data_list = wr_set_inline_data_list;
}
