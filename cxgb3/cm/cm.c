// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* An adapter's connection manager from start to end, and its view of the network. */
#include <linux/if_vlan.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <net/netevent.h>

#include "cxgb3/cm/private.h"

/* For connects that the card is still trying when the module is unloaded. */
#define ABANDONED_TIMEOUT	HZ

/* Those not yet stopped. Read under RCU or the mutex. */
static LIST_HEAD(managers);
static DEFINE_MUTEX(managers_lock);

static const struct t3_offload_ops offload_ops = {
	.receive = c3iw_conn_receive,
	.admit = c3iw_listener_admit,
	.server_reply = c3iw_listener_reply,
};

const struct ib_device_ops c3iw_cm_ops = {
	.fill_res_cm_id_entry = c3iw_fill_res_cm_id_entry,
	.iw_accept = c3iw_accept,
	.iw_connect = c3iw_connect,
	.iw_create_listen = c3iw_create_listen,
	.iw_destroy_listen = c3iw_destroy_listen,
	.iw_reject = c3iw_reject,
};

struct c3iw_cm *c3iw_cm_create(struct ib_device *ibdev, struct t3_adapter *adapter)
{
	struct c3iw_cm *cm = kzalloc(sizeof(*cm), GFP_KERNEL);
	int err;

	if (!cm)
		return ERR_PTR(-ENOMEM);
	err = t3_offload_init(&cm->offload, adapter, &offload_ops);
	if (err)
		goto free_cm;
	/* Storage consumers reconnect in order to free memory. */
	cm->wq = alloc_ordered_workqueue("iw_cxgb3_cm", WQ_MEM_RECLAIM);
	if (!cm->wq) {
		err = -ENOMEM;
		goto free_cm;
	}
	cm->ibdev = ibdev;
	init_waitqueue_head(&cm->conn_ended);
	mutex_init(&cm->lock);
	INIT_LIST_HEAD(&cm->conns);
	INIT_LIST_HEAD(&cm->listeners);
	xa_init_flags(&cm->requests, XA_FLAGS_ALLOC1);
	hash_init(cm->by_id);

	mutex_lock(&managers_lock);
	list_add_rcu(&cm->node, &managers);
	mutex_unlock(&managers_lock);
	return cm;

free_cm:
	kfree(cm);
	return ERR_PTR(err);
}

void c3iw_cm_refuse(struct c3iw_cm *cm)
{
	struct c3iw_conn *conn, *next;

	c3iw_cm_lock(cm);
	cm->refusing = true;
	list_for_each_entry_safe(conn, next, &cm->conns, node)
		if (conn->id && !conn->announced)
			c3iw_close_abort(conn, -ENODEV, NULL);
	c3iw_cm_unlock(cm);
}

void c3iw_cm_drain(struct c3iw_cm *cm)
{
	struct c3iw_conn *conn, *next;

	c3iw_cm_lock(cm);
	cm->refusing = true;
	list_for_each_entry_safe(conn, next, &cm->conns, node)
		c3iw_close_abort(conn, -ENODEV, NULL);
	c3iw_cm_unlock(cm);

	wait_event_timeout(cm->conn_ended, !READ_ONCE(cm->num_conns), ABANDONED_TIMEOUT);
	/* An abort that is not answered in time kills the adapter. */
	wait_event_timeout(cm->conn_ended,
			   !atomic_read(&cm->offload.tids) || t3_adapter_dead(cm->offload.adapter),
			   2 * T3_CARD_TIMEOUT);
}

void c3iw_cm_stop(struct c3iw_cm *cm)
{
	struct c3iw_listener *listener;
	struct c3iw_conn *conn, *next;

	mutex_lock(&managers_lock);
	list_del_rcu(&cm->node);
	mutex_unlock(&managers_lock);

	/* No more SYNs can come. Those that have are listed by their work items. */
	flush_workqueue(cm->wq);

	c3iw_cm_lock(cm);
	cm->refusing = true;
	list_for_each_entry_safe(conn, next, &cm->conns, node) {
		conn->unclean = true;
		c3iw_conn_blame(conn, -ENODEV);
		c3iw_conn_end(conn);
		cond_resched();
	}
	list_for_each_entry(listener, &cm->listeners, node)
		c3iw_listener_stop(listener);
	c3iw_cm_unlock(cm);
}

void c3iw_cm_destroy(struct c3iw_cm *cm)
{
	/* For handlers and notifiers that found us just before the stop. */
	synchronize_rcu();
	destroy_workqueue(cm->wq);
	xa_destroy(&cm->requests);
	mutex_destroy(&cm->lock);
	kfree(cm);
}

void c3iw_cm_show_resources(struct c3iw_cm *cm, struct seq_file *seq)
{
	const struct t3_offload *offload = &cm->offload;

	seq_printf(seq, "connections %u\n", READ_ONCE(cm->num_conns));
	seq_printf(seq, "tids %d\n", atomic_read(&offload->tids));
	seq_printf(seq, "atids %d\n", atomic_read(&offload->atids));
	seq_printf(seq, "stids %d\n", atomic_read(&offload->stids));
	seq_printf(seq, "l2_references %d\n", atomic_read(&offload->l2_entries));
	seq_printf(seq, "mpa_frames %d\n", atomic_read(&offload->frames));
}

static int network_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct neighbour *neighbour = data;
	struct c3iw_cm *cm;

	if (event != NETEVENT_NEIGH_UPDATE || neighbour->tbl->family != AF_INET ||
	    !is_vlan_dev(neighbour->dev) || !net_eq(dev_net(neighbour->dev), &init_net))
		return NOTIFY_DONE;

	rcu_read_lock();
	list_for_each_entry_rcu(cm, &managers, node)
		if (c3iw_route_port(cm, neighbour->dev) >= 0)
			t3_offload_neighbour_changed(&cm->offload, neighbour);
	rcu_read_unlock();
	return NOTIFY_DONE;
}

/* An L2 entry holds its interface, whose removal would wait for the connections. */
static void leave_interface(struct c3iw_cm *cm, int ifindex)
{
	struct c3iw_conn *conn, *next;

	c3iw_cm_lock(cm);
	list_for_each_entry_safe(conn, next, &cm->conns, node) {
		if (conn->ifindex != ifindex)
			continue;
		conn->ifindex = 0;
		c3iw_close_abort(conn, -ENETDOWN, "its interface has been removed");
		if (conn->state == C3IW_CONN_ABANDONED)
			c3iw_route_drop(conn);
	}
	c3iw_cm_unlock(cm);
}

static int interface_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(data);
	struct c3iw_cm *cm;

	if (event != NETDEV_UNREGISTER || !net_eq(dev_net(netdev), &init_net))
		return NOTIFY_DONE;

	mutex_lock(&managers_lock);
	list_for_each_entry(cm, &managers, node)
		leave_interface(cm, netdev->ifindex);
	mutex_unlock(&managers_lock);
	return NOTIFY_DONE;
}

static struct notifier_block network_notifier = { .notifier_call = network_event };
static struct notifier_block interface_notifier = { .notifier_call = interface_event };

int c3iw_cm_module_init(void)
{
	int err = register_netevent_notifier(&network_notifier);

	if (err)
		return err;
	err = register_netdevice_notifier(&interface_notifier);
	if (err)
		unregister_netevent_notifier(&network_notifier);
	return err;
}

void c3iw_cm_module_exit(void)
{
	unregister_netdevice_notifier(&interface_notifier);
	unregister_netevent_notifier(&network_notifier);
	/* Connections are freed by a callback of ours. */
	rcu_barrier();
}
