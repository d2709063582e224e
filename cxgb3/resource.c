// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A device's tables of ids, and its pools of card memory. */
#include <linux/genalloc.h>
#include <linux/random.h>

#include "core/mem.h"
#include "cxgb3/device.h"

#define PBL_GRAIN_SHIFT		8
#define RQT_GRAIN_SHIFT		10
/* No receive queue that crosses such a step is known to have been tried. */
#define RQT_STEP		SZ_2M

static struct gen_pool *create_pool(const struct t3_region *region, int grain_shift, u32 step)
{
	struct gen_pool *pool = gen_pool_create(grain_shift, NUMA_NO_NODE);
	u32 offset;

	for (offset = 0; pool && offset < region->size; offset += step) {
		if (gen_pool_add(pool, region->base + offset, min(step, region->size - offset),
				 NUMA_NO_NODE)) {
			gen_pool_destroy(pool);
			return NULL;
		}
	}
	return pool;
}

static int create_sink(struct c3iw_dev *dev)
{
	if (!t3_ring_alloc(&dev->adapter, &dev->sink, BIT(C3IW_SINK_SHIFT))) {
		if (IS_ALIGNED(dev->sink.dma, dev->sink.size))
			return 0;
		t3_ring_free(&dev->adapter, &dev->sink);
	}
	/* Writable regions will have to do with small pages. */
	return t3_ring_alloc(&dev->adapter, &dev->sink, PAGE_SIZE);
}

int c3iw_resources_create(struct c3iw_dev *dev)
{
	struct t3_adapter *adapter = &dev->adapter;

	ida_init(&dev->pdids);
	ida_init(&dev->qpid_groups);
	c3iw_qpid_pool_init(&dev->kernel_qpids, dev, NULL);
	xa_init_flags(&dev->qps, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->cqs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->mrs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	mutex_init(&dev->qp_mutex);
	dev->max_stag_index = min_t(u32, adapter->tpt.size / sizeof(struct t3_tpt_entry) - 1,
				    C3IW_MAX_IDS);
	dev->next_stag_index = get_random_u32() % (C3IW_MAX_IDS + 1);

	dev->stag_keys = kvzalloc(dev->max_stag_index + 1, GFP_KERNEL);
	if (!dev->stag_keys)
		return -ENOMEM;
	dev->wqs = kvcalloc(T3_MAX_QPIDS, sizeof(*dev->wqs), GFP_KERNEL);
	if (!dev->wqs)
		goto free_keys;
	dev->pbl_pool = create_pool(&adapter->pbl, PBL_GRAIN_SHIFT, adapter->pbl.size);
	if (!dev->pbl_pool)
		goto free_wqs;
	dev->rqt_pool = create_pool(&adapter->rqt, RQT_GRAIN_SHIFT, RQT_STEP);
	if (!dev->rqt_pool)
		goto destroy_pbl_pool;
	if (create_sink(dev))
		goto destroy_rqt_pool;
	return 0;

destroy_rqt_pool:
	gen_pool_destroy(dev->rqt_pool);
destroy_pbl_pool:
	gen_pool_destroy(dev->pbl_pool);
free_wqs:
	kvfree(dev->wqs);
free_keys:
	kvfree(dev->stag_keys);
	return -ENOMEM;
}

/* gen_pool_destroy() stops the machine if anything is still allocated. */
static void destroy_pool(struct c3iw_dev *dev, struct gen_pool *pool)
{
	if (gen_pool_avail(pool) == gen_pool_size(pool))
		gen_pool_destroy(pool);
	else
		pci_warn(dev->adapter.pdev, "a consumer has leaked RDMA objects\n");
}

void c3iw_resources_destroy(struct c3iw_dev *dev)
{
	t3_ring_free(&dev->adapter, &dev->sink);
	destroy_pool(dev, dev->rqt_pool);
	destroy_pool(dev, dev->pbl_pool);
	kvfree(dev->wqs);
	kvfree(dev->stag_keys);
	xa_destroy(&dev->mrs);
	xa_destroy(&dev->cqs);
	xa_destroy(&dev->qps);
	c3iw_qpid_pool_destroy(&dev->kernel_qpids);
	ida_destroy(&dev->qpid_groups);
	ida_destroy(&dev->pdids);
}
