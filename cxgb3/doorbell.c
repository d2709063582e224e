// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Keeping the card's doorbell FIFO from overflowing, and recovering if it has. */
#include <linux/delay.h>

#include "cxgb3/qp.h"

/* Fewer than the FIFO's lower mark, so that recovery does not refill it. */
#define DOORBELLS_PER_BURST	128
/* cxgb3 merges events that come close together, so the one that ends a pause can be lost. */
#define LONGEST_PAUSE		(HZ / 10)

static void pause_doorbells(struct c3iw_dev *dev)
{
	unsigned long qpid;
	struct c3iw_qp *qp;

	dev->doorbells_paused = true;
	xa_for_each(&dev->qps, qpid, qp) {
		spin_lock_irq(&qp->lock);
		c3iw_qp_change_flags(qp, C3IW_QP_DO_NOT_RING, 0);
		spin_unlock_irq(&qp->lock);
	}
}

static void resume_doorbells(struct c3iw_dev *dev)
{
	unsigned int rung = 0;
	unsigned long qpid;
	struct c3iw_qp *qp;

	dev->doorbells_paused = false;
	t3_ring_doorbell(&dev->adapter, T3_CTRL_QPID);
	xa_for_each(&dev->qps, qpid, qp) {
		spin_lock_irq(&qp->lock);
		c3iw_qp_change_flags(qp, 0, C3IW_QP_DO_NOT_RING);
		/* A process either sees the flag clear, or has posted before we ring. */
		mb();
		c3iw_qp_ring(qp);
		spin_unlock_irq(&qp->lock);
		if (++rung % DOORBELLS_PER_BURST == 0)
			usleep_range(100, 200);
	}
}

void c3iw_doorbell_event(struct c3iw_dev *dev, enum t3_event event)
{
	mutex_lock(&dev->qp_mutex);
	if (event != T3_EVENT_DOORBELLS_EMPTY) {
		c3iw_count(dev, event == T3_EVENT_DOORBELLS_FULL ? C3IW_DOORBELL_PAUSES :
								   C3IW_DOORBELL_DROPS);
		pause_doorbells(dev);
	}
	/* No event tells when the FIFO has drained after a drop. */
	if (event == T3_EVENT_DOORBELLS_DROPPED)
		usleep_range(1000, 2000);
	if (event == T3_EVENT_DOORBELLS_FULL)
		queue_delayed_work(c3iw_work_queue, &dev->unpause_work, LONGEST_PAUSE);
	else
		resume_doorbells(dev);
	mutex_unlock(&dev->qp_mutex);
}

void c3iw_unpause_work(struct work_struct *work)
{
	struct c3iw_dev *dev = container_of(work, struct c3iw_dev, unpause_work.work);

	mutex_lock(&dev->qp_mutex);
	if (dev->doorbells_paused)
		resume_doorbells(dev);
	mutex_unlock(&dev->qp_mutex);
}
