/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * QP numbers. Whoever maps a doorbell page can ring all QPs of that page, so
 * numbers come in groups, and a group has one owner: a context or the kernel.
 */
#ifndef C3IW_QPID_H
#define C3IW_QPID_H

#include <linux/idr.h>
#include <linux/spinlock.h>

struct c3iw_dev;
struct ib_ucontext;

struct c3iw_qpid_pool {
	struct c3iw_dev *dev;
	struct ib_ucontext *context;
	/* Guards @groups, in which full ones come last, and their numbers. */
	spinlock_t lock;
	struct list_head groups;
};

struct c3iw_qpid_group {
	struct c3iw_qpid_pool *pool;
	struct list_head link;
	struct c3iw_buffer *doorbell;	/* NULL for the kernel */
	struct c3iw_buffer *status;
	u32 first;
	u32 used;
	unsigned long taken[];
};

u32 c3iw_max_qps(const struct c3iw_dev *dev);
void c3iw_qpid_pool_init(struct c3iw_qpid_pool *pool, struct c3iw_dev *dev,
			 struct ib_ucontext *context);
void c3iw_qpid_pool_destroy(struct c3iw_qpid_pool *pool);
/* Returns NULL if there is no number or no memory. */
struct c3iw_qpid_group *c3iw_qpid_alloc(struct c3iw_qpid_pool *pool, u32 *qpid);
void c3iw_qpid_free(struct c3iw_qpid_group *group, u32 qpid);

#endif
