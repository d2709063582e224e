// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A receive on the card names page list entries, not an STag, so it outlives
 * its region; and only the process knows which receives there are. While a PD
 * has connections, a writable region's list is therefore not freed but pointed
 * at the device's sink and retired. A late message then lands in the sink or,
 * once the list has been reused, in writable pages of the same PD.
 *
 * Once a PD has retired lists, its new ones come in powers of two, so that ever
 * longer regions do not leave a list of every length behind.
 *
 * A list of large pages is not reused, since a stale offset could reach past
 * its new pages. A PD that has retired many gets small pages instead.
 */
#include <linux/genalloc.h>

#include "core/mem.h"
#include "cxgb3/context.h"
#include "cxgb3/pd.h"

#define PBL_GRAIN		256
#define MAX_RETIRED_LARGE	64

int c3iw_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct c3iw_pd *pd = to_c3iw_pd(ibpd);
	int id, ret;

	ret = c3iw_check_request(udata, 0);
	if (ret)
		return ret;
	id = ida_alloc_range(&to_c3iw_dev(ibpd->device)->pdids, 1, C3IW_MAX_IDS, GFP_KERNEL);
	if (id < 0)
		return -ENOMEM;
	pd->pdid = id;
	atomic_inc(&to_c3iw_dev(ibpd->device)->num_pds);
	spin_lock_init(&pd->lock);
	INIT_LIST_HEAD(&pd->retired);
	return 0;
}

int c3iw_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	ida_free(&to_c3iw_dev(ibpd->device)->pdids, to_c3iw_pd(ibpd)->pdid);
	atomic_dec(&to_c3iw_dev(ibpd->device)->num_pds);
	return 0;
}

static u32 pbl_size(u32 entries)
{
	return round_up(entries * sizeof(__be64), PBL_GRAIN);
}

struct c3iw_pbl *c3iw_pbl_alloc(struct c3iw_dev *dev, u32 entries)
{
	struct c3iw_pbl *pbl = kzalloc(sizeof(*pbl), GFP_KERNEL);

	if (!pbl)
		return NULL;
	pbl->size = pbl_size(entries);
	pbl->address = gen_pool_alloc(dev->pbl_pool, pbl->size);
	if (!pbl->address) {
		kfree(pbl);
		return NULL;
	}
	return pbl;
}

void c3iw_pbl_free(struct c3iw_dev *dev, struct c3iw_pbl *pbl)
{
	if (!pbl)
		return;
	gen_pool_free(dev->pbl_pool, pbl->address, pbl->size);
	kfree(pbl);
}

unsigned long c3iw_writable_page_sizes(struct c3iw_pd *pd)
{
	if (READ_ONCE(pd->retired_large) >= MAX_RETIRED_LARGE)
		return PAGE_SIZE;
	return GENMASK(ilog2(to_c3iw_dev(pd->ibpd.device)->sink.size), PAGE_SHIFT);
}

static struct c3iw_pbl *take_retired(struct c3iw_pd *pd, u32 size)
{
	struct c3iw_pbl *pbl, *found = NULL;

	spin_lock_irq(&pd->lock);
	list_for_each_entry(pbl, &pd->retired, link) {
		if (!pbl->large && pbl->size >= size && pbl->size / 2 <= size) {
			list_del(&pbl->link);
			found = pbl;
			break;
		}
	}
	spin_unlock_irq(&pd->lock);
	return found;
}

struct c3iw_pbl *c3iw_pbl_alloc_writable(struct c3iw_pd *pd, u32 entries, bool large)
{
	struct c3iw_pbl *pbl = large ? NULL : take_retired(pd, pbl_size(entries));
	struct c3iw_dev *dev = to_c3iw_dev(pd->ibpd.device);

	if (!pbl && !large && !list_empty(&pd->retired))
		pbl = c3iw_pbl_alloc(dev, roundup_pow_of_two(entries));
	if (!pbl)
		pbl = c3iw_pbl_alloc(dev, entries);
	if (pbl)
		pbl->large = large;
	return pbl;
}

static void point_at_sink(struct c3iw_dev *dev, const struct c3iw_pbl *pbl)
{
	__be64 sinks[T3_MEM_WRITE_MAX / sizeof(__be64)];
	struct t3_mem_range range = {
		.address = pbl->address,
		.length = pbl->size,
		.data = sinks,
		.repeat = true,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sinks); i++)
		sinks[i] = cpu_to_be64(dev->sink.dma);
	/* This fails only on a dead card. */
	t3_ctrl_qp_write(&dev->ctrl, &range, NULL);
}

void c3iw_pbl_retire(struct c3iw_pd *pd, struct c3iw_pbl *pbl)
{
	struct c3iw_dev *dev = to_c3iw_dev(pd->ibpd.device);

	/* A QP that starts from here on finds no STag to look up. */
	if (READ_ONCE(pd->live_qps)) {
		point_at_sink(dev, pbl);
		spin_lock_irq(&pd->lock);
		if (pd->live_qps) {
			list_add(&pbl->link, &pd->retired);
			WRITE_ONCE(pd->retired_large, pd->retired_large + pbl->large);
			pbl = NULL;
		}
		spin_unlock_irq(&pd->lock);
	}
	c3iw_pbl_free(dev, pbl);
}

void c3iw_pd_qp_started(struct c3iw_pd *pd)
{
	unsigned long flags;

	spin_lock_irqsave(&pd->lock, flags);
	WRITE_ONCE(pd->live_qps, pd->live_qps + 1);
	spin_unlock_irqrestore(&pd->lock, flags);
}

void c3iw_pd_qp_finished(struct c3iw_pd *pd)
{
	struct c3iw_pbl *pbl, *next;
	unsigned long flags;
	LIST_HEAD(unnamed);

	spin_lock_irqsave(&pd->lock, flags);
	WRITE_ONCE(pd->live_qps, pd->live_qps - 1);
	if (!pd->live_qps) {
		list_splice_init(&pd->retired, &unnamed);
		WRITE_ONCE(pd->retired_large, 0);
	}
	spin_unlock_irqrestore(&pd->lock, flags);

	list_for_each_entry_safe(pbl, next, &unnamed, link)
		c3iw_pbl_free(to_c3iw_dev(pd->ibpd.device), pbl);
}
