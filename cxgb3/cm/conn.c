// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A connection's life, and the work item that drives it. */
#include <linux/slab.h>

#include "core/terminate.h"
#include "cxgb3/cm/private.h"
#include "cxgb3/cm/trace.h"

#define PROBE_INTERVAL	HZ

enum patience { FOR_EVER, FOR_PEER, FOR_CARD };

static const struct {
	const char *name;
	enum patience patience;
} states[] = {
	[C3IW_CONN_NEW]		= { "new",		FOR_EVER },
	[C3IW_CONN_CONNECTING]	= { "connecting",	FOR_PEER },
	[C3IW_CONN_ABANDONED]	= { "abandoned",	FOR_EVER },
	[C3IW_CONN_ACCEPTING]	= { "accepting",	FOR_PEER },
	[C3IW_CONN_AWAIT_FRAME]	= { "awaiting-frame",	FOR_PEER },
	[C3IW_CONN_REQUESTED]	= { "requested",	FOR_PEER },
	[C3IW_CONN_STARTING]	= { "starting",		FOR_CARD },
	[C3IW_CONN_ESTABLISHED]	= { "established",	FOR_EVER },
	[C3IW_CONN_TERMINATING]	= { "terminating",	FOR_PEER },
	[C3IW_CONN_CLOSING]	= { "closing",		FOR_PEER },
	[C3IW_CONN_ABORTING]	= { "aborting",		FOR_CARD },
	[C3IW_CONN_RESET]	= { "reset",		FOR_CARD },
	[C3IW_CONN_ENDED]	= { "ended",		FOR_EVER },
};

const char *c3iw_conn_state_name(enum c3iw_conn_state state)
{
	return states[state].name;
}

void c3iw_conn_name(const struct c3iw_conn *conn, char name[C3IW_CONN_NAME_SIZE])
{
	const struct cpl_tuple *tuple = &conn->tcp.path.tuple;

	snprintf(name, C3IW_CONN_NAME_SIZE, "%pI4:%u %s %pI4:%u", &tuple->local_ip,
		 ntohs(tuple->local_port), conn->initiator ? "to" : "from", &tuple->peer_ip,
		 ntohs(tuple->peer_port));
}

void c3iw_conn_log(const struct c3iw_conn *conn, const char *format, ...)
{
	char name[C3IW_CONN_NAME_SIZE];
	struct va_format message;
	va_list arguments;

	c3iw_conn_name(conn, name);
	va_start(arguments, format);
	message.fmt = format;
	message.va = &arguments;
	ibdev_notice_ratelimited(conn->cm->ibdev, "connection %s: %pV\n", name, &message);
	va_end(arguments);
}

static void conn_free(struct rcu_head *rcu)
{
	struct c3iw_conn *conn = container_of(rcu, struct c3iw_conn, rcu);

	skb_queue_purge(&conn->inbox);
	t3_tcp_free(&conn->tcp);
	kfree(conn);
}

static void conn_put(struct c3iw_conn *conn)
{
	if (refcount_dec_and_test(&conn->refs))
		call_rcu(&conn->rcu, conn_free);
}

/* Has the work item run now, which also sets its timer afresh. Any context. */
static void conn_kick(struct c3iw_conn *conn)
{
	if (refcount_inc_not_zero(&conn->refs) && mod_delayed_work(conn->cm->wq, &conn->work, 0))
		conn_put(conn);
}

static void set_deadline(struct c3iw_conn *conn, unsigned long timeout)
{
	conn->has_deadline = true;
	conn->deadline = jiffies + timeout;
	if (current_work() != &conn->work.work)
		conn_kick(conn);
}

void c3iw_conn_hurry(struct c3iw_conn *conn, unsigned long timeout)
{
	if (!conn->has_deadline || time_before(jiffies + timeout, conn->deadline))
		set_deadline(conn, timeout);
}

void c3iw_conn_enter(struct c3iw_conn *conn, enum c3iw_conn_state state)
{
	lockdep_assert_held(&conn->cm->lock);
	trace_c3iw_conn_state(conn, state);
	conn->state = state;
	conn->has_deadline = false;
	if (states[state].patience == FOR_PEER)
		set_deadline(conn, conn->params.timeout);
	else if (states[state].patience == FOR_CARD)
		set_deadline(conn, T3_CARD_TIMEOUT);
}

void c3iw_conn_enlist(struct c3iw_conn *conn)
{
	list_add_tail(&conn->node, &conn->cm->conns);
	WRITE_ONCE(conn->cm->num_conns, conn->cm->num_conns + 1);
}

void c3iw_conn_end(struct c3iw_conn *conn)
{
	struct c3iw_cm *cm = conn->cm;

	c3iw_conn_enter(conn, C3IW_CONN_ENDED);
	t3_tcp_release(&conn->tcp);
	c3iw_route_drop(conn);
	c3iw_port_put(conn->port);
	conn->port = NULL;
	c3iw_listener_disown(conn);
	c3iw_accept_forget(conn);
	list_del(&conn->node);
	WRITE_ONCE(cm->num_conns, cm->num_conns - 1);
	/* Last, so that a consumer who sees the end finds everything free again. */
	c3iw_report_end(conn);
	wake_up_all(&cm->conn_ended);

	/* The work item drops the last reference, and needs the lock first. */
	conn_kick(conn);
	conn_put(conn);
}

static void dispatch(struct c3iw_conn *conn, struct sk_buff *skb)
{
	const struct t3_cpl_event *event = t3_event_of(skb);

	trace_c3iw_conn_message(conn, event);
	switch (event->opcode) {
	case CPL_PASS_ACCEPT_REQ:
		c3iw_accept_syn(conn, event);
		break;
	case CPL_PASS_ESTABLISH:
		c3iw_accept_established(conn, event);
		break;
	case CPL_ACT_ESTABLISH:
		c3iw_connect_established(conn, event);
		break;
	case CPL_ACT_OPEN_RPL:
		c3iw_connect_failed(conn, event->status);
		break;
	case CPL_RX_DATA:
		c3iw_stream_received(conn, skb);
		break;
	case CPL_TX_DMA_ACK:
		c3iw_stream_acked(conn, event->requests_sent);
		break;
	case CPL_RDMA_TERMINATE:
		/* Only a detail: the QP gets a notification, and we act on that. */
		c3iw_conn_log(conn, "terminated by the peer: %s (%#06x)",
			      t3_terminate_name(event->terminate_cause), event->terminate_cause);
		break;
	default:
		c3iw_close_event(conn, event);
	}
}

static void watch_deadline(struct c3iw_conn *conn)
{
	long remaining = LONG_MAX;

	if (conn->has_deadline && time_after_eq(jiffies, conn->deadline)) {
		conn->has_deadline = false;
		c3iw_close_expired(conn);
	}
	if (!conn->has_deadline && !conn->next_hop_lost)
		return;

	if (conn->has_deadline)
		remaining = conn->deadline - jiffies;
	if (conn->next_hop_lost)
		remaining = min_t(long, remaining, PROBE_INTERVAL);
	refcount_inc(&conn->refs);
	if (!queue_delayed_work(conn->cm->wq, &conn->work, max(remaining, 0L)))
		conn_put(conn);
}

static void conn_work(struct work_struct *work)
{
	struct c3iw_conn *conn = container_of(to_delayed_work(work), struct c3iw_conn, work);
	struct c3iw_cm *cm = conn->cm;
	struct sk_buff *skb;

	c3iw_cm_lock(cm);
	do {
		/* A wish that preceded a message is granted before it. */
		skb = skb_dequeue(&conn->inbox);
		c3iw_close_grant_wishes(conn);
		if (skb)
			dispatch(conn, skb);
		consume_skb(skb);
	} while (skb);
	if (conn->next_hop_lost)
		c3iw_route_probe(conn);
	watch_deadline(conn);
	c3iw_cm_unlock(cm);
	conn_put(conn);
}

struct c3iw_conn *c3iw_conn_alloc(struct c3iw_cm *cm, u8 private_length, gfp_t gfp)
{
	struct c3iw_conn *conn = kzalloc(struct_size(conn, private_data, private_length), gfp);

	if (!conn)
		return NULL;
	if (t3_tcp_init(&conn->tcp, &cm->offload, gfp)) {
		t3_tcp_free(&conn->tcp);
		kfree(conn);
		return NULL;
	}
	conn->cm = cm;
	conn->private_length = private_length;
	c3iw_conn_params_get(&conn->params);
	conn->tcp.tuning = conn->params.tcp;
	refcount_set(&conn->refs, 1);
	INIT_DELAYED_WORK(&conn->work, conn_work);
	skb_queue_head_init(&conn->inbox);
	INIT_LIST_HEAD(&conn->listener_node);
	return conn;
}

void c3iw_conn_receive(struct t3_tcp *tcp, struct sk_buff *skb)
{
	struct c3iw_conn *conn = container_of(tcp, struct c3iw_conn, tcp);

	skb_queue_tail(&conn->inbox, skb);
	conn_kick(conn);
}

static void wish(struct c3iw_conn *conn, enum c3iw_conn_wish what)
{
	set_bit(what, &conn->wishes);
	smp_mb__after_atomic(); /* before the test of whether the work is pending */
	conn_kick(conn);
}

void c3iw_conn_close(struct c3iw_conn *conn)
{
	wish(conn, C3IW_WISH_CLOSE);
}

void c3iw_conn_abort(struct c3iw_conn *conn)
{
	wish(conn, C3IW_WISH_ABORT);
}

void c3iw_conn_terminate(struct c3iw_conn *conn, const struct t3_cqe *cause)
{
	/* The QP's lock keeps callers apart, so the first cause stays. */
	if (test_bit(C3IW_WISH_TERMINATE, &conn->wishes))
		return;
	conn->terminate_cause = cause ? t3_terminate_cause(cause) : RDMAP_LOCAL_CATASTROPHIC;
	smp_mb__before_atomic(); /* pairs with the test_and_clear_bit() that takes the wish */
	wish(conn, C3IW_WISH_TERMINATE);
}

void c3iw_conn_terminated(struct c3iw_conn *conn, bool received)
{
	wish(conn, C3IW_WISH_TERMINATED);
}
