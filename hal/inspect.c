// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/mutex.h>
#include <linux/slab.h>

#include "hal/ctl.h"
#include "hal/inspect.h"

/* cxgb3 does not lock the registers through which it reads card memory. */
static DEFINE_MUTEX(back_door_lock);

static u64 join(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

int t3_read_tcp_counters(struct t3_adapter *adapter, u64 counters[T3_NUM_TCP_COUNTERS])
{
	struct tp_mib_stats mib;
	int ret = t3_ctl(adapter, RDMA_GET_MIB, &mib);

	if (ret)
		return ret;
	counters[T3_TCP_ACTIVE_OPENS] = mib.tcp_active_opens;
	counters[T3_TCP_PASSIVE_OPENS] = mib.tcp_passive_opens;
	counters[T3_TCP_ATTEMPT_FAILS] = mib.tcp_attempt_fails;
	counters[T3_TCP_ESTAB_RESETS] = mib.tcp_estab_resets;
	counters[T3_TCP_CURR_ESTAB] = mib.tcp_curr_estab;
	counters[T3_TCP_IN_SEGS] = join(mib.tcp_in_segs_hi, mib.tcp_in_segs_lo);
	counters[T3_TCP_OUT_SEGS] = join(mib.tcp_out_segs_hi, mib.tcp_out_segs_lo);
	counters[T3_TCP_RETRANS_SEGS] = join(mib.tcp_retrans_seg_hi, mib.tcp_retrans_seg_lo);
	counters[T3_TCP_IN_ERRS] = join(mib.tcp_in_errs_hi, mib.tcp_in_errs_lo);
	counters[T3_TCP_OUT_RSTS] = mib.tcp_out_rsts;
	return 0;
}

int t3_read_memory(struct t3_adapter *adapter, u32 address, __be64 *flits, u32 count)
{
	struct ch_mem_range *range;
	int ret;
	u32 i;

	range = kzalloc(struct_size(range, buf, count * sizeof(u64)), GFP_KERNEL);
	if (!range)
		return -ENOMEM;
	range->mem_id = MEM_PMRX;
	range->addr = address;
	range->len = count * sizeof(u64);
	mutex_lock(&back_door_lock);
	ret = t3_ctl(adapter, RDMA_GET_MEM, range);
	mutex_unlock(&back_door_lock);
	for (i = 0; i < count; i++) {
		u64 flit;

		memcpy(&flit, range->buf + i * sizeof(flit), sizeof(flit));
		flits[i] = cpu_to_be64(flit);
	}
	kfree(range);
	return ret;
}
