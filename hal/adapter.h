/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One adapter, from cxgb3's "add" until our last use of its memory. */
#ifndef T3_HAL_ADAPTER_H
#define T3_HAL_ADAPTER_H

#include <linux/bitfield.h>
#include <linux/netdevice.h>
#include <linux/rcupdate.h>

#define T3_MAX_PORTS		2
/* A card that leaves a request unanswered for this long is given up. */
#define T3_CARD_TIMEOUT		(20 * HZ)

struct t3cdev;

struct t3_region {
	u32 base;
	u32 size;
};

struct t3_adapter {
	/* See t3_adapter_enter(). */
	struct t3cdev *tdev;
	bool dead;
	/* Died by time-out, so it may still reach memory it was given. */
	bool hung;
	unsigned long timed_out;
	/* Called once, in any context, when @hung is set. */
	void (*on_hang)(struct t3_adapter *adapter);

	/* Constant, and valid until t3_adapter_close(). */
	struct pci_dev *pdev;
	struct net_device *port[T3_MAX_PORTS];
	unsigned int num_ports;
	char revision;
	u32 firmware;
#define T3_FIRMWARE_MAJOR	GENMASK(27, 16)
#define T3_FIRMWARE_MINOR	GENMASK(15, 8)
#define T3_FIRMWARE_MICRO	GENMASK(7, 0)
	struct t3_region tpt, pbl, rqt;
	void __iomem *kernel_doorbell;
	phys_addr_t user_doorbells;
	u32 user_doorbells_size;
};

/*
 * Brackets every use of ->tdev and of the card; does not allow sleeping.
 * Fails, needing no leave, once the adapter is dead. Apart from that, only
 * c3iw_cm_stop() may use ->tdev, to hand cxgb3's ids and L2 entries back.
 */
static inline bool t3_adapter_enter(struct t3_adapter *adapter)
{
	rcu_read_lock();
	if (likely(!READ_ONCE(adapter->dead)))
		return true;
	rcu_read_unlock();
	return false;
}

static inline void t3_adapter_leave(struct t3_adapter *adapter)
{
	rcu_read_unlock();
}

static inline bool t3_adapter_dead(const struct t3_adapter *adapter)
{
	return READ_ONCE(adapter->dead);
}

/* From t3_adapter_publish() to t3_adapter_withdraw(); needs rcu_read_lock(). */
struct t3_adapter *t3_adapter_of(struct t3cdev *tdev);
void t3_adapter_publish(struct t3_adapter *adapter);
void t3_adapter_withdraw(struct t3_adapter *adapter);

int t3_adapter_open(struct t3_adapter *adapter, struct t3cdev *tdev);
void t3_adapter_close(struct t3_adapter *adapter);
/* Sleeps until nobody is between enter and leave. */
void t3_adapter_kill(struct t3_adapter *adapter);
/* Ends all DMA, that of the Ethernet ports too. */
void t3_adapter_cut_off(struct t3_adapter *adapter);
/* The card has not answered @what within T3_CARD_TIMEOUT. Any context. */
void t3_adapter_timed_out(struct t3_adapter *adapter, const char *what);

#endif
