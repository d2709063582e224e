/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs. A QP serves one connection, and then only flushes. */
#ifndef C3IW_QP_H
#define C3IW_QP_H

#include "cxgb3/cm/cm.h"
#include "cxgb3/cq.h"
#include "cxgb3/mr.h"

/* In t3_request.stag: it names more than one. Never a real STag. */
#define C3IW_SEVERAL_STAGS	U32_MAX

struct c3iw_held_request;

/* Requests that wait behind a long registration; see held.c. */
struct c3iw_held {
	struct c3iw_qp *qp;
	/* NULL if the device makes no long registrations. */
	struct c3iw_held_request *requests;
	u32 mask, head, tail;
	u32 receives;
	/* The oldest is a registration that the control QP is writing. */
	bool writing;
	/* On c3iw_cq.waiters of the send CQ, under that CQ's lock. */
	struct list_head waiter;
};

/* What the provider keeps for a user QP. Pollers find it under RCU. */
struct c3iw_kernel_qp {
	struct t3_wq wq;
	struct c3iw_qp *qp;
	struct c3iw_held held;
	/* For receives by bus address: a piece for each entry of the queue. */
	struct c3iw_pbl *scratch;
	/* What a poller has found wrong, for reject_work. */
	u32 rejected;
	struct work_struct reject_work;
	struct rcu_head rcu;
};

struct c3iw_qp {
	struct ib_qp ibqp;
	refcount_t users;
	struct completion unused;
	u32 qpid;
	struct ib_qp_cap cap;
	bool signal_all;
	/* Who may connect it, besides root. */
	kuid_t owner;
	pid_t creator;
	struct c3iw_buffer *ring;
	u32 slots;
	u32 rqt_address, rqt_entries;
	struct c3iw_kernel_qp *kernel;

	/* Guards all below, and posting. Taken in any context. */
	spinlock_t lock;
	enum ib_qp_state state;
	/* Shared with the process, which cannot write it. */
	struct c3iw_qp_status *status;
	struct c3iw_conn *conn;
	/* The card has been told of it. */
	bool started;
	u8 ord, ird, port;
	int access;
	/* The first error, if its status is not zero. */
	struct t3_cqe fault;
};

static inline struct c3iw_qp *to_c3iw_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct c3iw_qp, ibqp);
}

static inline bool c3iw_qp_has(const struct c3iw_qp *qp, enum c3iw_qp_flags flag)
{
	return READ_ONCE(qp->status->flags) & flag;
}

static inline void c3iw_qp_change_flags(struct c3iw_qp *qp, u32 set, u32 clear)
{
	lockdep_assert_held(&qp->lock);
	/* The provider reads the fault after the flags. */
	virt_store_release(&qp->status->flags, (qp->status->flags & ~clear) | set);
}

static inline void c3iw_qp_ring(struct c3iw_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->started && !c3iw_qp_has(qp, C3IW_QP_DO_NOT_RING | C3IW_QP_FINISHED))
		t3_ring_doorbell(&to_c3iw_dev(qp->ibqp.device)->adapter, qp->qpid);
}

/* qp.c */
int c3iw_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int c3iw_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int c3iw_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init);
struct c3iw_qp *c3iw_qp_get(struct c3iw_dev *dev, u32 qpid);
void c3iw_qp_put(struct c3iw_qp *qp);
struct ib_qp *c3iw_iw_get_qp(struct ib_device *ibdev, int qpn);
void c3iw_iw_add_ref(struct ib_qp *ibqp);
void c3iw_iw_rem_ref(struct ib_qp *ibqp);

/* qp_state.c, which also has the QP's half of cm/cm.h. All want no lock held. */
int c3iw_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
/* Ends the connection abruptly, if there is one, and has all work flushed. */
void c3iw_qp_abort(struct c3iw_qp *qp);
bool c3iw_has_kernel_connection(struct c3iw_dev *dev);
/* Has a finished kernel QP's work, old and new, reported as flushed. */
void c3iw_qp_flush(struct c3iw_qp *qp);
/* These two return whether it was news, and so deserves an event. */
bool c3iw_qp_fault(struct c3iw_qp *qp, const struct t3_cqe *cqe,
		   char name[C3IW_CONN_NAME_SIZE]);
bool c3iw_qp_terminated(struct c3iw_qp *qp, bool received);

/* event.c */
void c3iw_qp_software_error(struct c3iw_qp *qp, u32 status);
/* With any lock held: has c3iw_qp_software_error() called for a kernel QP. */
void c3iw_defer_error(struct t3_wq *wq, u32 status);
void c3iw_reject_work(struct work_struct *work);
void c3iw_fail_qps_of(struct c3iw_cq *cq);

/* post.c */
int c3iw_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr);
int c3iw_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);

/* held.c */
int c3iw_held_create(struct c3iw_held *held, struct c3iw_qp *qp);
/* With no lock held. */
void c3iw_held_resume(struct c3iw_qp *qp);

/* The rest wants qp->lock. */
static inline bool c3iw_held_any(const struct c3iw_held *held)
{
	return held->head != held->tail;
}

/* Where to build the next request to be held; NULL if there is no room. */
struct t3_slot *c3iw_held_slot(struct c3iw_held *held);
void c3iw_hold(struct c3iw_held *held, u32 flits);
/* Holds the registration that has that @count in the send queue. */
int c3iw_hold_registration(struct c3iw_held *held, struct c3iw_mr *mr,
			   const struct t3_mapping *mapping, u32 count);
/* Moves on as far as it can. */
void c3iw_held_advance(struct c3iw_held *held);
void c3iw_held_discard(struct c3iw_held *held);

#endif
