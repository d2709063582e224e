/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Control requests to cxgb3; for hal/ only. */
#ifndef T3_HAL_CTL_H
#define T3_HAL_CTL_H

#include "hal/adapter.h"
#include "include/cxgb3_if.h"

/* Does not sleep. Fails with -ENODEV once the adapter is dead. */
int t3_ctl(struct t3_adapter *adapter, unsigned int request, void *argument);

#endif
