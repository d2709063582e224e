/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Being a client of cxgb3. */
#ifndef T3_HAL_CLIENT_H
#define T3_HAL_CLIENT_H

#include "core/cqe.h"
#include "hal/adapter.h"

enum t3_event {
	T3_EVENT_FATAL,
	T3_EVENT_DOORBELLS_FULL,
	T3_EVENT_DOORBELLS_EMPTY,
	T3_EVENT_DOORBELLS_DROPPED,
};

struct t3_client_ops {
	/* These three may sleep. They hold cxgb3's client mutex, and may hold RTNL. */
	void (*add)(struct t3cdev *tdev);
	void (*remove)(struct t3_adapter *adapter);
	void (*event)(struct t3_adapter *adapter, enum t3_event event);
	/* In a soft interrupt, inside t3_adapter_enter(). */
	void (*notify)(struct t3_adapter *adapter, u32 cqid, const struct t3_cqe *cqe);
};

void t3_client_register(const struct t3_client_ops *ops);
void t3_client_unregister(void);

#endif
