// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Tight loops of kernel verbs on the first RDMA device, for t3cost.
 * Reading a file in debugfs runs its step, and gives the number of calls. Each
 * step is read once, in the order of @steps.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <trace/events/kmem.h>

#define FRESH_CQS	32
#define REARMS		100000
#define RECEIVES	500

struct bench {
	struct ib_pd *pd;
	struct ib_cq *cqs[FRESH_CQS + 1];
	/* Both are on the last CQ. Neither connects, and the second has failed. */
	struct ib_qp *qp, *failed_qp;
	struct dentry *directory;
	/* Of the last step. */
	u64 nanoseconds;
};

static struct bench bench;
static struct task_struct *watched_task;
static unsigned int allocations;

static int arm(struct ib_cq *cq, enum ib_cq_notify_flags level, int calls, bool expect_missed)
{
	int i;

	for (i = 0; i < calls; i++)
		if (ib_req_notify_cq(cq, level | IB_CQ_REPORT_MISSED_EVENTS) != expect_missed)
			return -EPROTO;
	return calls;
}

static int arm_each(enum ib_cq_notify_flags level)
{
	int i;

	for (i = 0; i < FRESH_CQS; i++)
		if (arm(bench.cqs[i], level, 1, false) < 0)
			return -EPROTO;
	return FRESH_CQS;
}

static int arm_idle(void)
{
	return arm_each(IB_CQ_SOLICITED);
}

static int arm_wider(void)
{
	return arm_each(IB_CQ_NEXT_COMP);
}

static int arm_again(void)
{
	return arm(bench.cqs[0], IB_CQ_NEXT_COMP, REARMS, false);
}

static int arm_waiting(void)
{
	return arm(bench.cqs[FRESH_CQS], IB_CQ_NEXT_COMP, REARMS, true);
}

/* With no connection, nothing is ever written to the address. */
static int post_receives(struct ib_qp *qp, int count)
{
	struct ib_sge sge = { .length = PAGE_SIZE, .lkey = bench.pd->local_dma_lkey };
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	int i, ret = 0;

	for (i = 0; i < count && !ret; i++)
		ret = ib_post_recv(qp, &wr, NULL);
	return ret ?: count;
}

static int receive(void)
{
	return post_receives(bench.qp, RECEIVES);
}

static void note_allocation(void)
{
	if (in_task() && current == READ_ONCE(watched_task))
		allocations++;
}

static void on_kmalloc(void *data, unsigned long caller, const void *object, size_t asked,
		       size_t given, gfp_t flags, int node)
{
	note_allocation();
}

static void on_cache_alloc(void *data, unsigned long caller, const void *object,
			   struct kmem_cache *cache, gfp_t flags, int node)
{
	note_allocation();
}

static int allocations_in_receive(void)
{
	struct ib_pd *pd;
	int ret;

	/* This is known to allocate, and so shows that the probes work. */
	allocations = 0;
	pd = ib_alloc_pd(bench.pd->device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	ib_dealloc_pd(pd);
	if (!allocations)
		return -ENODATA;

	allocations = 0;
	ret = receive();
	return ret < 0 ? ret : allocations;
}

/* Gives the slab allocations during another receive(). */
static int count_allocations(void)
{
	int ret;

	ret = register_trace_kmalloc(on_kmalloc, NULL);
	if (ret)
		return ret;
	ret = register_trace_kmem_cache_alloc(on_cache_alloc, NULL);
	if (!ret) {
		WRITE_ONCE(watched_task, current);
		ret = allocations_in_receive();
		WRITE_ONCE(watched_task, NULL);
		unregister_trace_kmem_cache_alloc(on_cache_alloc, NULL);
	}
	unregister_trace_kmalloc(on_kmalloc, NULL);
	tracepoint_synchronize_unregister();
	return ret;
}

static struct step {
	const char *name;
	int (*run)(void);
} steps[] = {
	{ "arm_idle", arm_idle },
	{ "arm_wider", arm_wider },
	{ "arm_again", arm_again },
	{ "arm_waiting", arm_waiting },
	{ "receive", receive },
	{ "count_allocations", count_allocations },
};

static int run_step(void *step, u64 *result)
{
	u64 start = ktime_get_ns();
	int ret = ((struct step *)step)->run();

	bench.nanoseconds = ktime_get_ns() - start;
	*result = ret;
	return min(ret, 0);
}

DEFINE_DEBUGFS_ATTRIBUTE(step_fops, run_step, NULL, "%llu\n");

static void on_completion(struct ib_cq *cq, void *context)
{
}

static int create_qp(struct ib_qp **result)
{
	struct ib_qp_init_attr attr = {
		.send_cq = bench.cqs[FRESH_CQS],
		.recv_cq = bench.cqs[FRESH_CQS],
		.cap = { .max_send_wr = 1, .max_recv_wr = 2 * RECEIVES, .max_recv_sge = 1 },
		.qp_type = IB_QPT_RC,
	};
	struct ib_qp *qp = ib_create_qp(bench.pd, &attr);

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	*result = qp;
	return 0;
}

static int create_queues(struct ib_device *device)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 2 * RECEIVES + 1 };
	struct ib_qp_attr failed = { .qp_state = IB_QPS_ERR };
	int i;

	for (i = 0; i < ARRAY_SIZE(bench.cqs); i++) {
		struct ib_cq *cq = ib_create_cq(device, on_completion, NULL, NULL, &cq_attr);

		if (IS_ERR(cq))
			return PTR_ERR(cq);
		bench.cqs[i] = cq;
	}
	/* The receive is flushed, and is the completion that waits. */
	return create_qp(&bench.qp) ?: create_qp(&bench.failed_qp) ?:
	       ib_modify_qp(bench.failed_qp, &failed, IB_QP_STATE) ?:
	       min(post_receives(bench.failed_qp, 1), 0);
}

static void remove_device(struct ib_device *device, void *data)
{
	int i;

	debugfs_remove_recursive(bench.directory);
	if (bench.failed_qp)
		ib_destroy_qp(bench.failed_qp);
	if (bench.qp)
		ib_destroy_qp(bench.qp);
	for (i = 0; i < ARRAY_SIZE(bench.cqs) && bench.cqs[i]; i++)
		ib_destroy_cq(bench.cqs[i]);
	ib_dealloc_pd(bench.pd);
	memset(&bench, 0, sizeof(bench));
}

static int add_device(struct ib_device *device)
{
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	int i, ret;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	if (cmpxchg(&bench.pd, NULL, pd)) {
		ib_dealloc_pd(pd);
		return -EOPNOTSUPP;
	}
	ret = create_queues(device);
	if (ret) {
		dev_err(&device->dev, "t3kcost cannot create its queues: %d\n", ret);
		remove_device(device, NULL);
		return ret;
	}
	bench.directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_u64("nanoseconds", 0400, bench.directory, &bench.nanoseconds);
	for (i = 0; i < ARRAY_SIZE(steps); i++)
		debugfs_create_file_unsafe(steps[i].name, 0400, bench.directory, &steps[i],
					   &step_fops);
	return 0;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

static int __init t3kcost_init(void)
{
	return ib_register_client(&client);
}

static void __exit t3kcost_exit(void)
{
	ib_unregister_client(&client);
}

module_init(t3kcost_init);
module_exit(t3kcost_exit);
MODULE_DESCRIPTION("Loops of kernel verbs, run by t3cost");
MODULE_LICENSE("Dual BSD/GPL");
