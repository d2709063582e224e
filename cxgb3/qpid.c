// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cxgb3/device.h"
#include "cxgb3/mapping.h"

/* The lowest egress contexts are cxgb3's own queues. */
#define FIRST_FREE_QPID	16

static u32 group_size(const struct c3iw_dev *dev)
{
	return t3_qps_per_doorbell_page(&dev->adapter);
}

u32 c3iw_max_qps(const struct c3iw_dev *dev)
{
	return T3_MAX_QPIDS - round_up(FIRST_FREE_QPID, group_size(dev));
}

static void destroy_group(struct c3iw_qpid_group *group)
{
	struct c3iw_dev *dev = group->pool->dev;

	c3iw_buffer_release(group->doorbell);
	c3iw_buffer_release(group->status);
	ida_free(&dev->qpid_groups, group->first / group_size(dev));
	atomic_dec(&dev->num_qpid_groups);
	kfree(group);
}

static struct c3iw_qpid_group *create_group(struct c3iw_qpid_pool *pool)
{
	struct c3iw_dev *dev = pool->dev;
	struct c3iw_qpid_group *group;
	u32 size = group_size(dev);
	int id;

	group = kzalloc(struct_size(group, taken, BITS_TO_LONGS(size)), GFP_KERNEL);
	if (!group)
		return NULL;
	id = ida_alloc_range(&dev->qpid_groups, DIV_ROUND_UP(FIRST_FREE_QPID, size),
			     T3_MAX_QPIDS / size - 1, GFP_KERNEL);
	if (id < 0) {
		kfree(group);
		return NULL;
	}
	atomic_inc(&dev->num_qpid_groups);
	group->pool = pool;
	group->first = id * size;

	group->status = c3iw_buffer_create(dev, pool->context, C3IW_BUFFER_STATUS,
					   size * sizeof(struct c3iw_qp_status));
	if (pool->context)
		group->doorbell = c3iw_doorbell_create(dev, pool->context, group->first);
	if (!group->status || (pool->context && !group->doorbell)) {
		destroy_group(group);
		return NULL;
	}
	return group;
}

/* Returns the group that had a number to give. @fresh, if any, joins the pool first. */
static struct c3iw_qpid_group *take_number(struct c3iw_qpid_pool *pool,
					   struct c3iw_qpid_group *fresh, u32 *qpid)
{
	u32 size = group_size(pool->dev);
	struct c3iw_qpid_group *group;

	spin_lock(&pool->lock);
	if (fresh)
		list_add(&fresh->link, &pool->groups);
	group = list_first_entry_or_null(&pool->groups, struct c3iw_qpid_group, link);
	if (group && group->used < size) {
		u32 member = find_first_zero_bit(group->taken, size);

		__set_bit(member, group->taken);
		*qpid = group->first + member;
		if (++group->used == size)
			list_move_tail(&group->link, &pool->groups);
	} else {
		group = NULL;
	}
	spin_unlock(&pool->lock);
	return group;
}

struct c3iw_qpid_group *c3iw_qpid_alloc(struct c3iw_qpid_pool *pool, u32 *qpid)
{
	struct c3iw_qpid_group *group = take_number(pool, NULL, qpid);

	/* Not under the lock: this takes uverbs' umap_lock, under which numbers are freed. */
	return group ?: take_number(pool, create_group(pool), qpid);
}

void c3iw_qpid_free(struct c3iw_qpid_group *group, u32 qpid)
{
	struct c3iw_qpid_pool *pool = group->pool;
	bool unwanted;

	spin_lock(&pool->lock);
	__clear_bit(qpid - group->first, group->taken);
	/* A process may keep the doorbell page mapped until its context ends. */
	unwanted = !--group->used && !pool->context;
	if (unwanted)
		list_del(&group->link);
	else
		list_move(&group->link, &pool->groups);
	spin_unlock(&pool->lock);

	if (unwanted)
		destroy_group(group);
}

void c3iw_qpid_pool_init(struct c3iw_qpid_pool *pool, struct c3iw_dev *dev,
			 struct ib_ucontext *context)
{
	pool->dev = dev;
	pool->context = context;
	spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->groups);
}

void c3iw_qpid_pool_destroy(struct c3iw_qpid_pool *pool)
{
	struct c3iw_qpid_group *group, *next;

	list_for_each_entry_safe(group, next, &pool->groups, link)
		destroy_group(group);
}
