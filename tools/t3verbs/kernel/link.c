// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A case's QP, with all that it needs, and its connection. */
#include <linux/nsproxy.h>
#include <linux/sched.h>

#include "t3kverbs.h"

#define DEFAULT_DEPTH	(2 * T3K_REGIONS)
#define RECEIVE_DEPTH	16
#define READ_DEPTH	4
#define PORTS_TO_TRY	100

#define CM_FAILURES	(BIT(RDMA_CM_EVENT_ADDR_ERROR) | BIT(RDMA_CM_EVENT_ROUTE_ERROR) | \
			 BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
			 BIT(RDMA_CM_EVENT_REJECTED) | BIT(RDMA_CM_EVENT_DEVICE_REMOVAL))

static int on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct t3k *t = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST && cmpxchg(&t->id, NULL, id))
		return -ECONNREFUSED;
	set_bit(event->event, &t->cm_events);
	wake_up(&t->wait);
	return 0;
}

static void on_async_event(struct ib_event *event, void *context)
{
	struct t3k *t = context;

	set_bit(event->event, &t->async_events);
	wake_up(&t->wait);
}

static void on_completion_event(struct ib_cq *cq, void *context)
{
	struct t3k *t = context;

	atomic_inc(cq == t->send_cq ? &t->send_wakeups : &t->recv_wakeups);
	wake_up(&t->wait);
}

static void count_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct t3k *t = cq->cq_context;

	atomic_inc(&t->completions);
	wake_up(&t->wait);
}

void t3k_await_cm(struct t3k *t, enum rdma_cm_event_type event)
{
	if (t->failed)
		return;
	wait_event_timeout(t->wait, READ_ONCE(t->cm_events) & (BIT(event) | CM_FAILURES),
			   t->patience);
	t3k_check(t, test_bit(event, &t->cm_events), "no rdma_cm event '%s' among %#lx",
		  rdma_event_msg(event), t->cm_events);
}

void t3k_await_async(struct t3k *t, enum ib_event_type event)
{
	if (t->failed)
		return;
	t3k_check(t, wait_event_timeout(t->wait, test_bit(event, &t->async_events), t->patience),
		  "no event '%s' among %#lx", ib_event_msg(event), t->async_events);
}

void t3k_await_count(struct t3k *t, atomic_t *counter, int count)
{
	if (t->failed)
		return;
	t3k_check(t, wait_event_timeout(t->wait, atomic_read(counter) >= count, t->patience),
		  "a handler was not called for the %d. time", count);
}

static bool create_cq(struct t3k *t, struct ib_cq **result, u32 entries)
{
	struct ib_cq_init_attr attr = { .cqe = entries };
	struct ib_cq *cq;

	if (t->shape.core_polls)
		cq = ib_alloc_cq(t->device, t, entries, 0, IB_POLL_SOFTIRQ);
	else
		cq = ib_create_cq(t->device, on_completion_event, on_async_event, t, &attr);
	if (t3k_made(t, cq, "creating a CQ"))
		*result = cq;
	return !t->failed;
}

static void destroy_cq(struct t3k *t, struct ib_cq *cq)
{
	if (cq && t->shape.core_polls)
		ib_free_cq(cq);
	else if (cq)
		ib_destroy_cq(cq);
}

/* The passive host listens, on the first free port from the one that it was given. */
static bool bind_id(struct t3k *t)
{
	int tries = PORTS_TO_TRY, error;
	struct rdma_cm_id *id;

	for (;;) {
		id = rdma_create_id(current->nsproxy->net_ns, on_cm_event, t, RDMA_PS_TCP,
				    IB_QPT_RC);
		if (!t3k_made(t, id, "rdma_create_id"))
			return false;
		error = rdma_bind_addr(id, (struct sockaddr *)&t->local);
		if (!error && t->passive)
			error = rdma_listen(id, 1);
		if (error != -EADDRINUSE || !--tries)
			break;
		rdma_destroy_id(id);
		be16_add_cpu(&t->local.sin_port, 1);
	}
	t->bound_id = id;
	t->device = id->device;
	return t3k_call(t, error, "binding") && t3k_check(t, t->device, "there is no device");
}

/* Everything but the QP. */
bool t3k_open(struct t3k *t, const struct t3k_shape *shape)
{
	struct ib_pd *pd;

	if (shape)
		t->shape = *shape;
	t->shape.send_depth = t->shape.send_depth ?: DEFAULT_DEPTH;
	t->counted.done = count_completion;
	if (!bind_id(t))
		return false;
	pd = ib_alloc_pd(t->device, 0);
	if (!t3k_made(t, pd, "ib_alloc_pd"))
		return false;
	t->pd = pd;
	return create_cq(t, &t->send_cq, t->shape.send_cq_entries ?: 2 * t->shape.send_depth) &&
	       create_cq(t, &t->recv_cq, 2 * RECEIVE_DEPTH) && t3k_alloc_memory(t);
}

static bool create_qp(struct t3k *t, struct rdma_cm_id *id)
{
	struct ib_qp_init_attr attr = {
		.event_handler = on_async_event,
		.qp_context = t,
		.send_cq = t->send_cq,
		.recv_cq = t->recv_cq,
		.cap = {
			.max_send_wr = t->shape.send_depth,
			.max_recv_wr = RECEIVE_DEPTH,
			.max_send_sge = 4,
			.max_recv_sge = 4,
			.max_inline_data = 64,
		},
		.sq_sig_type = t->shape.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	if (!t->failed && t3k_call(t, rdma_create_qp(id, t->pd, &attr), "rdma_create_qp"))
		t->qp = id->qp;
	return !t->failed;
}

bool t3k_open_unconnected(struct t3k *t, const struct t3k_shape *shape)
{
	/* A listening id takes no QP. */
	t->passive = false;
	t->local.sin_port = 0;
	return t3k_open(t, shape) && create_qp(t, t->bound_id);
}

static void resolve(struct t3k *t)
{
	unsigned int limit = jiffies_to_msecs(t->patience);

	t3k_call(t, rdma_resolve_addr(t->bound_id, NULL, (struct sockaddr *)&t->peer, limit),
		 "rdma_resolve_addr");
	t3k_await_cm(t, RDMA_CM_EVENT_ADDR_RESOLVED);
	if (!t->failed)
		t3k_call(t, rdma_resolve_route(t->bound_id, limit), "rdma_resolve_route");
	t3k_await_cm(t, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

/* Outside the event handler, the caller must take the handler's lock. */
static int accept(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	int ret;

	rdma_lock_handler(id);
	ret = rdma_accept(id, param);
	rdma_unlock_handler(id);
	return ret;
}

/* Gives the result of rdma_connect() or rdma_accept(). */
int t3k_try_connect(struct t3k *t, u8 read_depth)
{
	struct rdma_conn_param param = {
		.initiator_depth = read_depth,
		.responder_resources = read_depth,
	};
	struct t3k_remote port = { .key = ntohs(t->local.sin_port) };

	t->peer.sin_port = htons(t3k_exchange(t, port).key);
	if (t->failed)
		return -ENOTCONN;
	if (t->passive) {
		t3k_await_cm(t, RDMA_CM_EVENT_CONNECT_REQUEST);
		return create_qp(t, READ_ONCE(t->id)) ? accept(t->id, &param) : -ENOTCONN;
	}
	resolve(t);
	t->id = t->bound_id;
	return create_qp(t, t->id) ? rdma_connect(t->id, &param) : -ENOTCONN;
}

bool t3k_connect(struct t3k *t, const struct t3k_shape *shape)
{
	if (t3k_open(t, shape))
		t3k_call(t, t3k_try_connect(t, READ_DEPTH), "connecting");
	t3k_await_cm(t, RDMA_CM_EVENT_ESTABLISHED);
	t3k_meet(t);
	return !t->failed;
}

void t3k_move_to(struct t3k *t, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	if (!t->failed)
		t3k_call(t, ib_modify_qp(t->qp, &attr, IB_QP_STATE), "ib_modify_qp");
}

void t3k_close(struct t3k *t)
{
	/* From here on no request can arrive. */
	struct rdma_cm_id *id = xchg(&t->id, t->bound_id);

	if (t->qp)
		rdma_destroy_qp(id ?: t->bound_id);
	t3k_free_memory(t);
	destroy_cq(t, t->recv_cq);
	destroy_cq(t, t->send_cq);
	if (t->other_pd)
		ib_dealloc_pd(t->other_pd);
	if (t->pd)
		ib_dealloc_pd(t->pd);
	/* Last, because the ids keep the device from being removed. */
	if (id && id != t->bound_id)
		rdma_destroy_id(id);
	if (t->bound_id)
		rdma_destroy_id(t->bound_id);
}
