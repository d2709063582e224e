// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A case's memory, its test patterns, and regions made from its pages. */
#include <linux/gfp.h>

#include "t3kverbs.h"

#define MEMORY_SIZE	(2 * T3K_AREA)

bool t3k_alloc_memory(struct t3k *t)
{
	u8 *memory = alloc_pages_exact(MEMORY_SIZE, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN |
				       __GFP_RETRY_MAYFAIL);

	if (!t3k_check(t, memory, "no contiguous memory"))
		return false;
	t->dma = ib_dma_map_single(t->device, memory, MEMORY_SIZE, DMA_BIDIRECTIONAL);
	if (t3k_check(t, !ib_dma_mapping_error(t->device, t->dma), "cannot map memory"))
		t->memory = memory;
	else
		free_pages_exact(memory, MEMORY_SIZE);
	return !t->failed;
}

void t3k_free_memory(struct t3k *t)
{
	while (t->region_count)
		t3k_call(t, ib_dereg_mr(t->regions[--t->region_count].mr), "ib_dereg_mr");
	if (!t->memory)
		return;
	ib_dma_unmap_single(t->device, t->dma, MEMORY_SIZE, DMA_BIDIRECTIONAL);
	free_pages_exact(t->memory, MEMORY_SIZE);
}

/* Where in the memory a byte lies. */
static u32 place_of(const struct t3k_layout *layout, u32 offset)
{
	u32 page;

	if (!layout)
		return offset;
	offset += layout->head;
	page = (layout->first + offset / T3K_PAGE * layout->stride) % T3K_PAGES;
	return T3K_AREA + page * T3K_PAGE + offset % T3K_PAGE;
}

/* Never 0. Byte i of seed s is byte 0 of seed s + i, so that parts can be checked. */
static u8 pattern(u32 position)
{
	return (position * 0x9e3779b1) >> 24 | 1;
}

static u32 rest_of_page(u32 place, u32 length)
{
	return min_t(u32, length, T3K_PAGE - place % T3K_PAGE);
}

void t3k_fill(struct t3k *t, const struct t3k_layout *layout, u32 offset, u32 length, u32 seed)
{
	u32 done, place, size, i;

	for (done = 0; done < length && !t->failed; done += size) {
		place = place_of(layout, offset + done);
		size = rest_of_page(place, length - done);
		for (i = 0; i < size; i++)
			t->memory[place + i] = pattern(seed + done + i);
		ib_dma_sync_single_for_device(t->device, t->dma + place, size, DMA_BIDIRECTIONAL);
	}
}

void t3k_verify(struct t3k *t, const struct t3k_layout *layout, u32 offset, u32 length, u32 seed)
{
	u32 done, place, size, i;

	for (done = 0; done < length && !t->failed; done += size) {
		place = place_of(layout, offset + done);
		size = rest_of_page(place, length - done);
		ib_dma_sync_single_for_cpu(t->device, t->dma + place, size, DMA_BIDIRECTIONAL);
		for (i = 0; i < size && t->memory[place + i] == pattern(seed + done + i); i++)
			;
		t3k_check(t, i == size, "byte %u of %u at offset %u is wrong (%u pages, seed %u)",
			  done + i, length, offset, layout ? layout->pages : 0, seed);
	}
}

u32 t3k_length(const struct t3k_layout *layout)
{
	return layout->pages * T3K_PAGE - layout->head - layout->tail;
}

/* No two pages are neighbours, and neither end is aligned. */
struct t3k_layout t3k_scattered(u32 pages, u32 first)
{
	return (struct t3k_layout){
		.pages = pages, .first = first, .stride = 37, .head = 100 + pages, .tail = 7,
	};
}

/* Null after a failure. */
struct t3k_region *t3k_new_region(struct t3k *t, struct ib_pd *pd, u32 max_pages)
{
	struct ib_mr *mr;

	if (!t3k_check(t, t->region_count < T3K_REGIONS, "too many regions"))
		return NULL;
	mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, max_pages);
	if (!t3k_made(t, mr, "ib_alloc_mr"))
		return NULL;
	t->regions[t->region_count].mr = mr;
	return &t->regions[t->region_count++];
}

/* Also steps the key. Gives the result of ib_map_mr_sg(). */
int t3k_try_map(struct t3k *t, struct t3k_region *region, struct t3k_layout layout)
{
	u32 left = t3k_length(&layout), offset = 0, place, i;

	sg_init_table(t->list, layout.pages);
	for (i = 0; i < layout.pages; i++) {
		place = place_of(&layout, offset);
		sg_set_buf(&t->list[i], t->memory + place, rest_of_page(place, left - offset));
		sg_dma_address(&t->list[i]) = t->dma + place;
		sg_dma_len(&t->list[i]) = t->list[i].length;
		offset += t->list[i].length;
	}
	region->layout = layout;
	ib_update_fast_reg_key(region->mr, ib_inc_rkey(region->mr->rkey));
	return ib_map_mr_sg(region->mr, t->list, layout.pages, NULL, T3K_PAGE);
}

void t3k_map(struct t3k *t, struct t3k_region *region, struct t3k_layout layout)
{
	if (!t->failed)
		t3k_check(t, t3k_try_map(t, region, layout) == layout.pages,
			  "cannot map %u pages", layout.pages);
}

struct ib_sge t3k_plain(struct t3k *t, u32 offset, u32 length)
{
	return (struct ib_sge){ t->dma + offset, length, t->pd->local_dma_lkey };
}

struct ib_sge t3k_part(const struct t3k_region *region, u32 offset, u32 length)
{
	return (struct ib_sge){ region->mr->iova + offset, length, region->mr->lkey };
}

struct t3k_remote t3k_remote_of(const struct t3k_region *region, u32 offset)
{
	return (struct t3k_remote){ region->mr->iova + offset, region->mr->rkey };
}
