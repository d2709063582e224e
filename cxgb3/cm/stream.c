// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What both roles do between the TCP handshake and RDMA mode. */
#include "cxgb3/cm/private.h"

int c3iw_stream_check_param(struct ib_device *ibdev, const struct iw_cm_conn_param *param)
{
	if (param->ird > T3_MAX_READ_DEPTH || param->ord > T3_MAX_READ_DEPTH) {
		ibdev_notice_ratelimited(ibdev, "read depths %u and %u refused: the limit is %u\n",
					 param->ord, param->ird, T3_MAX_READ_DEPTH);
		return -EINVAL;
	}
	if (param->private_data_len > T3_MPA_MAX_PRIVATE ||
	    (param->private_data_len && !param->private_data))
		return -EINVAL;
	return 0;
}

void c3iw_stream_send_frame(struct c3iw_conn *conn)
{
	conn->stream.acks_owed++;
	t3_tcp_send_frame(&conn->tcp);
}

static void collect_frame(struct c3iw_conn *conn, struct sk_buff *skb)
{
	struct c3iw_stream *stream = &conn->stream;
	enum t3_mpa_result result;

	/* An incomplete frame is shorter than the buffer. */
	if (!t3_tcp_read(&conn->tcp, skb, stream->frame + stream->received,
			 sizeof(stream->frame) - stream->received)) {
		c3iw_close_abort(conn, -EIO, "the card delivered data out of sequence");
		return;
	}
	stream->received += t3_event_of(skb)->received.length;

	result = t3_mpa_decode(&conn->peer_frame, stream->frame, stream->received, conn->initiator,
			       &conn->params.mpa);
	if (result == T3_MPA_INCOMPLETE)
		return;
	if (result != T3_MPA_OK) {
		c3iw_close_abort(conn, -EPROTO, t3_mpa_result_name(result));
		return;
	}

	t3_tcp_open_window(&conn->tcp, stream->received);
	if (conn->initiator)
		c3iw_connect_replied(conn);
	else
		c3iw_accept_requested(conn);
}

void c3iw_stream_received(struct c3iw_conn *conn, struct sk_buff *skb)
{
	switch (conn->state) {
	case C3IW_CONN_AWAIT_FRAME:
		collect_frame(conn, skb);
		break;
	case C3IW_CONN_REQUESTED:
	case C3IW_CONN_STARTING:
	case C3IW_CONN_ESTABLISHED:
	case C3IW_CONN_TERMINATING:
	case C3IW_CONN_CLOSING:
		/* These bytes cannot be handed back to the card, so the stream is broken. */
		c3iw_close_abort(conn, -EPROTO, t3_mpa_result_name(T3_MPA_TRAILING_DATA));
		break;
	default:
		break;
	}
}

int c3iw_stream_start(struct c3iw_conn *conn)
{
	struct t3_cpl init;
	int err;

	t3_tcp_prepare_rdma(&conn->tcp, &init, &conn->terms, conn->initiator);
	err = c3iw_qp_start(conn->qp, &init.rdma_init);
	if (err)
		return err;

	conn->qp_started = true;
	/* The card acknowledges RDMA_INIT only if it announces receives. */
	conn->stream.awaits_receives = init.rdma_init.receives;
	conn->stream.acks_owed += conn->stream.awaits_receives;
	t3_tcp_start_rdma(&conn->tcp, &init);
	c3iw_conn_enter(conn, C3IW_CONN_STARTING);
	return 0;
}

void c3iw_stream_advance(struct c3iw_conn *conn)
{
	/* Acknowledgements do not say what they are for, but RDMA_INIT's is the last. */
	if (conn->stream.awaits_receives && conn->stream.acks_owed)
		return;

	if (!conn->agreed) {
		c3iw_close_terminate(conn, conn->objection);
		return;
	}

	/* Sending the reply is what switches a responder's card to RDMA mode. */
	if (!conn->initiator)
		c3iw_stream_send_frame(conn);
	else if (conn->terms.rtr && !conn->stream.peer_closed)
		t3_tcp_send_rtr(&conn->tcp);
	c3iw_conn_enter(conn, C3IW_CONN_ESTABLISHED);

	if (c3iw_report_success(conn)) {
		c3iw_close_abort(conn, -ENOMEM, "no memory to report it");
	} else if (conn->stream.peer_closed) {
		c3iw_close_gracefully(conn);
		c3iw_report_disconnect(conn);
	}
}

void c3iw_stream_acked(struct c3iw_conn *conn, u16 requests)
{
	conn->stream.acks_owed -= min_t(u16, requests, conn->stream.acks_owed);
	if (conn->state == C3IW_CONN_STARTING)
		c3iw_stream_advance(conn);
}
