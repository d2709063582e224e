/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A spinlock that is inlined, and that an object used by one thread goes without. */
#ifndef LIBCXGB3_LOCK_H
#define LIBCXGB3_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct c3iw_lock {
	atomic_int taken;
	bool unneeded;
};

static inline bool c3iw_trylock(struct c3iw_lock *lock)
{
	return __builtin_expect(lock->unneeded, 0) ||
	       !atomic_exchange_explicit(&lock->taken, 1, memory_order_acquire);
}

static __attribute__((noinline, cold, unused)) void c3iw_lock_contended(struct c3iw_lock *lock)
{
	unsigned int spins = 0;

	do {
		/* The holder may have lost its CPU. */
		while (atomic_load_explicit(&lock->taken, memory_order_relaxed))
			if (++spins % 1024 == 0)
				sched_yield();
	} while (!c3iw_trylock(lock));
}

static inline void c3iw_lock(struct c3iw_lock *lock)
{
	if (__builtin_expect(!c3iw_trylock(lock), 0))
		c3iw_lock_contended(lock);
}

static inline void c3iw_unlock(struct c3iw_lock *lock)
{
	atomic_store_explicit(&lock->taken, 0, memory_order_release);
}

#endif
