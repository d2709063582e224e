/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The provider's objects. No path holds a QP's and a CQ's lock at once. */
#ifndef LIBCXGB3_PROVIDER_H
#define LIBCXGB3_PROVIDER_H

#include <ccan/list.h>
#include <infiniband/driver.h>

#include "abi.h"
#include "core/cq.h"
#include "lock.h"

/* Inlined, such a function would have its caller save registers on every path. */
#define C3IW_OUT_OF_LINE	__attribute__((noinline))

/* The mappings that consecutive QPs share. They last as long as the context. */
struct c3iw_group {
	void *doorbell;
	const struct c3iw_qp_status *status;
};

struct c3iw_context {
	struct verbs_context verbs;
	size_t page_size;
	u32 qps_per_group;
	/* Guards the filling of @groups. */
	pthread_mutex_t lock;
	struct c3iw_group *groups;
	struct t3_wq **wqs;
};

struct c3iw_td {
	struct ibv_td ibtd;
	atomic_int users;
};

struct c3iw_pd {
	struct ibv_pd ibpd;
	/* Of a parent domain: the real PD, and its thread domain if it has one. */
	struct c3iw_pd *inner;
	struct c3iw_td *td;
	/* Users that the kernel does not know of. */
	atomic_int users;
};

struct c3iw_cq {
	struct verbs_cq verbs;
	const struct c3iw_cq_status *status;
	struct c3iw_pd *parent;
	/* While c3iw_cq_status.epoch equals this, a poll has nothing to catch up on. */
	atomic_uint quiet_epoch;

	/* Guards polling. */
	struct c3iw_lock lock;
	struct t3_cq engine;
	struct c3iw_cq_control *control;
	/* The last c3iw_cq_status.epoch that has been acted on. */
	u32 epoch;
	bool overflow_reported;
	/* Between ibv_start_poll() and ibv_end_poll(). */
	struct t3_completion current;

	/* Taken even on a single-threaded CQ, since any thread may create a QP. */
	struct c3iw_lock members_lock;
	struct list_head members;
};

/* One of a QP's two queues, on the list of its CQ. */
struct c3iw_member {
	struct list_node link;
	struct t3_queue *queue;
};

/* The requests since ibv_wr_start(), which the card cannot see yet. */
struct c3iw_batch {
	u32 head;
	struct t3_slot *slot;
	/* The last request, and its slot while it awaits its data. */
	struct t3_request *request;
	struct t3_slot *open;
	int error;
};

struct c3iw_qp {
	struct verbs_qp verbs;
	const struct c3iw_qp_status *status;
	void *ring;
	size_t ring_size;
	void *doorbell;
	__le32 doorbell_value;
	/* IBV_SEND_SIGNALED if every request is. */
	unsigned int forced_flags;
	struct c3iw_member sender, receiver;
	struct c3iw_pd *pd;
	atomic_bool rejected;

	/* Guards posting. */
	struct c3iw_lock lock;
	struct t3_wq wq;
	struct c3iw_batch batch;
	/* Takes the place of the ring once the QP has failed. */
	struct t3_slot dead_end;
};

static inline struct c3iw_context *to_c3iw_context(struct ibv_context *ibcontext)
{
	return container_of(ibcontext, struct c3iw_context, verbs.context);
}

static inline struct c3iw_pd *to_c3iw_pd(struct ibv_pd *ibpd)
{
	return container_of(ibpd, struct c3iw_pd, ibpd);
}

static inline struct c3iw_cq *to_c3iw_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct c3iw_cq, verbs.cq);
}

static inline struct c3iw_qp *to_c3iw_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct c3iw_qp, verbs.qp);
}

static inline struct c3iw_cq *c3iw_cq_of(const struct t3_queue *queue)
{
	return container_of(queue->cq, struct c3iw_cq, engine);
}

static inline struct c3iw_qp *c3iw_qp_of(struct t3_wq *wq)
{
	return container_of(wq, struct c3iw_qp, wq);
}

/* No flags at all: the device has gone. */
static inline bool c3iw_is_finished(u32 qp_flags)
{
	return !qp_flags || (qp_flags & C3IW_QP_FINISHED);
}

static inline void c3iw_unlock_cq(struct c3iw_cq *cq)
{
	WRITE_ONCE(cq->control->consumed, cq->engine.count);
	c3iw_unlock(&cq->lock);
}

/* context.c. Both take NULL for failure. */
void *c3iw_map(struct ibv_context *context, u64 key, size_t size, int protection);
void c3iw_unmap(const void *mapping, size_t size);
/* Calls one of enum c3iw_methods. */
int c3iw_report(struct ibv_context *context, u16 method, u32 handle, u64 value);

/* memory.c */
struct ibv_pd *c3iw_alloc_pd(struct ibv_context *context);
int c3iw_dealloc_pd(struct ibv_pd *ibpd);
struct ibv_td *c3iw_alloc_td(struct ibv_context *context, struct ibv_td_init_attr *attr);
int c3iw_dealloc_td(struct ibv_td *ibtd);
struct ibv_pd *c3iw_alloc_parent_domain(struct ibv_context *context,
					struct ibv_parent_domain_init_attr *attr);
struct ibv_mr *c3iw_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			   int access);
int c3iw_dereg_mr(struct verbs_mr *mr);

/* cq.c */
struct ibv_cq *c3iw_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int vector);
struct ibv_cq_ex *c3iw_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr);
int c3iw_destroy_cq(struct ibv_cq *ibcq);
int c3iw_req_notify_cq(struct ibv_cq *ibcq, int solicited_only);

/* poll.c */
int c3iw_poll_cq(struct ibv_cq *ibcq, int limit, struct ibv_wc *wc);
void c3iw_set_poll_ops(struct ibv_cq_ex *cq);

/* flush.c */
/* With the CQ's lock held: acts on the QPs that have finished since the last time. */
void c3iw_catch_up(struct c3iw_cq *cq);
/* With the CQ's lock held, after a poll has failed: false if it was no overflow. */
bool c3iw_handle_overflow(struct c3iw_cq *cq);
/* Has what was just posted to a finished QP reported. */
void c3iw_flush_late(struct t3_queue *queue);
void c3iw_reject(struct t3_wq *wq, u32 status);

/* qp.c */
struct ibv_qp *c3iw_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *c3iw_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr);
int c3iw_destroy_qp(struct ibv_qp *ibqp);
int c3iw_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int c3iw_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init);

/* post_plain.c */
int c3iw_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int c3iw_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* post_ex.c */
void c3iw_set_post_ops(struct ibv_qp_ex *qp);

#endif
