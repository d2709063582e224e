// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A connection's details in "rdma resource show cm_id -dd". */
#include <net/netlink.h>
#include <rdma/rdma_cm.h>
#include <rdma/restrack.h>

#include "cxgb3/cm/private.h"

/* Nothing holds @id for us, so only its address may be used. */
static struct c3iw_conn *conn_of(struct c3iw_cm *cm, const struct iw_cm_id *id)
{
	struct c3iw_conn *conn;

	hash_for_each_possible(cm->by_id, conn, id_node, (unsigned long)id)
		if (conn->id == id)
			return conn;
	return NULL;
}

static bool put_terms(struct sk_buff *msg, const struct c3iw_conn *conn)
{
	const struct t3_mpa_terms *terms = &conn->terms;

	return rdma_nl_put_driver_u32(msg, "segment_size", conn->tcp.segment_size) ||
	       rdma_nl_put_driver_u32(msg, "mpa_revision", conn->peer_frame.revision) ||
	       rdma_nl_put_driver_u32(msg, "crc", terms->crc) ||
	       rdma_nl_put_driver_u32(msg, "rx_markers", terms->receive_markers) ||
	       rdma_nl_put_driver_u32(msg, "tx_markers", terms->transmit_markers) ||
	       rdma_nl_put_driver_u32(msg, "ready_to_receive", terms->rtr) ||
	       rdma_nl_put_driver_u32(msg, "ord", terms->ord) ||
	       rdma_nl_put_driver_u32(msg, "ird", terms->ird);
}

static int put_conn(struct sk_buff *msg, const struct c3iw_conn *conn)
{
	struct nlattr *table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	char name[C3IW_CONN_NAME_SIZE];
	int tid = READ_ONCE(conn->tcp.tid);

	if (!table)
		return -EMSGSIZE;
	c3iw_conn_name(conn, name);
	if (rdma_nl_put_driver_string(msg, "state", c3iw_conn_state_name(conn->state)) ||
	    rdma_nl_put_driver_string(msg, "wire", name) ||
	    (tid != T3_NO_ID && rdma_nl_put_driver_u32(msg, "tid", tid)) ||
	    (conn->qp_started && put_terms(msg, conn))) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

int c3iw_fill_res_cm_id_entry(struct sk_buff *msg, struct rdma_cm_id *id)
{
	struct c3iw_cm *cm = c3iw_cm_of(id->device);
	struct c3iw_conn *conn;
	int err;

	c3iw_cm_lock(cm);
	conn = conn_of(cm, rdma_iw_cm_id(id));
	err = conn ? put_conn(msg, conn) : 0;
	c3iw_cm_unlock(cm);
	return err;
}
