// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Events to iw_cm, which panics if they come in a wrong order. An id gets either
 * a failed CONNECT_REPLY alone, or a success, perhaps DISCONNECT, and CLOSE.
 * Only an event with private data, or a listener's, can be refused.
 */
#include "cxgb3/cm/private.h"

static void set_address(struct sockaddr_storage *storage, __be32 ip, __be16 port)
{
	struct sockaddr_in *address = (struct sockaddr_in *)storage;

	address->sin_family = AF_INET;
	address->sin_addr.s_addr = ip;
	address->sin_port = port;
}

static void prepare(struct iw_cm_event *event, const struct c3iw_conn *conn,
		    enum iw_cm_event_type type)
{
	const struct cpl_tuple *tuple = &conn->tcp.path.tuple;

	*event = (struct iw_cm_event){ .event = type };
	set_address(&event->local_addr, tuple->local_ip, tuple->local_port);
	set_address(&event->remote_addr, tuple->peer_ip, tuple->peer_port);
}

static void add_private_data(struct iw_cm_event *event, const struct c3iw_conn *conn)
{
	event->private_data_len = conn->peer_frame.private_length;
	if (event->private_data_len)
		event->private_data = (void *)conn->peer_frame.private_data;
}

/* The peer's IRD becomes the consumer's initiator depth, its ORD the responder resources. */
static void add_depths(struct iw_cm_event *event, const struct c3iw_conn *conn, u8 ird, u8 ord)
{
	struct t3_mpa_depths depths = { .ird = ird, .ord = ord };

	depths = t3_mpa_peer_depths(&conn->peer_frame, depths);
	event->ird = depths.ird;
	event->ord = depths.ord;
}

void c3iw_report_to(struct c3iw_conn *conn, struct iw_cm_id *id)
{
	id->add_ref(id);
	conn->id = id;
	hash_add(conn->cm->by_id, &conn->id_node, (unsigned long)id);
}

int c3iw_report_request(struct c3iw_conn *conn)
{
	struct iw_cm_id *id = conn->listener->id;
	struct iw_cm_event event;

	prepare(&event, conn, IW_CM_EVENT_CONNECT_REQUEST);
	add_private_data(&event, conn);
	add_depths(&event, conn, T3_MAX_READ_DEPTH, T3_MAX_READ_DEPTH);
	event.provider_data = (void *)(unsigned long)conn->handle;
	return id->event_handler(id, &event);
}

int c3iw_report_success(struct c3iw_conn *conn)
{
	struct iw_cm_event event;
	int err;

	prepare(&event, conn,
		conn->initiator ? IW_CM_EVENT_CONNECT_REPLY : IW_CM_EVENT_ESTABLISHED);
	if (conn->initiator)
		add_private_data(&event, conn);
	add_depths(&event, conn, conn->terms.ord, conn->terms.ird);

	err = conn->id->event_handler(conn->id, &event);
	conn->agreed = !err;
	conn->announced = !err;
	return err;
}

void c3iw_report_disconnect(struct c3iw_conn *conn)
{
	struct iw_cm_event event;

	prepare(&event, conn, IW_CM_EVENT_DISCONNECT);
	conn->id->event_handler(conn->id, &event);
}

static void report_close(struct c3iw_conn *conn)
{
	struct iw_cm_event event;

	prepare(&event, conn, IW_CM_EVENT_CLOSE);
	/* An abort that the consumer asked for is no error. */
	event.status = conn->error == -ECONNABORTED ? 0 : conn->error;
	conn->id->event_handler(conn->id, &event);
}

static void report_failure(struct c3iw_conn *conn)
{
	struct iw_cm_id *id = conn->id;
	/* iw_cm translates mapped addresses back only after a success. */
	struct iw_cm_event event = {
		.event = IW_CM_EVENT_CONNECT_REPLY,
		.status = conn->error ?: -ECONNABORTED,
		.local_addr = id->local_addr,
		.remote_addr = id->remote_addr,
	};

	if (conn->peer_frame.rejected)
		add_private_data(&event, conn);
	if (!id->event_handler(id, &event))
		return;

	/* The id cannot be destroyed until this event has come. */
	event.private_data = NULL;
	event.private_data_len = 0;
	id->event_handler(id, &event);
}

void c3iw_report_end(struct c3iw_conn *conn)
{
	if (conn->qp)
		c3iw_qp_release(conn->qp);
	conn->qp = NULL;
	conn->qp_started = false;

	if (!conn->id)
		return;
	if (conn->agreed && !conn->announced)
		c3iw_report_success(conn);
	if (conn->announced)
		report_close(conn);
	else
		report_failure(conn);
	hash_del(&conn->id_node);
	conn->id->rem_ref(conn->id);
	conn->id = NULL;
}
