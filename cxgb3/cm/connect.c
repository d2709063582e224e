// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The initiator's side of set-up. */
#include "cxgb3/cm/private.h"

/* With @number 0, or one that the host's TCP has in use, any free port does. */
static int reserve_port(struct c3iw_conn *conn, __be16 number)
{
	struct cpl_tuple *tuple = &conn->tcp.path.tuple;
	struct c3iw_port *port = c3iw_port_reserve(tuple->local_ip, &number);

	if (port == ERR_PTR(-EADDRINUSE) && number) {
		number = 0;
		port = c3iw_port_reserve(tuple->local_ip, &number);
	}
	if (IS_ERR(port))
		return PTR_ERR(port);

	c3iw_port_put(conn->port);
	conn->port = port;
	tuple->local_port = number;
	return 0;
}

static int dial(struct c3iw_conn *conn)
{
	struct t3_mpa_frame request;
	int err;

	t3_mpa_request(&request, &conn->params.mpa, conn->depths);
	request.private_data = conn->private_data;
	request.private_length = conn->private_length;
	err = t3_tcp_load_frame(&conn->tcp, &request);
	if (err)
		return err;

	c3iw_route_probe(conn);
	err = t3_tcp_connect(&conn->tcp);
	if (err)
		return err;
	c3iw_conn_enter(conn, C3IW_CONN_CONNECTING);
	return 0;
}

/* Either card may still know the old port, so take another. */
static void dial_again(struct c3iw_conn *conn)
{
	int err;

	t3_tcp_release(&conn->tcp);
	memset(&conn->stream, 0, sizeof(conn->stream));
	conn->unclean = false;
	conn->port_changed = true;
	err = reserve_port(conn, 0) ?: dial(conn);
	if (err) {
		c3iw_conn_blame(conn, err);
		c3iw_conn_end(conn);
	}
}

static int begin(struct c3iw_conn *conn, struct iw_cm_id *id, u32 qpn)
{
	struct c3iw_cm *cm = conn->cm;
	struct c3iw_qp *qp;
	int err;

	if (cm->refusing)
		return -ENODEV;
	qp = c3iw_qp_claim(cm->ibdev, qpn, conn);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	conn->qp = qp;

	err = c3iw_route_find(conn, NULL);
	if (!err && !c3iw_port_is_mapped(id))
		err = reserve_port(conn, conn->tcp.path.tuple.local_port);
	return err ?: dial(conn);
}

int c3iw_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	const struct sockaddr_in *local = (const struct sockaddr_in *)&id->m_local_addr;
	const struct sockaddr_in *peer = (const struct sockaddr_in *)&id->m_remote_addr;
	struct c3iw_cm *cm = c3iw_cm_of(id->device);
	struct c3iw_conn *conn;
	int err;

	if (local->sin_family != AF_INET || peer->sin_family != AF_INET) {
		ibdev_notice_ratelimited(id->device, "cannot connect to %pISpc: the card has no IPv6\n",
					 &id->remote_addr);
		return -EAFNOSUPPORT;
	}
	err = c3iw_stream_check_param(id->device, param);
	if (err)
		return err;

	conn = c3iw_conn_alloc(cm, param->private_data_len, GFP_KERNEL);
	if (!conn)
		return -ENOMEM;
	conn->initiator = true;
	conn->depths = (struct t3_mpa_depths){ .ird = param->ird, .ord = param->ord };
	if (conn->private_length)
		memcpy(conn->private_data, param->private_data, conn->private_length);
	conn->tcp.path.tos = id->tos_set ? id->tos : 0;
	conn->tcp.path.tuple = (struct cpl_tuple){
		.local_ip = local->sin_addr.s_addr,
		.local_port = local->sin_port,
		.peer_ip = peer->sin_addr.s_addr,
		.peer_port = peer->sin_port,
	};

	c3iw_cm_lock(cm);
	c3iw_conn_enlist(conn);
	err = begin(conn, id, param->qpn);
	if (err)
		c3iw_conn_end(conn);
	else
		c3iw_report_to(conn, id);
	c3iw_cm_unlock(cm);
	return err;
}

void c3iw_connect_established(struct c3iw_conn *conn, const struct t3_cpl_event *event)
{
	bool wanted = conn->state == C3IW_CONN_CONNECTING;

	if (!wanted && conn->state != C3IW_CONN_ABANDONED)
		return;
	t3_tcp_established(&conn->tcp, event);
	c3iw_conn_enter(conn, C3IW_CONN_AWAIT_FRAME);
	if (wanted)
		c3iw_stream_send_frame(conn);
	else
		c3iw_close_abort(conn, -ECONNABORTED, NULL);
}

/* Also what becomes of an accept when ARP fails. */
void c3iw_connect_failed(struct c3iw_conn *conn, u8 status)
{
	if (conn->state == C3IW_CONN_ABANDONED) {
		c3iw_conn_end(conn);
		return;
	}
	if (conn->state != C3IW_CONN_CONNECTING && conn->state != C3IW_CONN_ACCEPTING)
		return;

	if (status == CPL_ERR_CONN_EXIST && !conn->port_changed) {
		dial_again(conn);
		return;
	}
	if (status == CPL_ERR_CONN_RESET) {
		c3iw_conn_blame(conn, -ECONNREFUSED);
	} else {
		c3iw_conn_log(conn, "%s", t3_cpl_status_name(status));
		c3iw_conn_blame(conn, t3_cpl_errno(status));
	}
	c3iw_conn_end(conn);
}

void c3iw_connect_replied(struct c3iw_conn *conn)
{
	enum t3_mpa_result result;
	int err;

	if (conn->peer_frame.rejected) {
		c3iw_close_abort(conn, -ECONNREFUSED, NULL);
		return;
	}

	result = t3_mpa_conclude(&conn->terms, &conn->peer_frame, &conn->params.mpa, conn->depths);
	if (result != T3_MPA_OK) {
		/* RFC 6581 wants a Terminate, and the card sends one only in RDMA mode. */
		c3iw_conn_log(conn, "%s", t3_mpa_result_name(result));
		c3iw_conn_blame(conn, -EPROTO);
		conn->objection = result == T3_MPA_IRD_TOO_LOW ? MPA_INSUFFICIENT_IRD :
								 MPA_NO_MATCHING_RTR;
	}
	err = c3iw_stream_start(conn);
	if (err) {
		c3iw_close_abort(conn, -ECONNABORTED, NULL);
		return;
	}
	conn->agreed = result == T3_MPA_OK;
	c3iw_stream_advance(conn);
}

void c3iw_connect_spurned(struct c3iw_conn *conn)
{
	conn->stream.redial = conn->initiator && !conn->error && !conn->stream.received &&
			      conn->params.mpa.revision == MPA_REVISION_ENHANCED;
}

void c3iw_connect_redial(struct c3iw_conn *conn)
{
	conn->params.mpa.revision = 1;
	dial_again(conn);
}
