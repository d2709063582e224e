// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Next hops. cxgb3 queues nothing behind an L2 entry that has once been resolved,
 * so only a connection's first message can have to wait for ARP.
 */
#include <net/dst.h>

#include "hal/offload_private.h"

struct waiting_message {
	struct l2t_skb_cb l2t;
	struct t3_tcp *tcp;
};

static struct waiting_message *waiting(struct sk_buff *skb)
{
	return (struct waiting_message *)skb->cb;
}

int t3_tcp_set_route(struct t3_tcp *tcp, struct dst_entry *route, unsigned int port)
{
	struct t3_offload *offload = tcp->offload;
	struct t3_adapter *adapter = offload->adapter;

	if (!t3_adapter_enter(adapter))
		return -ENODEV;
	tcp->l2 = t3_l2t_get(adapter->tdev, route, adapter->port[port], &tcp->path.tuple.peer_ip);
	t3_adapter_leave(adapter);
	if (!tcp->l2)
		return -ENOBUFS;

	atomic_inc(&offload->l2_entries);
	tcp->path.l2_index = tcp->l2->idx;
	tcp->path.port = tcp->l2->smt_idx;
	tcp->path.mtu_index = t3_cpl_mtu_index(offload->mtus, dst_mtu(route));
	return 0;
}

void t3_tcp_drop_route(struct t3_tcp *tcp)
{
	struct t3_offload *offload = tcp->offload;

	if (!tcp->l2)
		return;
	t3_tcp_withdraw(tcp);
	rcu_read_lock();
	if (atomic_dec_and_test(&tcp->l2->refcnt))
		t3_l2e_free(rcu_dereference(offload->adapter->tdev->l2opt), tcp->l2);
	rcu_read_unlock();
	tcp->l2 = NULL;
	atomic_dec(&offload->l2_entries);
}

/* Runs in a notifier, under the same RCU lock as took @skb off the entry's queue. */
static void arp_failed(struct t3cdev *tdev, struct sk_buff *skb)
{
	struct t3_tcp *tcp = waiting(skb)->tcp;
	struct t3_adapter *adapter = tcp->offload->adapter;

	if (!t3_adapter_enter(adapter)) {
		kfree_skb(skb);
		return;
	}
	*t3_event_of(skb) = (struct t3_cpl_event){
		.opcode = CPL_ACT_OPEN_RPL,
		.status = CPL_ERR_ARP_MISS,
	};
	tcp->offload->ops->receive(tcp, skb);
	t3_adapter_leave(adapter);
}

void t3_message_send_resolved(struct t3_tcp *tcp, struct sk_buff *skb, const struct t3_cpl *cpl)
{
	struct t3_adapter *adapter = tcp->offload->adapter;

	if (!t3_adapter_enter(adapter)) {
		kfree_skb(skb);
		return;
	}
	t3_message_fill(skb, cpl);
	waiting(skb)->l2t.arp_failure_handler = arp_failed;
	waiting(skb)->tcp = tcp;
	t3_l2t_send_slow(adapter->tdev, skb, tcp->l2);
	t3_adapter_leave(adapter);
}

bool t3_tcp_withdraw(struct t3_tcp *tcp)
{
	struct sk_buff *skb, *found = NULL;
	struct l2t_entry *entry = tcp->l2;

	if (!entry)
		return false;

	spin_lock_bh(&entry->lock);
	skb_queue_walk(&entry->arpq, skb) {
		if (waiting(skb)->l2t.arp_failure_handler != arp_failed || waiting(skb)->tcp != tcp)
			continue;
		__skb_unlink(skb, &entry->arpq);
		found = skb;
		break;
	}
	spin_unlock_bh(&entry->lock);

	if (!found)
		return false;
	consume_skb(found);
	return true;
}

void t3_offload_neighbour_changed(struct t3_offload *offload, struct neighbour *neighbour)
{
	void (*update)(struct t3cdev *tdev, struct neighbour *neighbour);
	struct t3_adapter *adapter = offload->adapter;

	if (!t3_adapter_enter(adapter))
		return;
	/* cxgb3 clears the method before it tells its clients of a removal. */
	update = READ_ONCE(adapter->tdev->neigh_update);
	if (update)
		update(adapter->tdev, neighbour);
	t3_adapter_leave(adapter);
}
