// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The ways in which a connection ends: close, Terminate, abort and time-out. */
#include "cxgb3/cm/private.h"

/* For a close that has gone wrong or is no longer awaited, before it is aborted. */
#define LINGER			(2 * HZ)
/* The QP is flushed only at the end, so a peer cannot take its time after a Terminate. */
#define TERMINATE_TIMEOUT	(10 * HZ)
/* The card sends each abort notice and each abort reply this often. */
#define ABORT_COPIES		2

static bool is_closing(const struct c3iw_conn *conn)
{
	return conn->state == C3IW_CONN_TERMINATING || conn->state == C3IW_CONN_CLOSING;
}

void c3iw_close_gracefully(struct c3iw_conn *conn)
{
	if (conn->qp_started)
		c3iw_qp_closing(conn->qp, true);
	t3_tcp_close(&conn->tcp);
	c3iw_conn_enter(conn, C3IW_CONN_CLOSING);
	if (conn->unclean)
		c3iw_conn_hurry(conn, TERMINATE_TIMEOUT);
}

void c3iw_close_terminate(struct c3iw_conn *conn, u16 cause)
{
	conn->unclean = true;
	t3_tcp_terminate(&conn->tcp, cause);
	c3iw_conn_enter(conn, C3IW_CONN_TERMINATING);
	c3iw_conn_hurry(conn, TERMINATE_TIMEOUT);
}

static void condemn(struct c3iw_conn *conn)
{
	conn->unclean = true;
	c3iw_listener_disown(conn);
	c3iw_accept_forget(conn);
	if (conn->qp_started)
		c3iw_qp_closing(conn->qp, false);
}

/* A started QP must wait for the last message. Nothing else has to. */
static void let_go(struct c3iw_conn *conn)
{
	condemn(conn);
	if (!conn->qp_started && !conn->stream.redial)
		c3iw_report_end(conn);
}

static void send_abort(struct c3iw_conn *conn)
{
	t3_tcp_abort(&conn->tcp);
	c3iw_conn_enter(conn, C3IW_CONN_ABORTING);
	let_go(conn);
}

void c3iw_close_abort(struct c3iw_conn *conn, int error, const char *reason)
{
	if (conn->state == C3IW_CONN_ENDED)
		return;
	if (reason)
		c3iw_conn_log(conn, "%s", reason);
	c3iw_conn_blame(conn, error);
	conn->stream.redial = false;

	switch (conn->state) {
	case C3IW_CONN_NEW:
		c3iw_conn_end(conn);
		break;
	case C3IW_CONN_CONNECTING:
		if (t3_tcp_withdraw(&conn->tcp)) {
			c3iw_conn_end(conn);
			break;
		}
		/* The card has no way to cancel a connect, and tries for minutes. */
		c3iw_conn_enter(conn, C3IW_CONN_ABANDONED);
		fallthrough;
	case C3IW_CONN_ABANDONED:
	case C3IW_CONN_ABORTING:
	case C3IW_CONN_RESET:
		let_go(conn);
		break;
	case C3IW_CONN_ACCEPTING:
		if (t3_tcp_withdraw(&conn->tcp)) {
			c3iw_conn_end(conn);
			break;
		}
		/* An abort, on the other queue, could overtake the accept. Wait for its outcome. */
		if (conn->has_deadline) {
			condemn(conn);
			c3iw_conn_hurry(conn, LINGER);
			break;
		}
		fallthrough;
	default:
		send_abort(conn);
	}
}

static void grant_orderly_wishes(struct c3iw_conn *conn)
{
	bool terminate = test_and_clear_bit(C3IW_WISH_TERMINATE, &conn->wishes);
	bool terminated = test_and_clear_bit(C3IW_WISH_TERMINATED, &conn->wishes);
	bool close = test_and_clear_bit(C3IW_WISH_CLOSE, &conn->wishes);

	if (terminate || terminated)
		conn->unclean = true;

	if (conn->state == C3IW_CONN_CLOSING) {
		/* Nothing can follow our FIN. */
		if (terminate || terminated)
			c3iw_conn_hurry(conn, LINGER);
	} else if (terminated) {
		c3iw_close_gracefully(conn);
	} else if (conn->state == C3IW_CONN_ESTABLISHED) {
		if (terminate)
			c3iw_close_terminate(conn, conn->terminate_cause);
		else if (close)
			c3iw_close_gracefully(conn);
	}
}

void c3iw_close_grant_wishes(struct c3iw_conn *conn)
{
	/* Read first: a close that was asked for before the abort is then seen too. */
	bool abort = test_bit_acquire(C3IW_WISH_ABORT, &conn->wishes);

	/* In the earlier states these wishes wait. */
	if (conn->state == C3IW_CONN_ESTABLISHED || is_closing(conn))
		grant_orderly_wishes(conn);
	if (!abort)
		return;

	/*
	 * Programs disconnect, or see an error, and destroy the QP at once. A
	 * reset now would drop their completed sends, or the Terminate.
	 */
	if (is_closing(conn)) {
		conn->unclean = true;
		c3iw_conn_hurry(conn, LINGER);
		return;
	}
	clear_bit(C3IW_WISH_ABORT, &conn->wishes);
	c3iw_close_abort(conn, -ECONNABORTED, NULL);
}

static const char *overdue(const struct c3iw_conn *conn)
{
	switch (conn->state) {
	case C3IW_CONN_CONNECTING:
		return "timed out: the peer does not answer";
	case C3IW_CONN_ACCEPTING:
		return "timed out: the peer does not complete the TCP handshake";
	case C3IW_CONN_AWAIT_FRAME:
		return "timed out: no whole MPA frame came from the peer";
	case C3IW_CONN_REQUESTED:
		return "timed out: the program neither accepted nor rejected it";
	case C3IW_CONN_STARTING:
		return "timed out: the card does not take in the posted receives";
	case C3IW_CONN_TERMINATING:
		return "timed out: the Terminate could not be sent";
	default:
		return "timed out: the peer does not close its side";
	}
}

void c3iw_close_expired(struct c3iw_conn *conn)
{
	if (conn->state == C3IW_CONN_ABORTING || conn->state == C3IW_CONN_RESET) {
		t3_adapter_timed_out(conn->cm->offload.adapter, "the abort of a connection");
		wake_up_all(&conn->cm->conn_ended);
	} else if (test_and_clear_bit(C3IW_WISH_ABORT, &conn->wishes) || conn->error) {
		c3iw_close_abort(conn, -ECONNABORTED, NULL);
	} else {
		c3iw_close_abort(conn, -ETIMEDOUT, overdue(conn));
	}
}

static void last_message(struct c3iw_conn *conn)
{
	if (conn->stream.redial)
		c3iw_connect_redial(conn);
	else
		c3iw_conn_end(conn);
}

static void peer_closed(struct c3iw_conn *conn)
{
	conn->stream.peer_closed = true;
	switch (conn->state) {
	case C3IW_CONN_AWAIT_FRAME:
		c3iw_connect_spurned(conn);
		if (conn->stream.redial) {
			send_abort(conn);
			break;
		}
		fallthrough;
	case C3IW_CONN_ACCEPTING:
	case C3IW_CONN_REQUESTED:
		c3iw_close_abort(conn, -ECONNRESET, "the peer closed it during the MPA exchange");
		break;
	case C3IW_CONN_ESTABLISHED:
		c3iw_close_gracefully(conn);
		c3iw_report_disconnect(conn);
		break;
	case C3IW_CONN_CLOSING:
		if (conn->stream.close_acked)
			last_message(conn);
		break;
	default:
		break;
	}
}

static void close_acked(struct c3iw_conn *conn)
{
	if (conn->state != C3IW_CONN_CLOSING)
		return;
	conn->stream.close_acked = true;
	if (conn->stream.peer_closed)
		last_message(conn);
}

/* Work was unfinished. Should the FIN still go out, what has been sent is not lost. */
static void closed_badly(struct c3iw_conn *conn)
{
	if (is_closing(conn)) {
		conn->unclean = true;
		c3iw_conn_hurry(conn, LINGER);
	} else if (conn->state == C3IW_CONN_STARTING || conn->state == C3IW_CONN_ESTABLISHED) {
		c3iw_close_abort(conn, -EIO, "the card has shut the QP down");
	}
}

/* The two notices may differ in their status. Earlier drivers went by the second. */
static void killed(struct c3iw_conn *conn, u8 status)
{
	/* A reset is how many programs leave an established connection. */
	if (status != CPL_ERR_CONN_RESET)
		c3iw_conn_log(conn, "%s", t3_cpl_status_name(status));
	else
		c3iw_connect_spurned(conn);
	if (!conn->stream.redial)
		c3iw_conn_blame(conn, t3_cpl_errno(status));
	last_message(conn);
}

static void abort_notice(struct c3iw_conn *conn, const struct t3_cpl_event *event)
{
	if (t3_cpl_is_advice(event->status)) {
		c3iw_route_probe(conn);
		return;
	}
	if (conn->stream.abort_notices == ABORT_COPIES)
		return;

	/* The reply is owed even if our own abort, or our refusal of the SYN, has crossed it. */
	if (++conn->stream.abort_notices == ABORT_COPIES)
		t3_tcp_answer_abort(&conn->tcp, event);

	if (conn->state == C3IW_CONN_RESET) {
		killed(conn, event->status);
	} else if (conn->state != C3IW_CONN_ABORTING && conn->state != C3IW_CONN_ENDED) {
		c3iw_conn_enter(conn, C3IW_CONN_RESET);
		condemn(conn);
	}
}

void c3iw_close_event(struct c3iw_conn *conn, const struct t3_cpl_event *event)
{
	/* A connect has no TID yet, so this is left over from the attempt before. */
	if (conn->state == C3IW_CONN_CONNECTING || conn->state == C3IW_CONN_ABANDONED)
		return;

	switch (event->opcode) {
	case CPL_PEER_CLOSE:
		peer_closed(conn);
		break;
	case CPL_CLOSE_CON_RPL:
		close_acked(conn);
		break;
	case CPL_RDMA_EC_STATUS:
		if (event->status)
			closed_badly(conn);
		break;
	case CPL_ABORT_REQ_RSS:
		abort_notice(conn, event);
		break;
	case CPL_ABORT_RPL_RSS:
		if (conn->state != C3IW_CONN_ABORTING)
			break;
		if (++conn->stream.abort_replies == ABORT_COPIES)
			last_message(conn);
		break;
	}
}
