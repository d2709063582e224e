// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Polling, in the classic and the extended way. */
#include "provider.h"

static_assert((int)T3_WC_LOC_LEN_ERR == IBV_WC_LOC_LEN_ERR, "");
static_assert((int)T3_WC_LOC_PROT_ERR == IBV_WC_LOC_PROT_ERR, "");
static_assert((int)T3_WC_WR_FLUSH_ERR == IBV_WC_WR_FLUSH_ERR, "");
static_assert((int)T3_WC_MW_BIND_ERR == IBV_WC_MW_BIND_ERR, "");
static_assert((int)T3_WC_LOC_ACCESS_ERR == IBV_WC_LOC_ACCESS_ERR, "");
static_assert((int)T3_WC_FATAL_ERR == IBV_WC_FATAL_ERR, "");
static_assert((int)T3_WC_GENERAL_ERR == IBV_WC_GENERAL_ERR, "");

static inline bool has_news(struct c3iw_cq *cq)
{
	/* Pairs with c3iw_catch_up(). */
	return atomic_load_explicit(&cq->quiet_epoch, memory_order_acquire) !=
	       READ_ONCE(cq->status->epoch);
}

/* With the lock held. Returns the number of completions, or -EOVERFLOW. */
static __always_inline int poll(struct c3iw_cq *cq, int limit, void *out, t3_emit_fn *emit)
{
	u32 count;
	int found;

	if (unlikely(has_news(cq)))
		c3iw_catch_up(cq);
	count = cq->engine.count;
	found = t3_cq_collect(&cq->engine, &count, limit, out, emit);
	if (unlikely(!t3_cq_commit(&cq->engine, count)) && c3iw_handle_overflow(cq))
		return -EOVERFLOW;
	return found;
}

static inline enum ibv_wc_status status_of(const struct t3_completion *completion)
{
	return completion->status ? t3_wc_status(completion->status) : IBV_WC_SUCCESS;
}

static inline unsigned int flags_of(const struct t3_completion *completion)
{
	return completion->request.flags & T3_REQ_INVALIDATED ? IBV_WC_WITH_INV : 0;
}

static __always_inline void fill_wc(void *out, int index, const struct t3_completion *completion)
{
	struct ibv_wc *wc = (struct ibv_wc *)out + index;

	wc->wr_id = completion->request.wr_id;
	wc->status = status_of(completion);
	wc->opcode = completion->request.opcode;
	wc->vendor_err = completion->status;
	wc->byte_len = completion->request.length;
	wc->qp_num = completion->wq->qpid;
	wc->wc_flags = flags_of(completion);
	if (flags_of(completion))
		wc->invalidated_rkey = completion->request.stag;
}

/* Goes on after the @found completions so far, and drops the lock. */
static C3IW_OUT_OF_LINE int finish_poll(struct c3iw_cq *cq, int limit, struct ibv_wc *wc, int found)
{
	int more = poll(cq, limit - found, wc + found, fill_wc);

	c3iw_unlock_cq(cq);
	return more < 0 ? more : found + more;
}

static C3IW_OUT_OF_LINE int poll_slowly(struct c3iw_cq *cq, int limit, struct ibv_wc *wc)
{
	c3iw_lock(&cq->lock);
	return finish_poll(cq, limit, wc, 0);
}

static __always_inline int poll_quickly(struct c3iw_cq *cq, int limit, struct ibv_wc *wc)
{
	int found;

	if (unlikely(!c3iw_trylock(&cq->lock)))
		return poll_slowly(cq, limit, wc);
	found = t3_cq_poll_direct(&cq->engine, limit, wc, fill_wc);
	if (unlikely(!found || cq->engine.overflowed ||
		     (found < limit && !t3_cq_is_idle(&cq->engine))))
		return finish_poll(cq, limit, wc, found);
	c3iw_unlock_cq(cq);
	return found;
}

static C3IW_OUT_OF_LINE int poll_many(struct c3iw_cq *cq, int limit, struct ibv_wc *wc)
{
	return poll_quickly(cq, limit, wc);
}

int c3iw_poll_cq(struct ibv_cq *ibcq, int limit, struct ibv_wc *wc)
{
	struct c3iw_cq *cq = to_c3iw_cq(ibcq);

	if (unlikely(has_news(cq)))
		return poll_slowly(cq, limit, wc);
	if (t3_cq_is_idle(&cq->engine))
		return 0;
	/* A single completion is spared what a loop has to set up. */
	return limit == 1 ? poll_quickly(cq, 1, wc) : poll_many(cq, limit, wc);
}

static inline struct c3iw_cq *from_extended(struct ibv_cq_ex *ibcq)
{
	return container_of(ibcq, struct c3iw_cq, verbs.cq_ex);
}

static __always_inline void make_current(void *out, int index,
					 const struct t3_completion *completion)
{
	struct c3iw_cq *cq = out;

	cq->verbs.cq_ex.wr_id = completion->request.wr_id;
	cq->verbs.cq_ex.status = status_of(completion);
	cq->current = *completion;
}

static C3IW_OUT_OF_LINE int next_slowly(struct c3iw_cq *cq)
{
	int found = poll(cq, 1, cq, make_current);

	return found > 0 ? 0 : found ? -found : ENOENT;
}

static int next_poll(struct ibv_cq_ex *ibcq)
{
	struct c3iw_cq *cq = from_extended(ibcq);

	if (unlikely(has_news(cq) || !t3_cq_poll_direct(&cq->engine, 1, cq, make_current)))
		return next_slowly(cq);
	return unlikely(cq->engine.overflowed) && c3iw_handle_overflow(cq) ? EOVERFLOW : 0;
}

static void end_poll(struct ibv_cq_ex *ibcq)
{
	c3iw_unlock_cq(from_extended(ibcq));
}

static C3IW_OUT_OF_LINE int start_locked(struct ibv_cq_ex *ibcq)
{
	int ret;

	c3iw_lock(&from_extended(ibcq)->lock);
	ret = next_poll(ibcq);
	if (ret)
		end_poll(ibcq);
	return ret;
}

static int start_poll(struct ibv_cq_ex *ibcq, struct ibv_poll_cq_attr *attr)
{
	struct c3iw_cq *cq = from_extended(ibcq);

	if (unlikely(attr->comp_mask))
		return EINVAL;
	return !has_news(cq) && t3_cq_is_idle(&cq->engine) ? ENOENT : start_locked(ibcq);
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ibcq)
{
	return from_extended(ibcq)->current.request.opcode;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *ibcq)
{
	return from_extended(ibcq)->current.status;
}

static uint32_t read_byte_len(struct ibv_cq_ex *ibcq)
{
	return from_extended(ibcq)->current.request.length;
}

/* There is no immediate data; ibv_wc_read_invalidated_rkey() comes here, unswapped. */
static __be32 read_invalidated_rkey(struct ibv_cq_ex *ibcq)
{
	return (__force __be32)from_extended(ibcq)->current.request.stag;
}

static uint32_t read_qp_num(struct ibv_cq_ex *ibcq)
{
	return from_extended(ibcq)->current.wq->qpid;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ibcq)
{
	return flags_of(&from_extended(ibcq)->current);
}

/* For the standard fields that have no meaning on iWARP. */
static uint32_t read_zero32(struct ibv_cq_ex *ibcq)
{
	return 0;
}

static uint8_t read_zero8(struct ibv_cq_ex *ibcq)
{
	return 0;
}

void c3iw_set_poll_ops(struct ibv_cq_ex *cq)
{
	cq->start_poll = start_poll;
	cq->next_poll = next_poll;
	cq->end_poll = end_poll;
	cq->read_opcode = read_opcode;
	cq->read_vendor_err = read_vendor_err;
	cq->read_byte_len = read_byte_len;
	cq->read_imm_data = read_invalidated_rkey;
	cq->read_qp_num = read_qp_num;
	cq->read_wc_flags = read_wc_flags;
	cq->read_src_qp = read_zero32;
	cq->read_slid = read_zero32;
	cq->read_sl = read_zero8;
	cq->read_dlid_path_bits = read_zero8;
}
