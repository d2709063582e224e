// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/skbuff.h>

#include "core/mem.h"
#include "hal/ctl.h"
#include "hal/ctrl_qp.h"

#define STOP_TIMEOUT		HZ

static bool is_busy(const struct t3_ctrl_qp *ctrl)
{
	return ctrl->produced != ctrl->consumed && !ctrl->failed;
}

static void watch(struct work_struct *work)
{
	struct t3_ctrl_qp *ctrl = container_of(work, struct t3_ctrl_qp, watchdog.work);
	bool stuck = false;

	spin_lock_irq(&ctrl->lock);
	if (is_busy(ctrl)) {
		stuck = time_after(jiffies, ctrl->last_progress + T3_CARD_TIMEOUT);
		/* The first doorbell can overtake the request that starts this QP. */
		t3_ring_doorbell(ctrl->adapter, T3_CTRL_QPID);
		if (!stuck)
			schedule_delayed_work(&ctrl->watchdog, HZ);
	}
	spin_unlock_irq(&ctrl->lock);
	if (stuck)
		t3_adapter_timed_out(ctrl->adapter, "a write to its memory");
}

static bool is_all_issued(const struct t3_mem_job *job)
{
	return !job->range[0].length && !job->range[1].length;
}

static void issue_piece(struct t3_ctrl_qp *ctrl, struct t3_mem_job *job)
{
	struct t3_mem_range *range = &job->range[!job->range[0].length];
	u32 length = min_t(u32, range->length, T3_MEM_WRITE_MAX);
	struct t3_slot *slot = ctrl->wq.next;
	u32 count = ctrl->produced++;
	bool signal;
	u32 flits;

	range->length -= length;
	/* The only sign of progress, so a full ring must end in one. */
	signal = is_all_issued(job) || ctrl->produced - ctrl->consumed == T3_CTRL_QP_SLOTS;
	flits = t3_build_mem_write(slot, signal ? T3_WR_COMPLETION : 0, range->address,
				   range->data, length);
	slot->header.cookie[1] = count;
	t3_wq_publish(&ctrl->wq, slot, flits | FIELD_PREP(T3_WR_TID, T3_CTRL_QPID));

	range->address += length;
	if (!range->repeat)
		range->data += length;
}

static void issue(struct t3_ctrl_qp *ctrl)
{
	u32 before = ctrl->produced;

	lockdep_assert_held(&ctrl->lock);
	if (!is_busy(ctrl))
		ctrl->last_progress = jiffies;
	while (!list_empty(&ctrl->waiting) && ctrl->produced - ctrl->consumed < T3_CTRL_QP_SLOTS) {
		struct t3_mem_job *job = list_first_entry(&ctrl->waiting, struct t3_mem_job, link);

		issue_piece(ctrl, job);
		if (is_all_issued(job)) {
			job->end = ctrl->produced;
			list_move_tail(&job->link, &ctrl->issued);
		}
	}
	if (ctrl->produced == before)
		return;
	t3_ring_doorbell(ctrl->adapter, T3_CTRL_QPID);
	schedule_delayed_work(&ctrl->watchdog, HZ);
}

int t3_ctrl_qp_submit(struct t3_ctrl_qp *ctrl, struct t3_mem_job *job)
{
	unsigned long flags;
	int ret = 0;

	if (is_all_issued(job))
		return -EINVAL;
	spin_lock_irqsave(&ctrl->lock, flags);
	if (ctrl->failed) {
		ret = -ENODEV;
	} else {
		list_add_tail(&job->link, &ctrl->waiting);
		issue(ctrl);
	}
	spin_unlock_irqrestore(&ctrl->lock, flags);
	return ret;
}

static void end_jobs(struct list_head *jobs, int error)
{
	struct t3_mem_job *job, *next;

	list_for_each_entry_safe(job, next, jobs, link)
		job->done(job, error);
}

static void advance(struct t3_ctrl_qp *ctrl, u32 consumed)
{
	struct t3_mem_job *job, *next;
	unsigned long flags;
	LIST_HEAD(written);

	spin_lock_irqsave(&ctrl->lock, flags);
	if (consumed - ctrl->consumed - 1 < ctrl->produced - ctrl->consumed) {
		ctrl->consumed = consumed;
		ctrl->last_progress = jiffies;
		list_for_each_entry_safe(job, next, &ctrl->issued, link) {
			if ((s32)(consumed - job->end) < 0)
				break;
			list_move_tail(&job->link, &written);
		}
		issue(ctrl);
	}
	spin_unlock_irqrestore(&ctrl->lock, flags);
	end_jobs(&written, 0);
}

bool t3_ctrl_qp_notify(struct t3_ctrl_qp *ctrl, const struct t3_cqe *cqe)
{
	switch (t3_cqe_qpid(cqe)) {
	case T3_CTRL_QPID:
		advance(ctrl, cqe->cookie[1] + 1);
		return true;
	case T3_CONTROL_QUEUE_QPID:
		complete(&ctrl->stopped);
		return true;
	default:
		return false;
	}
}

struct awaited_job {
	struct t3_mem_job job;
	struct completion done;
	int error;
};

static void wake_writer(struct t3_mem_job *job, int error)
{
	struct awaited_job *awaited = container_of(job, struct awaited_job, job);

	awaited->error = error;
	complete(&awaited->done);
}

int t3_ctrl_qp_write(struct t3_ctrl_qp *ctrl, const struct t3_mem_range *first,
		     const struct t3_mem_range *second)
{
	struct awaited_job awaited = {
		.job = { .range[0] = *first, .done = wake_writer },
		.done = COMPLETION_INITIALIZER_ONSTACK(awaited.done),
	};
	int ret;

	if (second)
		awaited.job.range[1] = *second;
	ret = t3_ctrl_qp_submit(ctrl, &awaited.job);
	if (ret)
		return ret;
	/* The watchdog bounds this. */
	wait_for_completion(&awaited.done);
	return awaited.error;
}

void t3_ctrl_qp_fail(struct t3_ctrl_qp *ctrl)
{
	LIST_HEAD(jobs);

	spin_lock_irq(&ctrl->lock);
	ctrl->failed = true;
	list_splice_tail_init(&ctrl->issued, &jobs);
	list_splice_tail_init(&ctrl->waiting, &jobs);
	spin_unlock_irq(&ctrl->lock);
	end_jobs(&jobs, -ENODEV);
}

static int send_modify_qp(struct t3_adapter *adapter, const struct t3_modify_qp_wr *wr)
{
	struct sk_buff *skb = alloc_skb(sizeof(*wr), GFP_KERNEL);

	if (!skb)
		return -ENOMEM;
	skb_put_data(skb, wr, sizeof(*wr));
	skb->priority = CPL_PRIORITY_CONTROL;
	if (!t3_adapter_enter(adapter)) {
		kfree_skb(skb);
		return -ENODEV;
	}
	cxgb3_ofld_send(adapter->tdev, skb);
	t3_adapter_leave(adapter);
	return 0;
}

int t3_ctrl_qp_create(struct t3_ctrl_qp *ctrl, struct t3_adapter *adapter)
{
	int ret = t3_ring_alloc(adapter, &ctrl->ring, T3_CTRL_QP_SLOTS * sizeof(struct t3_slot));

	if (ret)
		return ret;
	ctrl->adapter = adapter;
	INIT_DELAYED_WORK(&ctrl->watchdog, watch);
	init_completion(&ctrl->stopped);
	spin_lock_init(&ctrl->lock);
	t3_wq_init(&ctrl->wq, T3_CTRL_QPID, ctrl->ring.cpu, T3_CTRL_QP_SLOTS);
	INIT_LIST_HEAD(&ctrl->waiting);
	INIT_LIST_HEAD(&ctrl->issued);
	return 0;
}

int t3_ctrl_qp_start(struct t3_ctrl_qp *ctrl)
{
	struct t3_modify_qp_wr wr;

	t3_build_ctrl_qp_start(&wr, ctrl->ring.dma);
	return t3_cq_enable_control(ctrl->adapter) ?: send_modify_qp(ctrl->adapter, &wr);
}

/* An idle ring is read only on a doorbell, so a failure here does no harm. */
void t3_ctrl_qp_stop(struct t3_ctrl_qp *ctrl)
{
	struct t3_modify_qp_wr wr;

	t3_build_ctrl_qp_stop(&wr);
	reinit_completion(&ctrl->stopped);
	if (!send_modify_qp(ctrl->adapter, &wr))
		wait_for_completion_timeout(&ctrl->stopped, STOP_TIMEOUT);
}

void t3_ctrl_qp_destroy(struct t3_ctrl_qp *ctrl)
{
	cancel_delayed_work_sync(&ctrl->watchdog);
	t3_ring_free(ctrl->adapter, &ctrl->ring);
}
