/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The control QP, through which the host writes the card's memory. */
#ifndef T3_HAL_CTRL_QP_H
#define T3_HAL_CTRL_QP_H

#include <linux/completion.h>
#include <linux/workqueue.h>

#include "core/wq.h"
#include "hal/ring.h"

/* In the CQE that answers a request on cxgb3's control queue. */
#define T3_CONTROL_QUEUE_QPID	65528

struct t3_mem_range {
	u32 address;		/* a multiple of T3_MEM_UNIT */
	u32 length;
	const void *data;
	/* @data is T3_MEM_WRITE_MAX bytes, written over and over. */
	bool repeat;
};

/* Ranges are written in order, and jobs in the order of submission. */
struct t3_mem_job {
	struct t3_mem_range range[2];
	/* Called with no lock held, perhaps in a soft interrupt. */
	void (*done)(struct t3_mem_job *job, int error);

	struct list_head link;
	u32 end;
};

struct t3_ctrl_qp {
	struct t3_adapter *adapter;
	struct t3_ring ring;
	struct delayed_work watchdog;
	struct completion stopped;

	/* Guards all below. */
	spinlock_t lock;
	struct t3_wq wq;
	u32 produced, consumed;
	/* Jobs not yet wholly in the ring, and jobs that are. */
	struct list_head waiting, issued;
	unsigned long last_progress;
	bool failed;
};

int t3_ctrl_qp_create(struct t3_ctrl_qp *ctrl, struct t3_adapter *adapter);
int t3_ctrl_qp_start(struct t3_ctrl_qp *ctrl);
/* Takes the ring from a card that is alive and has no job left. */
void t3_ctrl_qp_stop(struct t3_ctrl_qp *ctrl);
/* After t3_adapter_kill(): fails all jobs, now and later. */
void t3_ctrl_qp_fail(struct t3_ctrl_qp *ctrl);
void t3_ctrl_qp_destroy(struct t3_ctrl_qp *ctrl);

/* Any context. Returns 0 if ->done will be called, which it never is from here. */
int t3_ctrl_qp_submit(struct t3_ctrl_qp *ctrl, struct t3_mem_job *job);
/* Sleeps once, until the card has written both or has been given up. */
int t3_ctrl_qp_write(struct t3_ctrl_qp *ctrl, const struct t3_mem_range *first,
		     const struct t3_mem_range *second);
/* Returns false if the notification that holds @cqe is not ours. */
bool t3_ctrl_qp_notify(struct t3_ctrl_qp *ctrl, const struct t3_cqe *cqe);

#endif
