/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One RDMA device. Locks are taken in this order:
 *
 *   c3iw_dev.stop_lock, the connection manager's mutexes
 *   c3iw_dev.qp_mutex
 *   c3iw_qp.lock
 *   c3iw_cq.lock, c3iw_pd.lock or an xarray's lock
 *   c3iw_mr.lock
 *   t3_ctrl_qp.lock
 */
#ifndef C3IW_DEVICE_H
#define C3IW_DEVICE_H

#include <linux/pci.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "core/cq.h"
#include "cxgb3/compat.h"
#include "cxgb3/qpid.h"
#include "hal/client.h"
#include "hal/ctrl_qp.h"
#include "include/iw_cxgb3-abi.h"

#define C3IW_MAX_IDS		32767	/* CQs, PDs and STags; 0 is never one */
#define C3IW_SINK_SHIFT		21

enum c3iw_counter {
	C3IW_QP_ERRORS,
	C3IW_TERMINATES_RECEIVED,
	C3IW_CQ_OVERFLOWS,
	C3IW_LATE_CQES,
	C3IW_LONG_REGISTRATIONS,
	C3IW_DOORBELL_PAUSES,
	C3IW_DOORBELL_DROPS,
	C3IW_NUM_COUNTERS
};

struct c3iw_dev {
	struct ib_device ibdev;
	struct t3_adapter adapter;
	struct t3_ctrl_qp ctrl;
	struct c3iw_cm *cm;

	struct ida pdids;
	struct ida qpid_groups;
	atomic_t num_pds, num_qpid_groups;
	struct c3iw_qpid_pool kernel_qpids;
	struct xarray qps, cqs, mrs;
	u32 next_cqid, next_stag_index;
	u32 max_stag_index;
	/* The key that each STag index had last. */
	u8 *stag_keys;
	/* The kernel's QPs by number, for t3_cq.wqs. Read under RCU. */
	struct t3_wq **wqs;
	struct gen_pool *pbl_pool, *rqt_pool;
	/* Takes what the card writes through a page list that has been retired. */
	struct t3_ring sink;
	bool long_fast_reg;

	/* Guards changes of @qps, and @doorbells_paused. */
	struct mutex qp_mutex;
	bool doorbells_paused;
	struct delayed_work unpause_work;

	/* Guards @stopped, and keeps cxgb3's tables there while we stop. */
	struct mutex stop_lock;
	bool stopped;
	bool failed;
	struct work_struct hang_work;

	/* These and the work on them are confined to the life-cycle queue. */
	struct list_head link;
	struct work_struct register_work, remove_work;
	bool registered;
	struct dentry *debugfs;

	/* The STag, QP or CQ that debugfs is to dump. */
	u32 selected;

	/* Under RTNL. */
	struct notifier_block link_watcher;
	bool link_up[T3_MAX_PORTS];

	atomic_long_t counters[C3IW_NUM_COUNTERS];
};

/* For short work that never waits for ib_core or RTNL. */
extern struct workqueue_struct *c3iw_work_queue;

static inline struct c3iw_dev *to_c3iw_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct c3iw_dev, ibdev);
}

static inline void c3iw_count(struct c3iw_dev *dev, enum c3iw_counter counter)
{
	atomic_long_inc(&dev->counters[counter]);
}

/* device.c */
int c3iw_register_device(struct c3iw_dev *dev);
void c3iw_unregister_device(struct c3iw_dev *dev);

/* resource.c */
int c3iw_resources_create(struct c3iw_dev *dev);
void c3iw_resources_destroy(struct c3iw_dev *dev);

/* event.c */
void c3iw_notify(struct c3iw_dev *dev, u32 cqid, const struct t3_cqe *cqe);
void c3iw_raise_device_fatal(struct c3iw_dev *dev);
int c3iw_watch_links(struct c3iw_dev *dev);
void c3iw_unwatch_links(struct c3iw_dev *dev);

/* doorbell.c */
void c3iw_doorbell_event(struct c3iw_dev *dev, enum t3_event event);
void c3iw_unpause_work(struct work_struct *work);

/* report.c */
extern const struct uapi_definition c3iw_uapi_definitions[];

/* stats.c */
extern const struct ib_device_ops c3iw_stats_ops;

/* dump.c */
int c3iw_dump_stag(struct seq_file *seq, struct c3iw_dev *dev, u32 stag);
int c3iw_dump_qp(struct seq_file *seq, struct c3iw_dev *dev, u32 qpid);
int c3iw_dump_cq(struct seq_file *seq, struct c3iw_dev *dev, u32 cqid);

/* debugfs.c */
void c3iw_debugfs_init(void);
void c3iw_debugfs_exit(void);
void c3iw_debugfs_add(struct c3iw_dev *dev);

#endif
