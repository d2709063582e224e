// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The responder's side of set-up. */
#include "cxgb3/cm/private.h"

/* For the answer to a request whose listener has been destroyed. */
#define ORPHAN_TIMEOUT	(10 * HZ)

static int answer_syn(struct c3iw_conn *conn, const struct t3_cpl_event *syn)
{
	struct c3iw_listener *listener = conn->listener;
	struct iw_cm_id *id = listener->id;

	if (!id || conn->cm->refusing)
		return -ECONNREFUSED;
	list_add_tail(&conn->listener_node, &listener->half_open);
	conn->port = c3iw_port_get(listener->port);
	conn->tcp.path.tos = id->tos_set ? id->tos : syn->syn.tos;
	return c3iw_route_find(conn, syn) ?: t3_tcp_accept(&conn->tcp);
}

void c3iw_accept_syn(struct c3iw_conn *conn, const struct t3_cpl_event *syn)
{
	c3iw_conn_enlist(conn);
	conn->error = answer_syn(conn, syn);
	if (conn->error) {
		c3iw_conn_end(conn);
		return;
	}
	c3iw_conn_enter(conn, C3IW_CONN_ACCEPTING);
	c3iw_route_probe(conn);
}

void c3iw_accept_established(struct c3iw_conn *conn, const struct t3_cpl_event *event)
{
	if (conn->state != C3IW_CONN_ACCEPTING)
		return;
	t3_tcp_established(&conn->tcp, event);
	c3iw_conn_enter(conn, C3IW_CONN_AWAIT_FRAME);
	/* It was given up during the handshake. */
	if (conn->error)
		c3iw_close_abort(conn, conn->error, NULL);
}

static int send_rejection(struct c3iw_conn *conn, const void *private_data, u8 private_length)
{
	struct t3_mpa_frame reply;
	int err;

	c3iw_accept_forget(conn);
	/* Revision 0 has no such frame. */
	if (!conn->peer_frame.revision) {
		c3iw_close_abort(conn, -ECONNREFUSED, NULL);
		return 0;
	}

	t3_mpa_reject(&reply, &conn->peer_frame);
	reply.private_data = private_data;
	reply.private_length = private_data ? private_length : 0;
	err = t3_tcp_load_frame(&conn->tcp, &reply);
	if (err) {
		c3iw_close_abort(conn, err, NULL);
		return err;
	}
	c3iw_stream_send_frame(conn);
	c3iw_close_gracefully(conn);
	return 0;
}

void c3iw_accept_requested(struct c3iw_conn *conn)
{
	struct c3iw_cm *cm = conn->cm;
	int err;

	c3iw_conn_enter(conn, C3IW_CONN_REQUESTED);
	conn->reported_by = conn->listener;
	/* iw_cm may answer after the connection has gone, or never, so it gets no pointer. */
	err = xa_alloc_cyclic(&cm->requests, &conn->handle, conn, xa_limit_31b, &cm->next_handle,
			      GFP_KERNEL);
	if (err < 0)
		conn->handle = 0;
	else
		err = c3iw_report_request(conn);
	c3iw_listener_disown(conn);
	if (err) {
		c3iw_conn_log(conn, "rejected: the listener's backlog is full, or memory is short");
		send_rejection(conn, NULL, 0);
	}
}

void c3iw_accept_forget(struct c3iw_conn *conn)
{
	if (conn->handle)
		xa_erase(&conn->cm->requests, conn->handle);
	conn->handle = 0;
}

/*
 * iw_cm silently drops the requests that it still has queued when their listener
 * goes. They look just like those that the consumer is about to accept.
 */
void c3iw_accept_orphan(struct c3iw_listener *listener)
{
	struct c3iw_conn *conn;
	unsigned long handle;

	xa_for_each(&listener->cm->requests, handle, conn)
		if (conn->reported_by == listener)
			c3iw_conn_hurry(conn, ORPHAN_TIMEOUT);
}

static struct c3iw_conn *request_of(struct c3iw_cm *cm, const struct iw_cm_id *id)
{
	return xa_load(&cm->requests, (unsigned long)id->provider_data);
}

static int start(struct c3iw_conn *conn, const struct iw_cm_conn_param *param)
{
	struct t3_mpa_frame reply;
	struct c3iw_qp *qp;
	int err;

	err = c3iw_stream_check_param(conn->cm->ibdev, param);
	if (err)
		return err;
	conn->depths = (struct t3_mpa_depths){ .ird = param->ird, .ord = param->ord };
	t3_mpa_accept(&reply, &conn->terms, &conn->peer_frame, &conn->params.mpa, conn->depths);
	reply.private_data = param->private_data;
	reply.private_length = param->private_data_len;
	err = t3_tcp_load_frame(&conn->tcp, &reply);
	if (err)
		return err;

	qp = c3iw_qp_claim(conn->cm->ibdev, param->qpn, conn);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	conn->qp = qp;
	return c3iw_stream_start(conn);
}

static int accept(struct c3iw_conn *conn, struct iw_cm_id *id, const struct iw_cm_conn_param *param)
{
	int err = start(conn, param);

	if (err) {
		/* No reject will come, and no event may: the id is not ours yet. */
		c3iw_report_end(conn);
		send_rejection(conn, NULL, 0);
		return err;
	}
	c3iw_accept_forget(conn);
	c3iw_report_to(conn, id);
	conn->agreed = true;
	c3iw_stream_advance(conn);
	return 0;
}

int c3iw_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	struct c3iw_cm *cm = c3iw_cm_of(id->device);
	struct c3iw_conn *conn;
	int err;

	c3iw_cm_lock(cm);
	conn = request_of(cm, id);
	err = conn ? accept(conn, id, param) : -ECONNRESET;
	c3iw_cm_unlock(cm);
	return err;
}

int c3iw_reject(struct iw_cm_id *id, const void *private_data, u8 private_length)
{
	struct c3iw_cm *cm = c3iw_cm_of(id->device);
	struct c3iw_conn *conn;
	int err;

	c3iw_cm_lock(cm);
	conn = request_of(cm, id);
	err = conn ? send_rejection(conn, private_data, private_length) : -ECONNRESET;
	c3iw_cm_unlock(cm);
	return err;
}
