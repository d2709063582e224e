/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Tests of the verbs that only kernel consumers have. t3verbs starts each case on both hosts.
 *
 * The first failure sticks: from then on every helper does nothing, so a case is written as a
 * straight line and only its loops look at t->failed.
 */
#ifndef T3KVERBS_H
#define T3KVERBS_H

#include <linux/in.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

/* Memory is two areas of this many pages: a plain one, and one from which regions are made. */
#define T3K_PAGE	SZ_4K
#define T3K_PAGES	256
#define T3K_AREA	(T3K_PAGES * T3K_PAGE)
#define T3K_REGIONS	40
/* The longest page list that the T3 takes in a work request. */
#define T3K_SHORT_LIST	10

#define T3K_ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ)

struct t3k_shape {
	u32 send_depth;		/* 0 for the default */
	u32 send_cq_entries;	/* 0 for enough */
	bool signal_all;
	bool core_polls;	/* CQs from ib_alloc_cq(), as ib_drain_qp() needs */
};

struct t3k_remote {
	u64 address;
	u32 key;
};

/* Page i of a region is page (first + i * stride) % T3K_PAGES of the second area. */
struct t3k_layout {
	u32 pages;
	u32 first;
	u32 stride;		/* odd */
	u32 head;		/* bytes left out of the first page */
	u32 tail;		/* and of the last */
};

struct t3k_region {
	struct ib_mr *mr;
	struct t3k_layout layout;
};

struct t3k_work {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_reg_wr reg;
	};
	struct ib_sge sge[4];
};

struct t3k {
	/* From t3verbs. */
	struct socket *side_channel;
	bool passive;
	struct sockaddr_in local;
	struct sockaddr_in peer;
	unsigned long patience;

	bool failed;
	char message[256];

	/* Handlers set these and wake the queue. */
	wait_queue_head_t wait;
	unsigned long cm_events;
	unsigned long async_events;
	atomic_t send_wakeups;
	atomic_t recv_wakeups;

	struct t3k_shape shape;
	struct rdma_cm_id *bound_id;
	struct rdma_cm_id *id;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_pd *other_pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_qp *qp;

	u8 *memory;
	u64 dma;
	struct scatterlist list[T3K_PAGES];
	struct t3k_region regions[T3K_REGIONS];
	unsigned int region_count;

	/* Requests are gathered here until t3k_post(). */
	struct t3k_work chain[2 * T3K_REGIONS];
	unsigned int chain_length;

	/* For CQs that the core polls. */
	struct ib_cqe counted;
	atomic_t completions;
};

struct t3k_case {
	const char *name;
	void (*run)(struct t3k *t);
};

extern const struct t3k_case t3k_transfer_cases[];
extern const struct t3k_case t3k_register_cases[];
extern const struct t3k_case t3k_complete_cases[];

/* main.c: the verdict and the side channel. */
__printf(3, 4) bool t3k_check(struct t3k *t, bool ok, const char *format, ...);
bool t3k_call(struct t3k *t, int error, const char *call);
bool t3k_made(struct t3k *t, const void *object, const char *call);
struct t3k_remote t3k_exchange(struct t3k *t, struct t3k_remote ours);
void t3k_meet(struct t3k *t);

/* link.c: the QP and its connection. A null shape is the default. */
bool t3k_open(struct t3k *t, const struct t3k_shape *shape);
bool t3k_open_unconnected(struct t3k *t, const struct t3k_shape *shape);
int t3k_try_connect(struct t3k *t, u8 read_depth);
bool t3k_connect(struct t3k *t, const struct t3k_shape *shape);
void t3k_await_cm(struct t3k *t, enum rdma_cm_event_type event);
void t3k_await_async(struct t3k *t, enum ib_event_type event);
void t3k_await_count(struct t3k *t, atomic_t *counter, int count);
void t3k_move_to(struct t3k *t, enum ib_qp_state state);
void t3k_close(struct t3k *t);

/* memory.c. A null layout means the plain area; offsets count from a region's first byte. */
bool t3k_alloc_memory(struct t3k *t);
void t3k_free_memory(struct t3k *t);
void t3k_fill(struct t3k *t, const struct t3k_layout *layout, u32 offset, u32 length, u32 seed);
void t3k_verify(struct t3k *t, const struct t3k_layout *layout, u32 offset, u32 length, u32 seed);
u32 t3k_length(const struct t3k_layout *layout);
struct t3k_layout t3k_scattered(u32 pages, u32 first);
struct t3k_region *t3k_new_region(struct t3k *t, struct ib_pd *pd, u32 max_pages);
int t3k_try_map(struct t3k *t, struct t3k_region *region, struct t3k_layout layout);
void t3k_map(struct t3k *t, struct t3k_region *region, struct t3k_layout layout);
struct ib_sge t3k_plain(struct t3k *t, u32 offset, u32 length);
struct ib_sge t3k_part(const struct t3k_region *region, u32 offset, u32 length);
struct t3k_remote t3k_remote_of(const struct t3k_region *region, u32 offset);

/* work.c. Requests with id 0 are unsignalled. */
struct ib_send_wr *t3k_add_send(struct t3k *t, u64 id, struct ib_sge from);
struct ib_send_wr *t3k_add_rdma(struct t3k *t, u64 id, enum ib_wr_opcode opcode,
				struct ib_sge local, struct t3k_remote remote);
struct ib_send_wr *t3k_add_register(struct t3k *t, u64 id, struct t3k_region *region, int access);
struct ib_send_wr *t3k_add_invalidate(struct t3k *t, u64 id, u32 key);
int t3k_try_post(struct t3k *t);
void t3k_post(struct t3k *t);
int t3k_try_receive(struct t3k *t, u64 id, struct ib_sge *sge, int count);
void t3k_receive(struct t3k *t, u64 id, struct ib_sge into);
int t3k_poll(struct t3k *t, struct ib_cq *cq, struct ib_wc *wc);
struct ib_wc t3k_next(struct t3k *t, struct ib_cq *cq);
struct ib_wc t3k_expect(struct t3k *t, u64 id, enum ib_wc_opcode opcode);
void t3k_expect_empty(struct t3k *t, struct ib_cq *cq);
struct t3k_region *t3k_registered(struct t3k *t, struct t3k_layout layout);
struct t3k_region *t3k_share_window(struct t3k *t, struct t3k_remote *theirs);
void t3k_fence_hosts(struct t3k *t);

static inline struct t3k_remote t3k_at(struct t3k_remote remote, u32 offset)
{
	remote.address += offset;
	return remote;
}

#endif
