// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Listeners. */
#include <linux/slab.h>
#include <net/ipv6.h>

#include "cxgb3/cm/private.h"

/*
 * The card has no backlog, so we count the connections that have not sent their
 * request yet. Programs ask for as few as 1, and a dropped SYN costs its sender
 * seconds, so there is room for a burst on top.
 */
#define MAX_BACKLOG	4096
#define BURST		64

static struct c3iw_listener *listener_of(struct t3_server *server)
{
	return container_of(server, struct c3iw_listener, server);
}

static void listener_put(struct c3iw_listener *listener)
{
	if (refcount_dec_and_test(&listener->refs))
		kfree_rcu(listener, rcu);
}

struct t3_tcp *c3iw_listener_admit(struct t3_server *server)
{
	struct c3iw_listener *listener = listener_of(server);
	struct c3iw_conn *conn = NULL;

	if (!refcount_inc_not_zero(&listener->refs))
		return NULL;

	if (atomic_inc_return(&listener->num_half_open) <= listener->max_half_open)
		conn = c3iw_conn_alloc(listener->cm, 0, GFP_ATOMIC | __GFP_NOWARN);
	else
		ibdev_notice_ratelimited(listener->cm->ibdev,
					 "port %u: SYN dropped: %d connections are half open\n",
					 ntohs(listener->number), listener->max_half_open);
	if (!conn) {
		atomic_dec(&listener->num_half_open);
		listener_put(listener);
		return NULL;
	}
	conn->listener = listener;
	return &conn->tcp;
}

void c3iw_listener_disown(struct c3iw_conn *conn)
{
	struct c3iw_listener *listener = conn->listener;

	if (!listener)
		return;
	conn->listener = NULL;
	list_del_init(&conn->listener_node);
	atomic_dec(&listener->num_half_open);
	listener_put(listener);
}

void c3iw_listener_reply(struct t3_server *server, const struct t3_cpl_event *event)
{
	struct c3iw_listener *listener = listener_of(server);

	if (event->opcode == CPL_CLOSE_LISTSRV_RPL) {
		complete(&listener->closed);
		return;
	}
	listener->open_error = event->status ? t3_cpl_errno(event->status) : 0;
	complete(&listener->opened);
}

void c3iw_listener_stop(struct c3iw_listener *listener)
{
	t3_server_release(&listener->server);
	complete(&listener->opened);
	complete(&listener->closed);
}

/*
 * The IPv4 address to listen on. Wildcard and loopback listens are repeated on
 * every device and fail as a whole, so those that cannot reach the card give
 * -ENOENT, to be accepted and ignored.
 */
static int wire_address(const struct iw_cm_id *id, __be32 *ip, __be16 *port, bool *mapped)
{
	const struct sockaddr_in6 *asked = (const struct sockaddr_in6 *)&id->local_addr;
	const struct sockaddr_in *wire = (const struct sockaddr_in *)&id->m_local_addr;

	if (wire->sin_family == AF_INET) {
		*ip = wire->sin_addr.s_addr;
		*port = wire->sin_port;
		*mapped = c3iw_port_is_mapped(id);
		return ipv4_is_loopback(*ip) ? -ENOENT : 0;
	}
	if (asked->sin6_family != AF_INET6)
		return -EAFNOSUPPORT;
	if (ipv6_addr_loopback(&asked->sin6_addr))
		return -ENOENT;
	if (!ipv6_addr_any(&asked->sin6_addr))
		return -EAFNOSUPPORT;

	/* It covers IPv4 too, whose peers know nothing of an IPv6 mapping. */
	*ip = htonl(INADDR_ANY);
	*port = asked->sin6_port;
	*mapped = false;
	return id->afonly ? -ENOENT : 0;
}

/* Stops reporting, and aborts the connections that the consumer has not heard of. */
static void disconnect_id(struct c3iw_listener *listener)
{
	struct c3iw_conn *conn, *next;

	listener->id->rem_ref(listener->id);
	listener->id = NULL;
	list_for_each_entry_safe(conn, next, &listener->half_open, listener_node)
		c3iw_close_abort(conn, -ECONNREFUSED, NULL);
	c3iw_accept_orphan(listener);
}

static bool card_answers(struct c3iw_listener *listener, struct completion *answer)
{
	if (wait_for_completion_timeout(answer, T3_CARD_TIMEOUT))
		return true;
	t3_adapter_timed_out(listener->cm->offload.adapter, "a request about a listener");
	return false;
}

static int open_on_card(struct c3iw_listener *listener, struct iw_cm_id *id, __be32 ip)
{
	struct c3iw_cm *cm = listener->cm;
	struct c3iw_conn_params params;
	int err = -ENODEV;

	c3iw_conn_params_get(&params);
	c3iw_cm_lock(cm);
	if (!cm->refusing)
		err = t3_server_open(&listener->server, &cm->offload, ip, listener->number,
				     &params.tcp);
	if (!err) {
		id->add_ref(id);
		listener->id = id;
		list_add(&listener->node, &cm->listeners);
	}
	c3iw_cm_unlock(cm);
	if (err)
		return err;

	err = card_answers(listener, &listener->opened) ? listener->open_error : -ETIMEDOUT;
	if (err) {
		c3iw_cm_lock(cm);
		disconnect_id(listener);
		t3_server_release(&listener->server);
		list_del(&listener->node);
		c3iw_cm_unlock(cm);
	}
	return err;
}

static struct c3iw_listener *listener_alloc(struct c3iw_cm *cm, __be16 number)
{
	struct c3iw_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL);

	if (!listener)
		return NULL;
	listener->cm = cm;
	listener->number = number;
	/* What a waiter sees if the card dies first. */
	listener->open_error = -ENODEV;
	refcount_set(&listener->refs, 1);
	INIT_LIST_HEAD(&listener->half_open);
	init_completion(&listener->opened);
	init_completion(&listener->closed);
	return listener;
}

int c3iw_create_listen(struct iw_cm_id *id, int backlog)
{
	struct c3iw_listener *listener;
	struct c3iw_port *port = NULL;
	__be16 number;
	bool mapped;
	__be32 ip;
	int err;

	id->provider_data = NULL;
	err = wire_address(id, &ip, &number, &mapped);
	if (err == -ENOENT)
		return 0;
	if (err) {
		ibdev_notice_ratelimited(id->device, "cannot listen on %pISpc: the card has no IPv6\n",
					 &id->local_addr);
		return err;
	}

	if (!mapped)
		port = c3iw_port_share(ip, number);
	if (IS_ERR(port)) {
		ibdev_notice_ratelimited(id->device, "cannot reserve TCP port %pI4:%u: %pe\n",
					 &ip, ntohs(number), port);
		return PTR_ERR(port);
	}
	listener = listener_alloc(c3iw_cm_of(id->device), number);
	if (!listener) {
		err = -ENOMEM;
		goto put_port;
	}
	listener->port = port;
	listener->max_half_open = clamp(backlog, 0, MAX_BACKLOG) + BURST;
	err = open_on_card(listener, id, ip);
	if (err)
		goto put_listener;
	id->provider_data = listener;
	return 0;

put_listener:
	listener_put(listener);
put_port:
	c3iw_port_put(port);
	return err;
}

int c3iw_destroy_listen(struct iw_cm_id *id)
{
	struct c3iw_listener *listener = id->provider_data;
	struct c3iw_cm *cm;

	if (!listener)
		return 0;
	cm = listener->cm;

	c3iw_cm_lock(cm);
	/* First, so that a peer that tries again after the abort is refused. */
	t3_server_close(&listener->server);
	disconnect_id(listener);
	c3iw_cm_unlock(cm);

	/* SYNs can name the listener's id until the card has answered. */
	if (!t3_adapter_dead(cm->offload.adapter))
		card_answers(listener, &listener->closed);

	c3iw_cm_lock(cm);
	t3_server_release(&listener->server);
	list_del(&listener->node);
	c3iw_cm_unlock(cm);

	c3iw_port_put(listener->port);
	listener_put(listener);
	return 0;
}
