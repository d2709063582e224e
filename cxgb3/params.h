/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Module parameters. All can be written at any time, so users take a copy. */
#ifndef C3IW_PARAMS_H
#define C3IW_PARAMS_H

#include "core/cpl.h"
#include "core/mpa.h"

extern bool c3iw_long_fast_reg;

/* What a connection keeps from its start to its end. */
struct c3iw_conn_params {
	struct t3_mpa_policy mpa;
	struct t3_tcp_tuning tcp;
	unsigned long timeout;	/* in jiffies */
};

void c3iw_conn_params_get(struct c3iw_conn_params *params);

#endif
