/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tracepoints that follow a connection. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM iw_cxgb3_cm

#if !defined(C3IW_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define C3IW_CM_TRACE_H

#include <linux/tracepoint.h>

#include "cxgb3/cm/private.h"

TRACE_EVENT(c3iw_conn_state,
	    TP_PROTO(const struct c3iw_conn *conn, enum c3iw_conn_state next),
	    TP_ARGS(conn, next),
	    TP_STRUCT__entry(__array(u8, local_ip, 4)
			     __array(u8, peer_ip, 4)
			     __field(u16, local_port)
			     __field(u16, peer_port)
			     __field(int, tid)
			     __field(int, error)
			     __array(char, from, 16)
			     __array(char, to, 16)),
	    TP_fast_assign(memcpy(__entry->local_ip, &conn->tcp.path.tuple.local_ip, 4);
			   memcpy(__entry->peer_ip, &conn->tcp.path.tuple.peer_ip, 4);
			   __entry->local_port = ntohs(conn->tcp.path.tuple.local_port);
			   __entry->peer_port = ntohs(conn->tcp.path.tuple.peer_port);
			   __entry->tid = READ_ONCE(conn->tcp.tid);
			   __entry->error = conn->error;
			   strscpy_pad(__entry->from, c3iw_conn_state_name(conn->state), 16);
			   strscpy_pad(__entry->to, c3iw_conn_state_name(next), 16);),
	    TP_printk("local=%pI4:%u peer=%pI4:%u tid=%d %s -> %s error=%d",
		      __entry->local_ip, __entry->local_port, __entry->peer_ip,
		      __entry->peer_port, __entry->tid, __entry->from, __entry->to,
		      __entry->error));

TRACE_EVENT(c3iw_conn_message,
	    TP_PROTO(const struct c3iw_conn *conn, const struct t3_cpl_event *event),
	    TP_ARGS(conn, event),
	    TP_STRUCT__entry(__field(int, tid)
			     __field(u8, opcode)
			     __field(u8, status)),
	    TP_fast_assign(__entry->tid = READ_ONCE(conn->tcp.tid);
			   __entry->opcode = event->opcode;
			   __entry->status = event->status;),
	    TP_printk("tid=%d opcode=%#x status=%u", __entry->tid, __entry->opcode,
		      __entry->status));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
