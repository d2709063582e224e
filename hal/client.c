// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/skbuff.h>

#include "hal/client.h"
#include "hal/ctl.h"
#include "include/cpl.h"

static const struct t3_client_ops *client_ops;

/* cxgb3's client mutex keeps the adapter from changing in these three. */
static void add(struct t3cdev *tdev)
{
	/* Registering while a port opens can announce an adapter twice. */
	if (!t3_adapter_of(tdev))
		client_ops->add(tdev);
}

static void remove(struct t3cdev *tdev)
{
	struct t3_adapter *adapter = t3_adapter_of(tdev);

	if (adapter)
		client_ops->remove(adapter);
}

static void handle_event(struct t3cdev *tdev, u32 event, u32 port)
{
	struct t3_adapter *adapter = t3_adapter_of(tdev);

	if (!adapter)
		return;
	switch (event) {
	case OFFLOAD_STATUS_DOWN:
		client_ops->event(adapter, T3_EVENT_FATAL);
		break;
	case OFFLOAD_DB_FULL:
		client_ops->event(adapter, T3_EVENT_DOORBELLS_FULL);
		break;
	case OFFLOAD_DB_EMPTY:
		client_ops->event(adapter, T3_EVENT_DOORBELLS_EMPTY);
		break;
	case OFFLOAD_DB_DROP:
		client_ops->event(adapter, T3_EVENT_DOORBELLS_DROPPED);
		break;
	}
}

static int handle_notification(struct t3cdev *tdev, struct sk_buff *skb)
{
	struct t3_notification notification;
	struct t3_adapter *adapter;

	if (skb_copy_bits(skb, 0, &notification, sizeof(notification)))
		return CPL_RET_BUF_DONE;
	rcu_read_lock();
	adapter = t3_adapter_of(tdev);
	if (adapter && t3_adapter_enter(adapter)) {
		client_ops->notify(adapter, be16_to_cpu(notification.cqid), &notification.cqe);
		t3_adapter_leave(adapter);
	}
	rcu_read_unlock();
	return CPL_RET_BUF_DONE;
}

static struct cxgb3_client client = {
	.name = KBUILD_MODNAME,
	.add = add,
	.remove = remove,
	.event_handler = handle_event,
};

void t3_client_register(const struct t3_client_ops *ops)
{
	client_ops = ops;
	t3_register_cpl_handler(CPL_ASYNC_NOTIF, handle_notification);
	cxgb3_register_client(&client);
}

void t3_client_unregister(void)
{
	cxgb3_unregister_client(&client);
	t3_register_cpl_handler(CPL_ASYNC_NOTIF, NULL);
	/* Handlers run in soft interrupts, and one may still be in our code. */
	synchronize_rcu();
}
