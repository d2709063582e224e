/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reading the card's counters and memory, for diagnosis. Both may sleep. */
#ifndef T3_HAL_INSPECT_H
#define T3_HAL_INSPECT_H

#include "hal/adapter.h"

/* For the whole adapter, named as in the TCP MIB. */
enum t3_tcp_counter {
	T3_TCP_ACTIVE_OPENS,
	T3_TCP_PASSIVE_OPENS,
	T3_TCP_ATTEMPT_FAILS,
	T3_TCP_ESTAB_RESETS,
	T3_TCP_CURR_ESTAB,
	T3_TCP_IN_SEGS,
	T3_TCP_OUT_SEGS,
	T3_TCP_RETRANS_SEGS,
	T3_TCP_IN_ERRS,
	T3_TCP_OUT_RSTS,
	T3_NUM_TCP_COUNTERS
};

int t3_read_tcp_counters(struct t3_adapter *adapter, u64 counters[T3_NUM_TCP_COUNTERS]);
/* Reads from the TPT, PBL or RQT, a few flits at a time. */
int t3_read_memory(struct t3_adapter *adapter, u32 address, __be64 *flits, u32 count);

#endif
