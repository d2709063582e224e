/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Rings in host memory: their buffers, their doorbells and CQ contexts. */
#ifndef T3_HAL_RING_H
#define T3_HAL_RING_H

#include <linux/io.h>

#include "hal/adapter.h"

#define T3_CTRL_CQID		0
#define T3_DOORBELL_EGRESS	BIT(31)

struct t3_ring {
	void *cpu;
	dma_addr_t dma;
	size_t size;
};

/* Zeroed, page-aligned and physically contiguous. */
int t3_ring_alloc(struct t3_adapter *adapter, struct t3_ring *ring, size_t size);
void t3_ring_free(struct t3_adapter *adapter, struct t3_ring *ring);
/* What it takes to map the ring into a process. */
int t3_ring_pfn(struct t3_adapter *adapter, const struct t3_ring *ring, unsigned long *pfn);
pgprot_t t3_ring_pgprot(struct t3_adapter *adapter, pgprot_t prot);

static inline void t3_ring_doorbell(struct t3_adapter *adapter, u32 qpid)
{
	if (!t3_adapter_enter(adapter))
		return;
	writel(T3_DOORBELL_EGRESS | qpid, adapter->kernel_doorbell);
	t3_adapter_leave(adapter);
}

/* The doorbell BAR is spread evenly over all 65536 egress contexts. */
static inline u32 t3_qps_per_doorbell_page(const struct t3_adapter *adapter)
{
	return max(SZ_64K / (adapter->user_doorbells_size >> PAGE_SHIFT), 1U);
}

static inline unsigned long t3_doorbell_pfn(const struct t3_adapter *adapter, u32 qpid)
{
	return PHYS_PFN(adapter->user_doorbells +
			(phys_addr_t)qpid * (adapter->user_doorbells_size / SZ_64K));
}

/* These three enable interrupts. */
int t3_cq_enable(struct t3_adapter *adapter, u32 cqid, const struct t3_ring *ring, u32 entries);
int t3_cq_enable_control(struct t3_adapter *adapter);
int t3_cq_disable(struct t3_adapter *adapter, u32 cqid);
/*
 * Returns the index of the first CQE that will notify, or a negative errno.
 * Those before it may still be on their way to memory. Any context.
 */
int t3_cq_arm(struct t3_adapter *adapter, u32 cqid, bool solicited_only);

#endif
