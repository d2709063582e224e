/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Inside the connection manager.
 *
 * One mutex per adapter guards all its connections and listeners, and is held
 * over each whole transition. Messages from the card and requests from a QP
 * come in atomic context; they are queued on the connection, whose work item
 * serves them and its deadline.
 *
 * Lock order: RTNL, cxgb3's client mutex, the list of managers, c3iw_cm.lock,
 * then any one of: the port reservations, a QP's locks, an iw_cm id's lock, an
 * L2 entry's lock. Removal takes c3iw_cm.lock under RTNL, so its holders never
 * take RTNL, and never wait for the card or for a work item.
 */
#ifndef C3IW_CM_PRIVATE_H
#define C3IW_CM_PRIVATE_H

#include <linux/hashtable.h>
#include <linux/refcount.h>
#include <linux/sched/mm.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "cxgb3/cm/cm.h"
#include "cxgb3/params.h"
#include "hal/offload.h"

struct c3iw_port;

struct c3iw_cm {
	struct ib_device *ibdev;
	struct t3_offload offload;
	struct workqueue_struct *wq;
	struct list_head node;		/* in the list of managers */
	wait_queue_head_t conn_ended;

	struct mutex lock;		/* guards the rest, and all that it leads to */
	unsigned int noio_flags;	/* of the task that holds the lock */
	bool refusing;			/* the device is going, and cxgb3's tables with it */
	struct list_head conns;
	unsigned int num_conns;
	struct list_head listeners;
	/* Connections that await accept or reject, by the handle that iw_cm has. */
	struct xarray requests;
	u32 next_handle;
	DECLARE_HASHTABLE(by_id, 10);	/* connections that have an id, by its address */
};

/* Reclaim may wait for a storage consumer, which needs this lock to reconnect. */
static inline void c3iw_cm_lock(struct c3iw_cm *cm)
{
	mutex_lock(&cm->lock);
	cm->noio_flags = memalloc_noio_save();
}

static inline void c3iw_cm_unlock(struct c3iw_cm *cm)
{
	memalloc_noio_restore(cm->noio_flags);
	mutex_unlock(&cm->lock);
}

struct c3iw_listener {
	struct c3iw_cm *cm;
	struct t3_server server;
	struct list_head node;
	refcount_t refs;
	struct rcu_head rcu;

	struct iw_cm_id *id;		/* NULL once it is destroyed */
	struct c3iw_port *port;		/* valid while @id is; NULL if the port mapper holds it */
	__be16 number;

	/* Connections not yet reported. They are counted before they are listed. */
	struct list_head half_open;
	atomic_t num_half_open;
	int max_half_open;

	struct completion opened, closed;
	int open_error;
};

enum c3iw_conn_state {
	C3IW_CONN_NEW,
	C3IW_CONN_CONNECTING,		/* for ARP, then for the SYN's answer */
	C3IW_CONN_ABANDONED,		/* likewise, but nobody wants the connection */
	C3IW_CONN_ACCEPTING,		/* for ARP, then for the handshake's end */
	C3IW_CONN_AWAIT_FRAME,		/* for the peer's MPA request or reply */
	C3IW_CONN_REQUESTED,		/* for the consumer's accept or reject */
	C3IW_CONN_STARTING,		/* for the card to take in the posted receives */
	C3IW_CONN_ESTABLISHED,
	C3IW_CONN_TERMINATING,		/* for the card to send our Terminate */
	C3IW_CONN_CLOSING,		/* for both FINs to be acknowledged */
	C3IW_CONN_ABORTING,		/* for both replies to our abort */
	C3IW_CONN_RESET,		/* for the card's second abort notice */
	C3IW_CONN_ENDED,
};

/* What a QP has asked for. */
enum c3iw_conn_wish {
	C3IW_WISH_CLOSE,
	C3IW_WISH_ABORT,
	C3IW_WISH_TERMINATE,
	C3IW_WISH_TERMINATED,
};

/* The progress of one TCP connection. An initiator may need a second. */
struct c3iw_stream {
	u8 acks_owed;
	bool awaits_receives;		/* RDMA_INIT will be acknowledged */
	u8 abort_notices;
	u8 abort_replies;
	bool peer_closed;
	bool close_acked;
	bool redial;			/* when it ends, try again with revision 1 */
	u32 received;
	u8 frame[T3_MPA_MAX_FRAME];
};

struct c3iw_conn {
	struct c3iw_cm *cm;
	struct t3_tcp tcp;
	struct c3iw_conn_params params;
	bool initiator;

	/* These need no lock. One reference lasts until the end, one is the work item's. */
	refcount_t refs;
	struct rcu_head rcu;
	struct delayed_work work;
	struct sk_buff_head inbox;
	unsigned long wishes;
	u16 terminate_cause;		/* published by C3IW_WISH_TERMINATE */

	struct list_head node;
	enum c3iw_conn_state state;
	bool has_deadline;
	unsigned long deadline;
	int error;			/* the first reason why it failed */

	struct dst_entry *route;
	bool next_hop_lost;		/* so it is probed again */
	int ifindex;
	struct c3iw_port *port;		/* NULL if the port mapper holds it */
	bool port_changed;

	/* A responder's, until it is reported. */
	struct c3iw_listener *listener;
	struct list_head listener_node;
	/* A responder's, from then until it is answered; else 0. */
	u32 handle;
	const void *reported_by;	/* the listener, which may be gone */

	struct iw_cm_id *id;
	struct hlist_node id_node;
	bool agreed;			/* the consumer is owed a success */
	bool announced;			/* and has had it */

	struct c3iw_qp *qp;
	bool qp_started;
	bool unclean;			/* the QP must end in error, even after two FINs */

	struct c3iw_stream stream;
	struct t3_mpa_frame peer_frame;	/* points into @stream */
	struct t3_mpa_terms terms;
	u16 objection;			/* the Terminate for a reply that we cannot meet */
	struct t3_mpa_depths depths;
	u8 private_length;
	u8 private_data[];		/* an initiator's */
};

/* All that follow need c3iw_cm.lock, unless they say otherwise or are device operations. */

/* conn.c. The first three take no lock. */
struct c3iw_conn *c3iw_conn_alloc(struct c3iw_cm *cm, u8 private_length, gfp_t gfp);
void c3iw_conn_receive(struct t3_tcp *tcp, struct sk_buff *skb);
__printf(2, 3) void c3iw_conn_log(const struct c3iw_conn *conn, const char *format, ...);
void c3iw_conn_enlist(struct c3iw_conn *conn);
void c3iw_conn_enter(struct c3iw_conn *conn, enum c3iw_conn_state state);
/* Brings the deadline forward to at most @timeout from now. */
void c3iw_conn_hurry(struct c3iw_conn *conn, unsigned long timeout);
/* The card is done with @conn. Its memory stays until the lock is dropped. */
void c3iw_conn_end(struct c3iw_conn *conn);
const char *c3iw_conn_state_name(enum c3iw_conn_state state);

/* connect.c */
int c3iw_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param);
void c3iw_connect_established(struct c3iw_conn *conn, const struct t3_cpl_event *event);
void c3iw_connect_failed(struct c3iw_conn *conn, u8 status);
void c3iw_connect_replied(struct c3iw_conn *conn);
/* The peer has ended the connection. Notes whether revision 1 deserves a try. */
void c3iw_connect_spurned(struct c3iw_conn *conn);
void c3iw_connect_redial(struct c3iw_conn *conn);

/* listen.c. The first two are called in soft interrupt. */
struct t3_tcp *c3iw_listener_admit(struct t3_server *server);
void c3iw_listener_reply(struct t3_server *server, const struct t3_cpl_event *event);
int c3iw_create_listen(struct iw_cm_id *id, int backlog);
int c3iw_destroy_listen(struct iw_cm_id *id);
void c3iw_listener_stop(struct c3iw_listener *listener);
void c3iw_listener_disown(struct c3iw_conn *conn);

/* accept.c */
void c3iw_accept_syn(struct c3iw_conn *conn, const struct t3_cpl_event *syn);
void c3iw_accept_established(struct c3iw_conn *conn, const struct t3_cpl_event *event);
void c3iw_accept_requested(struct c3iw_conn *conn);
void c3iw_accept_forget(struct c3iw_conn *conn);
void c3iw_accept_orphan(struct c3iw_listener *listener);
int c3iw_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param);
int c3iw_reject(struct iw_cm_id *id, const void *private_data, u8 private_length);

/* stream.c. The first takes no lock. */
int c3iw_stream_check_param(struct ib_device *ibdev, const struct iw_cm_conn_param *param);
void c3iw_stream_send_frame(struct c3iw_conn *conn);
void c3iw_stream_received(struct c3iw_conn *conn, struct sk_buff *skb);
void c3iw_stream_acked(struct c3iw_conn *conn, u16 requests);
/* Sends RDMA_INIT. On success, c3iw_stream_advance() must follow. */
int c3iw_stream_start(struct c3iw_conn *conn);
void c3iw_stream_advance(struct c3iw_conn *conn);

/* close.c */
void c3iw_close_gracefully(struct c3iw_conn *conn);
void c3iw_close_terminate(struct c3iw_conn *conn, u16 cause);
/* In any state. Logs @reason, unless it is NULL. */
void c3iw_close_abort(struct c3iw_conn *conn, int error, const char *reason);
void c3iw_close_grant_wishes(struct c3iw_conn *conn);
void c3iw_close_expired(struct c3iw_conn *conn);
void c3iw_close_event(struct c3iw_conn *conn, const struct t3_cpl_event *event);

/* details.c */
int c3iw_fill_res_cm_id_entry(struct sk_buff *msg, struct rdma_cm_id *id);

/* report.c */
void c3iw_report_to(struct c3iw_conn *conn, struct iw_cm_id *id);
int c3iw_report_request(struct c3iw_conn *conn);
int c3iw_report_success(struct c3iw_conn *conn);
void c3iw_report_disconnect(struct c3iw_conn *conn);
/* Lets go of the QP and, with its last event, of the id. May be repeated. */
void c3iw_report_end(struct c3iw_conn *conn);

/* route.c. @syn is NULL for an initiator. */
int c3iw_route_find(struct c3iw_conn *conn, const struct t3_cpl_event *syn);
void c3iw_route_probe(struct c3iw_conn *conn);
void c3iw_route_drop(struct c3iw_conn *conn);
/* Under RCU instead: the port that @netdev is, or is a VLAN on; else negative. */
int c3iw_route_port(const struct c3iw_cm *cm, struct net_device *netdev);

/* port.c. These have a lock of their own. */
struct c3iw_port *c3iw_port_reserve(__be32 ip, __be16 *number);
struct c3iw_port *c3iw_port_share(__be32 ip, __be16 number);
struct c3iw_port *c3iw_port_get(struct c3iw_port *port);
void c3iw_port_put(struct c3iw_port *port);
/* The port mapper has reserved a port for @id. */
bool c3iw_port_is_mapped(const struct iw_cm_id *id);

static inline void c3iw_conn_blame(struct c3iw_conn *conn, int error)
{
	if (!conn->error)
		conn->error = error;
}

#endif
