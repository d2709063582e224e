/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The seam between the connection manager and the rest of the driver. */
#ifndef C3IW_CM_H
#define C3IW_CM_H

#include <rdma/iw_cm.h>

#include "core/cqe.h"
#include "hal/adapter.h"

struct c3iw_cm;
struct c3iw_conn;
struct c3iw_qp;
struct seq_file;

/* Before the driver registers with cxgb3, and after it has unregistered. */
int c3iw_cm_module_init(void);
void c3iw_cm_module_exit(void);

/* Inside cxgb3's "add", perhaps under RTNL, before @ibdev is registered. May give an ERR_PTR. */
struct c3iw_cm *c3iw_cm_create(struct ib_device *ibdev, struct t3_adapter *adapter);
/*
 * Before ib_unregister_device(), which would wait for connects in progress:
 * fails them, and all later ones. Does not wait for the card.
 */
void c3iw_cm_refuse(struct c3iw_cm *cm);
/* After ib_unregister_device(): waits, bounded, for connections to end. */
void c3iw_cm_drain(struct c3iw_cm *cm);
/*
 * After t3_adapter_kill(), while cxgb3's tables still exist, perhaps under
 * RTNL. Ends every connection and listener locally, with their events and
 * c3iw_qp_release(), and returns all ids and L2 entries. Called once. iw_cm
 * may go on calling afterwards.
 */
void c3iw_cm_stop(struct c3iw_cm *cm);
/* After both c3iw_cm_stop() and ib_unregister_device(). */
void c3iw_cm_destroy(struct c3iw_cm *cm);
/* "name count" lines for everything in use. */
void c3iw_cm_show_resources(struct c3iw_cm *cm, struct seq_file *seq);

/* The iw_ operations, except those on QPs, and fill_res_cm_id_entry. */
extern const struct ib_device_ops c3iw_cm_ops;

/*
 * Requests of a QP to the connection that has claimed it. They are made under
 * the QP's spinlock with interrupts off, so they only queue work. All may come
 * in any state, and more than once. After an abort, c3iw_qp_release()
 * and the last iw_cm event follow within T3_CARD_TIMEOUT.
 */
void c3iw_conn_close(struct c3iw_conn *conn);
void c3iw_conn_abort(struct c3iw_conn *conn);
/* Sends a Terminate for the error @cause, or NULL for the consumer's wish. */
void c3iw_conn_terminate(struct c3iw_conn *conn, const struct t3_cqe *cause);
/* The card has sent our Terminate, or has @received the peer's. */
void c3iw_conn_terminated(struct c3iw_conn *conn, bool received);

/* For logs: "192.0.2.1:7174 from 192.0.2.2:40000". Any context. */
#define C3IW_CONN_NAME_SIZE	52
void c3iw_conn_name(const struct c3iw_conn *conn, char name[C3IW_CONN_NAME_SIZE]);

/* What the rest offers in return. None of these sleeps. */
struct c3iw_cm *c3iw_cm_of(struct ib_device *ibdev);

/*
 * Ties an idle QP to @conn, or returns an ERR_PTR. The QP stays, and may call
 * on @conn, until it is released.
 */
struct c3iw_qp *c3iw_qp_claim(struct ib_device *ibdev, u32 qpn, struct c3iw_conn *conn);
/*
 * Ends the claim. A QP that was started is flushed, so that must wait for the
 * connection's last message or the card's death, and precede IW_CM_EVENT_CLOSE.
 */
void c3iw_qp_release(struct c3iw_qp *qp);
/*
 * Moves the QP to RTS, and completes @init, in which the caller has set the
 * header, mpa, segment_size, flags, ord, ird and first_sequence. The caller
 * sends it. Fails, leaving the claim, if the consumer has given up on the QP.
 */
int c3iw_qp_start(struct c3iw_qp *qp, struct t3_rdma_init_wr *init);
/* The connection has begun to close or, if not @graceful, to abort. */
void c3iw_qp_closing(struct c3iw_qp *qp, bool graceful);

#endif
