/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Lets the provider, as it was built, run with no device. The commands that
 * would reach the kernel are answered here, and its mappings are a memfd.
 */
#ifndef T3BENCH_FAKE_KERNEL_H
#define T3BENCH_FAKE_KERNEL_H

#include <infiniband/verbs.h>

#include "core/cq.h"

/* Returns NULL, having said why on standard error. */
struct ibv_context *fake_open(const char *provider_path);

/* The card's view of the ring of the CQ that was created last. */
struct t3_cqe *fake_last_cq_ring(u32 *entries);

#endif
