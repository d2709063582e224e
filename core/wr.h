/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Building work requests. Each builder fills all of a slot but its cookie,
 * length and generations, and returns the flits used. @flags are T3_WR_* bits.
 */
#ifndef T3_CORE_WR_H
#define T3_CORE_WR_H

#include "core/port.h"
#include "include/t3_wr.h"

#define T3_FLITS(bytes)		(((bytes) + T3_FLIT_BYTES - 1) / T3_FLIT_BYTES)
#define T3_SGE_FLITS		T3_FLITS(sizeof(struct t3_sge))
#define T3_MAX_LENGTH		0xffffffffU

/* The layout of both struct ib_sge and struct ibv_sge. */
struct t3_host_sge {
	u64 addr;
	u32 length;
	u32 lkey;
} __attribute__((__may_alias__));

/* A region as the card sees it, in a fast-register request or a TPT entry. */
struct t3_mapping {
	u64 start;
	u32 length;
	u32 stag;
	u32 num_pages;
	u8 page_shift;
	u8 access;		/* T3_ACCESS_* */
};

static inline __be32 t3_wr_control(u32 opcode, u32 flags)
{
	return cpu_to_be32(FIELD_PREP(T3_WR_OPCODE, opcode) | T3_WR_SOP | T3_WR_EOP | flags);
}

static inline void t3_put_sge(struct t3_sge *to, u32 stag, u32 length, u64 offset)
{
	to->stag = cpu_to_be32(stag);
	to->length = cpu_to_be32(length);
	to->offset = cpu_to_be64(offset);
}

/* Returns the total, which may not fit a message. @count is 0 to T3_MAX_SGE. */
static inline u64 t3_put_sges(struct t3_sge *to, const struct t3_host_sge *from, u32 count)
{
	u64 total = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		total += from[i].length;
		t3_put_sge(&to[i], from[i].lkey, from[i].length, from[i].addr);
	}
	return total;
}

/* The payload builders return the flits that follow the fixed part. */
static inline u32 t3_payload_gather(struct t3_payload *payload, u32 length, u32 count)
{
	payload->length = cpu_to_be32(length);
	payload->num_sge = cpu_to_be32(count);
	return count * T3_SGE_FLITS;
}

static inline u32 t3_payload_inline(struct t3_payload *payload, u32 length)
{
	t3_payload_gather(payload, length, 0);
	return T3_FLITS(length);
}

/* Appends to the *@length bytes of inline data, if there is room. */
static inline bool t3_put_inline(struct t3_payload *payload, u32 *length, const void *data,
				 size_t size)
{
	if (unlikely(size > T3_MAX_INLINE - *length))
		return false;
	if (likely(size))
		memcpy(payload->data + *length, data, size);
	*length += size;
	return true;
}

/* Fills @payload from a verbs list. Returns flits, or -EINVAL. */
static __always_inline int t3_put_payload(struct t3_payload *payload,
					  const struct t3_host_sge *sge, u32 count,
					  bool is_inline, u32 *length)
{
	u64 total;
	u32 i;

	if (is_inline) {
		u32 filled = 0;

		for (i = 0; i < count; i++)
			if (!t3_put_inline(payload, &filled,
					   (const void *)(unsigned long)sge[i].addr,
					   sge[i].length))
				return -EINVAL;
		*length = filled;
		return (int)t3_payload_inline(payload, filled);
	}
	total = t3_put_sges(payload->sge, sge, count);
	if (unlikely(total > T3_MAX_LENGTH))
		return -EINVAL;
	*length = total;
	/* An empty message names no memory, so its keys must not be checked. */
	return (int)t3_payload_gather(payload, total, total ? count : 0);
}

/* This and t3_build_write() leave the payload, and its flits, to the caller. */
static inline u32 t3_build_send(struct t3_slot *slot, u32 flags, bool invalidate, u32 stag)
{
	u32 op = (flags & T3_WR_SOLICITED ? T3_OP_SEND_SE : T3_OP_SEND) + invalidate;

	slot->header.control = t3_wr_control(T3_WR_SEND, flags);
	slot->send.op = cpu_to_be32(FIELD_PREP(T3_BODY_OP, op));
	slot->send.invalidate_stag = cpu_to_be32(invalidate ? stag : 0);
	return T3_FLITS(offsetof(struct t3_send_wr, payload.sge));
}

/*
 * The card refuses STag 0 even in an empty read or write, and a
 * response for T3_STAG_RTR would be dropped. Index 0 is never a region.
 */
#define T3_STAG_EMPTY_READ	2

static inline u32 t3_build_write(struct t3_slot *slot, u32 flags, u32 stag, u64 offset)
{
	slot->header.control = t3_wr_control(T3_WR_WRITE, flags & ~T3_WR_SOLICITED);
	slot->write.op = cpu_to_be32(FIELD_PREP(T3_BODY_OP, T3_OP_WRITE));
	slot->write.remote_stag = cpu_to_be32(stag ? stag : T3_STAG_EMPTY_READ);
	slot->write.remote_offset = cpu_to_be64(offset);
	return T3_FLITS(offsetof(struct t3_write_wr, payload.sge));
}

/* @sink is NULL for an empty read. */
static inline u32 t3_build_read(struct t3_slot *slot, u32 stag, u64 offset,
				const struct t3_host_sge *sink, bool invalidate)
{
	struct t3_read_wr *read = &slot->read;

	read->header.control = t3_wr_control(T3_WR_READ, 0);
	read->op = cpu_to_be32(FIELD_PREP(T3_BODY_OP, T3_OP_READ) |
			       (invalidate ? T3_BODY_READ_INV : 0));
	read->remote_stag = cpu_to_be32(stag || (sink && sink->length) ? stag : T3_STAG_EMPTY_READ);
	read->remote_offset = cpu_to_be64(offset);
	if (sink && (sink->length || invalidate))
		t3_put_sge(&read->sink, sink->lkey == T3_STAG_RTR ? 0 : sink->lkey, sink->length,
			   sink->addr);
	else
		t3_put_sge(&read->sink, T3_STAG_EMPTY_READ, 0, 0);
	return T3_FLITS(sizeof(*read));
}

/* The form for user QPs, whose STags the firmware looks up. */
static inline u32 t3_build_recv(struct t3_slot *slot, const struct t3_host_sge *sge, u32 count)
{
	struct t3_recv_wr *recv = &slot->recv;

	recv->header.control = t3_wr_control(T3_WR_RECEIVE, T3_WR_COMPLETION);
	recv->num_sge = cpu_to_be32(count);
	memset(recv->sge, 0, sizeof(recv->sge));
	t3_put_sges(recv->sge, sge, count);
	return T3_FLITS(sizeof(*recv));
}

/* The rest is for kernel QPs, and in core/wr.c. */

/* Each segment of a receive by bus address needs two PBL entries of scratch. */
#define T3_RECV_SCRATCH_ENTRIES	(2 * T3_MAX_SGE)

/* Returns flits, or -EINVAL. */
int t3_build_recv_stag0(struct t3_slot *slot, const struct t3_host_sge *sge, u32 count,
			u32 scratch_index);
/* Turns one segment of a built receive into the form that names the PBL. */
int t3_translate_recv(struct t3_slot *slot, u32 segment, const struct t3_mapping *mapping,
		      u32 pbl_index);
/* @mapping has at most T3_FAST_REG_PAGES. */
u32 t3_build_fast_reg(struct t3_slot *slot, u32 flags, const struct t3_mapping *mapping,
		      const __be64 *pages);
u32 t3_build_local_inv(struct t3_slot *slot, u32 flags, u32 stag);

#endif
