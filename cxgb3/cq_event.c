// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Completion events. The consumer's arming is kept apart from the card's: the
 * driver arms the card for itself too, and software makes completions as well.
 *
 * Arming the card returns an index. CQEs before it bring no notification, yet
 * may still be on their way to memory, where a poll would miss them. Those are
 * waited for in a work item, which then stands in for the notification. It also
 * repeats an arming for which the card was too busy.
 */
#include <linux/delay.h>

#include "cxgb3/cq.h"
#include "cxgb3/qp.h"

#define LATE_TIMEOUT	HZ
#define LATE_FIRST_US	20U
#define LATE_LAST_US	20000U

static void set_armed(struct c3iw_cq *cq, enum c3iw_arming armed)
{
	cq->armed = armed;
	if (cq->status)
		WRITE_ONCE(c3iw_cq_status(cq)->armed, armed);
}

/* Returns whether the event is to be raised, once cq->lock has been dropped. */
static bool take_event(struct c3iw_cq *cq, bool is_solicited)
{
	if (cq->armed < (is_solicited ? C3IW_ARMED_SOLICITED : C3IW_ARMED_NEXT))
		return false;
	set_armed(cq, C3IW_UNARMED);
	return true;
}

static bool take_event_for(struct c3iw_cq *cq, const struct t3_cqe *cqe)
{
	return !t3_cqe_is_rtr(cqe) && take_event(cq, t3_cqe_is_solicited(cqe));
}

/* A handler must not run twice at once. So whoever is calling it does that for us too. */
static void raise_event(struct c3iw_cq *cq)
{
	if (atomic_inc_return(&cq->events) > 1)
		return;
	do {
		if (cq->ibcq.comp_handler)
			cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	} while (atomic_dec_return(&cq->events));
}

/* The core's handlers raise a soft interrupt, which a task must let run. */
static void raise_event_anywhere(struct c3iw_cq *cq)
{
	bool may_run_softirqs = in_task() && !irqs_disabled();

	if (may_run_softirqs)
		local_bh_disable();
	raise_event(cq);
	if (may_run_softirqs)
		local_bh_enable();
}

static bool has_arrived(const struct c3iw_cq *cq, u32 count)
{
	return t3_cqe_arrived(cq->engine.ring, cq->engine.mask, count);
}

static bool is_behind(const struct c3iw_cq *cq)
{
	return cq->examined != cq->unannounced;
}

/* cxgb3 waits for the card no more than 100 us, since it may be in an interrupt. */
static void arming_failed(struct c3iw_cq *cq, enum c3iw_arming level, int error)
{
	if (error != -EBUSY && error != -EIO) {
		cq->refused = C3IW_UNARMED;
		return;
	}
	if (!cq->refused) {
		cq->refused_since = jiffies;
		queue_work(c3iw_work_queue, &cq->late_work);
	} else if (time_after(jiffies, cq->refused_since + T3_CARD_TIMEOUT)) {
		t3_adapter_timed_out(&to_c3iw_dev(cq->ibcq.device)->adapter, "the arming of a CQ");
	}
	cq->refused = max(level, cq->refused);
}

/* Returns false if the card was left alone. */
static bool arm_card(struct c3iw_cq *cq, enum c3iw_arming level)
{
	struct t3_adapter *adapter = &to_c3iw_dev(cq->ibcq.device)->adapter;
	u32 mask = cq->engine.mask;
	u32 count;
	int index;

	lockdep_assert_held(&cq->lock);
	if (level <= cq->card_armed || cq->dying)
		return false;
	/* Read first, so that it cannot be ahead of the index. */
	count = c3iw_cq_consumed(cq);
	index = t3_cq_arm(adapter, cq->cqid, level == C3IW_ARMED_SOLICITED);
	if (index < 0) {
		arming_failed(cq, level, index);
		return false;
	}
	if (level >= cq->refused)
		cq->refused = C3IW_UNARMED;
	cq->card_armed = level;
	cq->unannounced = count + ((index - count) & mask);
	if (cq->unannounced - cq->examined > mask)
		cq->examined = count;
	return true;
}

/* Looks through the unannounced CQEs that have arrived, for an event. */
static bool examine(struct c3iw_cq *cq)
{
	bool event = false;

	for (; is_behind(cq) && has_arrived(cq, cq->examined); cq->examined++) {
		/* The rest of the CQE is valid only after its generation. */
		dma_rmb();
		event |= take_event_for(cq, &cq->engine.ring[cq->examined & cq->engine.mask]);
	}
	return event;
}

/* The caller is about to poll, and so finds those that have arrived. */
static void skip_arrived(struct c3iw_cq *cq)
{
	u32 first_late = cq->unannounced;

	while (first_late != cq->examined && !has_arrived(cq, first_late - 1))
		first_late--;
	cq->examined = first_late;
}

static void await_late(struct c3iw_cq *cq)
{
	if (is_behind(cq) && !cq->dying && queue_work(c3iw_work_queue, &cq->late_work))
		c3iw_count(to_c3iw_dev(cq->ibcq.device), C3IW_LATE_CQES);
}

/* A waiter that is not satisfied joins the list anew, behind those we took. */
static void wake_waiters(struct c3iw_cq *cq)
{
	struct c3iw_held *held;
	unsigned long flags;
	LIST_HEAD(woken);

	spin_lock_irqsave(&cq->lock, flags);
	list_splice_init(&cq->waiters, &woken);
	while ((held = list_first_entry_or_null(&woken, struct c3iw_held, waiter))) {
		struct c3iw_qp *qp = held->qp;

		list_del_init(&held->waiter);
		refcount_inc(&qp->users);
		spin_unlock_irqrestore(&cq->lock, flags);
		c3iw_held_resume(qp);
		c3iw_qp_put(qp);
		spin_lock_irqsave(&cq->lock, flags);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
}

void c3iw_cq_late_work(struct work_struct *work)
{
	struct c3iw_cq *cq = container_of(work, struct c3iw_cq, late_work);
	unsigned long deadline = jiffies + LATE_TIMEOUT;
	unsigned int pause = LATE_FIRST_US;
	bool event, behind;

	do {
		usleep_range(pause, 2 * pause);
		pause = min(2 * pause, LATE_LAST_US);

		spin_lock_irq(&cq->lock);
		if (arm_card(cq, cq->refused))
			deadline = jiffies + LATE_TIMEOUT;
		event = examine(cq);
		if (is_behind(cq) && time_after(jiffies, deadline)) {
			/* An overflow, or a process that scribbles. Its poll will tell. */
			cq->examined = cq->unannounced;
			event |= take_event(cq, true);
		}
		behind = (is_behind(cq) || cq->refused) && !cq->dying;
		spin_unlock_irq(&cq->lock);

		if (event)
			raise_event_anywhere(cq);
		wake_waiters(cq);
	} while (behind);
}

void c3iw_cq_notified(struct c3iw_cq *cq, const struct t3_cqe *cqe)
{
	unsigned long flags;
	bool event, waiters;

	spin_lock_irqsave(&cq->lock, flags);
	cq->card_armed = C3IW_UNARMED;
	event = cqe && take_event_for(cq, cqe);
	/* If it was not what the consumer waits for, that may have come since. */
	if (arm_card(cq, cq->armed)) {
		event = examine(cq);
		await_late(cq);
	}
	waiters = !list_empty(&cq->waiters);
	spin_unlock_irqrestore(&cq->lock, flags);

	if (waiters)
		wake_waiters(cq);
	if (event)
		raise_event(cq);
}

void c3iw_cq_announce(struct c3iw_cq *cq, bool is_error)
{
	unsigned long flags;
	bool event;

	spin_lock_irqsave(&cq->lock, flags);
	event = take_event(cq, is_error);
	spin_unlock_irqrestore(&cq->lock, flags);
	/* A kernel consumer's handler must not be called from within its own post. */
	if (event && cq->status)
		raise_event_anywhere(cq);
	else if (event)
		queue_work(c3iw_work_queue, &cq->event_work);
}

void c3iw_cq_event_work(struct work_struct *work)
{
	raise_event_anywhere(container_of(work, struct c3iw_cq, event_work));
}

void c3iw_cq_arm_for_waiters(struct c3iw_cq *cq)
{
	if (!arm_card(cq, C3IW_ARMED_NEXT))
		return;
	/* The work item also finds any event that an armed consumer is owed. */
	if (!cq->armed)
		skip_arrived(cq);
	await_late(cq);
}

int c3iw_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	enum c3iw_arming level = C3IW_ARMED_NEXT;
	struct c3iw_cq *cq = to_c3iw_cq(ibcq);
	bool missed = false;
	unsigned long flags;

	if ((notify & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED)
		level = C3IW_ARMED_SOLICITED;

	spin_lock_irqsave(&cq->lock, flags);
	set_armed(cq, max(level, cq->armed));
	if (arm_card(cq, cq->armed)) {
		skip_arrived(cq);
		await_late(cq);
	}
	if ((notify & IB_CQ_REPORT_MISSED_EVENTS) && !cq->status) {
		rcu_read_lock();
		/* An overflow is news only once, or the core would poll for ever. */
		missed = cq->overflow_raised ? !!cq->engine.ready : t3_cq_peek(&cq->engine);
		rcu_read_unlock();
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}
