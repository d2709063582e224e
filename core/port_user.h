/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What core/port.h offers outside the kernel. Valid as C and as C++. */
#ifndef T3_CORE_PORT_USER_H
#define T3_CORE_PORT_USER_H

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <linux/types.h>

#define u8 __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64
#define s32 __s32

#define cpu_to_be16 htobe16
#define cpu_to_be32 htobe32
#define cpu_to_be64 htobe64
#define be16_to_cpu be16toh
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh

#ifndef BIT
#define BIT(bit) (1UL << (bit))
#endif
#ifndef GENMASK
#define GENMASK(high, low) ((2UL << (high)) - (1UL << (low)))
#endif
#ifndef FIELD_PREP
#define FIELD_PREP(mask, value) t3_field_prep(mask, value)
#define FIELD_GET(mask, word) t3_field_get(mask, word)
#endif
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif

#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
/* No later access moves before it. */
#define smp_load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
/* No earlier access moves after it. */
#define smp_store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
/* Also keeps a store ahead of a later load. */
#define mb() __atomic_thread_fence(__ATOMIC_SEQ_CST)

static inline u32 t3_field_prep(u32 mask, u32 value)
{
	return (value << __builtin_ctz(mask)) & mask;
}

static inline u32 t3_field_get(u32 mask, u32 word)
{
	return (word & mask) >> __builtin_ctz(mask);
}

#ifdef T3_PROVIDER
#include <util/udma_barrier.h>
#define dma_wmb udma_to_device_barrier
#define dma_rmb udma_from_device_barrier
#else
/* In host tests the card is played by ordinary code. */
#define dma_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
#define dma_rmb() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#endif

#endif
