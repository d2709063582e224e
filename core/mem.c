// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/mem.h"

void t3_build_tpt_invalid(struct t3_tpt_entry *entry, const struct t3_stag_home *home, u32 stag)
{
	memset(entry, 0, sizeof(*entry));
	entry->identity = cpu_to_be32(T3_TPT_ALLOCATED |
				      FIELD_PREP(T3_TPT_KEY, FIELD_GET(T3_STAG_KEY, stag)) |
				      FIELD_PREP(T3_TPT_PDID, home->pdid));
	entry->shape = cpu_to_be32(T3_TPT_BY_ADDRESS);
	entry->pbl_index = cpu_to_be32(home->pbl_index);
	entry->pbl_quads = cpu_to_be32(home->pbl_entries / 4);
}

void t3_build_tpt(struct t3_tpt_entry *entry, const struct t3_stag_home *home,
		  const struct t3_mapping *mapping)
{
	t3_build_tpt_invalid(entry, home, mapping->stag);
	entry->identity |= cpu_to_be32(T3_TPT_VALID);
	entry->shape |= cpu_to_be32(FIELD_PREP(T3_TPT_ACCESS, mapping->access) |
				    FIELD_PREP(T3_TPT_PAGE_CODE,
					       mapping->page_shift - T3_PAGE_SHIFT));
	entry->length = cpu_to_be32(mapping->length);
	entry->start = cpu_to_be64(mapping->start);
}

static u64 page_base(u64 address, u32 shift)
{
	return address >> shift << shift;
}

/*
 * A page size fits if region and bus addresses agree below it, and the list
 * jumps only at its boundaries.
 */
void t3_widen_pages(struct t3_mapping *mapping, const __be64 *pages)
{
	u64 first = page_base(mapping->start, mapping->page_shift);
	u64 misfit = BIT(T3_MAX_PAGE_SHIFT) | (first ^ be64_to_cpu(pages[0]));
	u64 size = BIT(mapping->page_shift);
	u64 span = (mapping->num_pages - 1) * size;
	u32 i;

	for (i = 1; i < mapping->num_pages; i++)
		if (be64_to_cpu(pages[i]) != be64_to_cpu(pages[i - 1]) + size)
			misfit |= (first + i * size) | be64_to_cpu(pages[i]);
	while (!(misfit & (2 * BIT(mapping->page_shift) - 1)))
		mapping->page_shift++;
	span += first - page_base(first, mapping->page_shift);
	mapping->num_pages = (span >> mapping->page_shift) + 1;
}

void t3_copy_wide_pages(__be64 *to, const struct t3_mapping *wide, const __be64 *pages,
			u32 page_shift)
{
	u32 lead = (wide->start - page_base(wide->start, wide->page_shift)) >> page_shift;
	u32 step = BIT(wide->page_shift - page_shift);
	u32 i;

	to[0] = cpu_to_be64(page_base(be64_to_cpu(pages[0]), wide->page_shift));
	for (i = 1; i < wide->num_pages; i++)
		to[i] = pages[i * step - lead];
}

u32 t3_build_mem_write(struct t3_slot *slot, u32 flags, u32 address, const void *data,
		       u32 length)
{
	struct t3_mem_write_wr *wr = &slot->mem_write;
	u32 units = (length + T3_MEM_UNIT - 1) / T3_MEM_UNIT;
	u32 padded = units * T3_MEM_UNIT;

	wr->header.control = t3_wr_control(T3_WR_BYPASS, flags);
	wr->command = cpu_to_be32(FIELD_PREP(T3_ULP_COMMAND, T3_ULP_MEM_WRITE) |
				  FIELD_PREP(T3_ULP_ADDRESS, address / T3_MEM_UNIT));
	wr->size = cpu_to_be32(FIELD_PREP(T3_ULP_UNITS, units) |
			       FIELD_PREP(T3_ULP_FLITS, 1 + T3_FLITS(padded)));
	memcpy(wr->data, data, length);
	memset(wr->data + length, 0, padded - length);
	return T3_FLITS(offsetof(struct t3_mem_write_wr, data) + padded);
}

/* cxgb3 adds the rest of the header. */
static void build_modify_qp(struct t3_modify_qp_wr *wr, u32 flags, u64 command)
{
	memset(wr, 0, sizeof(*wr));
	wr->header.control = cpu_to_be32(FIELD_PREP(T3_WR_OPCODE, T3_WR_MODIFY_QP) | flags);
	wr->action = cpu_to_be32(T3_MODIFY_WRITE_CONTEXT);
	wr->command = cpu_to_be64(command);
}

void t3_build_ctrl_qp_start(struct t3_modify_qp_wr *wr, u64 ring_address)
{
	build_modify_qp(wr, 0, T3_MODIFY_START);
	wr->context3 = cpu_to_be32(T3_EC_VALID | FIELD_PREP(T3_EC_TOKEN, T3_CTRL_QP_TOKEN) |
				   T3_EC_GENERATION |
				   FIELD_PREP(T3_EC_BASE_63_60, ring_address >> 60));
	wr->base_59_28 = cpu_to_be32((u32)(ring_address >> 28));
	wr->context1 = cpu_to_be32(FIELD_PREP(T3_EC_BASE_27_12, (u16)(ring_address >> 12)) |
				   FIELD_PREP(T3_EC_SLOTS, T3_CTRL_QP_SLOTS));
	wr->credits = cpu_to_be32(T3_CTRL_QP_CREDITS);
}

void t3_build_ctrl_qp_stop(struct t3_modify_qp_wr *wr)
{
	build_modify_qp(wr, T3_WR_COMPLETION | T3_WR_NOTIFY, T3_MODIFY_STOP);
}
