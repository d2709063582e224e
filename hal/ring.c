// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/dma-map-ops.h>
#include <linux/dma-mapping.h>
#include <linux/pci.h>
#include <linux/scatterlist.h>

#include "hal/ctl.h"
#include "hal/ring.h"

#define RING_ATTRS		(DMA_ATTR_FORCE_CONTIGUOUS | DMA_ATTR_NO_WARN)
#define CQ_OP_ARM_NEXT		2
#define CQ_OP_ARM_SOLICITED	6

int t3_ring_alloc(struct t3_adapter *adapter, struct t3_ring *ring, size_t size)
{
	ring->size = PAGE_ALIGN(size);
	ring->cpu = dma_alloc_attrs(&adapter->pdev->dev, ring->size, &ring->dma,
				    GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN, RING_ATTRS);
	return ring->cpu ? 0 : -ENOMEM;
}

void t3_ring_free(struct t3_adapter *adapter, struct t3_ring *ring)
{
	/* Better lost than overwritten, should a hung card wake up. */
	if (!READ_ONCE(adapter->hung))
		dma_free_attrs(&adapter->pdev->dev, ring->size, ring->cpu, ring->dma, RING_ATTRS);
}

int t3_ring_pfn(struct t3_adapter *adapter, const struct t3_ring *ring, unsigned long *pfn)
{
	struct sg_table table;
	int ret;

	ret = dma_get_sgtable_attrs(&adapter->pdev->dev, &table, ring->cpu, ring->dma, ring->size,
				    RING_ATTRS);
	if (ret)
		return ret;
	*pfn = page_to_pfn(sg_page(table.sgl));
	ret = table.orig_nents == 1 ? 0 : -ENOMEM;
	sg_free_table(&table);
	return ret;
}

pgprot_t t3_ring_pgprot(struct t3_adapter *adapter, pgprot_t prot)
{
	return dev_is_dma_coherent(&adapter->pdev->dev) ? prot : pgprot_dmacoherent(prot);
}

int t3_cq_enable(struct t3_adapter *adapter, u32 cqid, const struct t3_ring *ring, u32 entries)
{
	struct rdma_cq_setup setup = {
		.id = cqid,
		.base_addr = ring->dma,
		.size = entries,
		.credits = U16_MAX,
		.credit_thres = 1,
	};

	return t3_ctl(adapter, RDMA_CQ_SETUP, &setup);
}

/* Overflow mode with no credits turns each CQE into a notification. */
int t3_cq_enable_control(struct t3_adapter *adapter)
{
	struct rdma_cq_setup setup = { .id = T3_CTRL_CQID, .size = 1, .ovfl_mode = 1 };

	return t3_ctl(adapter, RDMA_CQ_SETUP, &setup);
}

int t3_cq_disable(struct t3_adapter *adapter, u32 cqid)
{
	struct rdma_cq_setup setup = { .id = cqid };

	return t3_ctl(adapter, RDMA_CQ_SETUP, &setup);
}

int t3_cq_arm(struct t3_adapter *adapter, u32 cqid, bool solicited_only)
{
	struct rdma_cq_op op = {
		.id = cqid,
		.op = solicited_only ? CQ_OP_ARM_SOLICITED : CQ_OP_ARM_NEXT,
	};

	return t3_ctl(adapter, RDMA_CQ_OP, &op);
}
