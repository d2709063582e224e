// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The work requests that only kernel QPs may post. */
#include "core/wr.h"

static u32 clear_translation(struct t3_recv_wr *recv)
{
	memset(recv->page_code, 0, sizeof(recv->page_code));
	memset(recv->pbl_index, 0, sizeof(recv->pbl_index));
	return T3_FLITS(sizeof(*recv));
}

int t3_build_recv_stag0(struct t3_slot *slot, const struct t3_host_sge *sge, u32 count,
			u32 scratch_index)
{
	u32 flits = t3_build_recv(slot, sge, count);
	u32 i;

	clear_translation(&slot->recv);
	for (i = 0; i < count; i++) {
		if (sge[i].lkey || sge[i].length > BIT(T3_MAX_PAGE_SHIFT))
			return -EINVAL;
		slot->recv.page_code[i] = T3_MAX_PAGE_SHIFT - T3_PAGE_SHIFT;
		slot->recv.pbl_index[i] = cpu_to_be32(scratch_index + 2 * i);
	}
	return (int)flits;
}

/* The card does not check this form, so we must. */
int t3_translate_recv(struct t3_slot *slot, u32 segment, const struct t3_mapping *mapping,
		      u32 pbl_index)
{
	struct t3_sge *sge = &slot->recv.sge[segment];
	u64 skipped = be64_to_cpu(sge->offset) - mapping->start;
	u64 in_page = BIT(mapping->page_shift) - 1;
	u64 position = skipped + (mapping->start & in_page);

	if (be32_to_cpu(sge->stag) != mapping->stag ||
	    !(mapping->access & T3_ACCESS_LOCAL_WRITE) || skipped > mapping->length ||
	    be32_to_cpu(sge->length) > mapping->length - skipped)
		return -EINVAL;
	if (!segment)
		clear_translation(&slot->recv);
	sge->offset = cpu_to_be64(position & in_page);
	slot->recv.page_code[segment] = mapping->page_shift - T3_PAGE_SHIFT;
	slot->recv.pbl_index[segment] =
		cpu_to_be32(pbl_index + (u32)(position >> mapping->page_shift));
	return 0;
}

u32 t3_build_fast_reg(struct t3_slot *slot, u32 flags, const struct t3_mapping *mapping,
		      const __be64 *pages)
{
	struct t3_fast_reg_wr *reg = &slot->fast_reg;

	reg->header.control = t3_wr_control(T3_WR_FAST_REG, flags);
	reg->stag = cpu_to_be32(mapping->stag);
	reg->length = cpu_to_be32(mapping->length);
	reg->start = cpu_to_be64(mapping->start);
	reg->shape = cpu_to_be32(FIELD_PREP(T3_FAST_REG_COUNT, mapping->num_pages) |
				 FIELD_PREP(T3_FAST_REG_PAGE_CODE,
					    mapping->page_shift - T3_PAGE_SHIFT) |
				 T3_FAST_REG_BY_ADDRESS |
				 FIELD_PREP(T3_FAST_REG_ACCESS, mapping->access));
	reg->reserved = 0;
	memcpy(reg->page, pages, mapping->num_pages * sizeof(*pages));
	return T3_FLITS(offsetof(struct t3_fast_reg_wr, page)) + mapping->num_pages;
}

u32 t3_build_local_inv(struct t3_slot *slot, u32 flags, u32 stag)
{
	slot->header.control = t3_wr_control(T3_WR_LOCAL_INV, flags);
	slot->local_inv.stag = cpu_to_be32(stag);
	slot->local_inv.reserved = 0;
	return T3_FLITS(sizeof(slot->local_inv));
}
