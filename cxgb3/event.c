// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turning the card's notifications, and changes of link, into events. */
#include "cxgb3/qp.h"

static void raise_qp_event(struct c3iw_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = type,
	};

	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
}

static enum ib_event_type event_for(const struct t3_cqe *cqe)
{
	u32 incoming = t3_cqe_is_transmit(cqe) ? T3_OP_READ_RESPONSE : T3_OP_WRITE;

	if (t3_cqe_op(cqe) == incoming)
		return IB_EVENT_QP_REQ_ERR;
	return t3_cqe_status(cqe) <= T3_STATUS_INV_BOUND ? IB_EVENT_QP_ACCESS_ERR :
							   IB_EVENT_QP_FATAL;
}

static void report_fault(struct c3iw_qp *qp, const struct t3_cqe *cqe, const char *subject,
			 enum ib_event_type type)
{
	char name[C3IW_CONN_NAME_SIZE];

	if (!c3iw_qp_fault(qp, cqe, name))
		return;
	c3iw_count(to_c3iw_dev(qp->ibqp.device), C3IW_QP_ERRORS);
	ibdev_notice_ratelimited(qp->ibqp.device, "QP %u, %s: %s failed: %s\n", qp->qpid, name,
				 subject, t3_status_name(t3_cqe_status(cqe)));
	raise_qp_event(qp, type);
}

void c3iw_qp_software_error(struct c3iw_qp *qp, u32 status)
{
	/* A wrong MSN is the peer's fault. Neither form matches a request. */
	u32 kind = status == T3_STATUS_MSN ? T3_OP_WRITE : T3_CQE_TRANSMIT | T3_OP_TERMINATE;
	struct t3_cqe cqe = {
		.header = cpu_to_be32(FIELD_PREP(T3_CQE_QPID, qp->qpid) | T3_CQE_SOFTWARE |
				      FIELD_PREP(T3_CQE_STATUS, status) | kind),
	};

	report_fault(qp, &cqe, status == T3_STATUS_MSN ? "incoming send" : "a request",
		     IB_EVENT_QP_FATAL);
}

void c3iw_reject_work(struct work_struct *work)
{
	struct c3iw_kernel_qp *kernel = container_of(work, struct c3iw_kernel_qp, reject_work);

	c3iw_qp_software_error(kernel->qp, READ_ONCE(kernel->rejected));
}

void c3iw_defer_error(struct t3_wq *wq, u32 status)
{
	struct c3iw_kernel_qp *kernel = container_of(wq, struct c3iw_kernel_qp, wq);

	if (!cmpxchg(&kernel->rejected, 0, status))
		queue_work(c3iw_work_queue, &kernel->reject_work);
}

/* Their completions are lost, so they cannot go on. */
void c3iw_fail_qps_of(struct c3iw_cq *cq)
{
	struct c3iw_dev *dev = to_c3iw_dev(cq->ibcq.device);
	unsigned long qpid;
	struct c3iw_qp *qp;

	xa_for_each(&dev->qps, qpid, qp) {
		qp = c3iw_qp_get(dev, qpid);
		if (!qp)
			continue;
		if (qp->ibqp.send_cq == &cq->ibcq || qp->ibqp.recv_cq == &cq->ibcq) {
			c3iw_qp_abort(qp);
			raise_qp_event(qp, IB_EVENT_QP_FATAL);
		}
		c3iw_qp_put(qp);
	}
}

static void notify_qp(struct c3iw_dev *dev, const struct t3_cqe *cqe)
{
	struct c3iw_qp *qp = c3iw_qp_get(dev, t3_cqe_qpid(cqe));

	if (!qp)
		return;
	if (t3_cqe_status(cqe)) {
		report_fault(qp, cqe, t3_cqe_subject(cqe), event_for(cqe));
	} else if (c3iw_qp_terminated(qp, !t3_cqe_is_transmit(cqe))) {
		c3iw_count(dev, C3IW_TERMINATES_RECEIVED);
		raise_qp_event(qp, IB_EVENT_QP_REQ_ERR);
	}
	/* If the card puts errors into the ring too, this one has disarmed a CQ. */
	c3iw_cq_notified(to_c3iw_cq(qp->ibqp.send_cq), NULL);
	if (qp->ibqp.recv_cq != qp->ibqp.send_cq)
		c3iw_cq_notified(to_c3iw_cq(qp->ibqp.recv_cq), NULL);
	c3iw_qp_put(qp);
}

void c3iw_notify(struct c3iw_dev *dev, u32 cqid, const struct t3_cqe *cqe)
{
	struct c3iw_cq *cq;

	if (t3_ctrl_qp_notify(&dev->ctrl, cqe))
		return;
	if (t3_cqe_status(cqe) || t3_cqe_op(cqe) == T3_OP_TERMINATE) {
		notify_qp(dev, cqe);
		return;
	}
	cq = c3iw_cq_get(dev, cqid);
	if (cq) {
		c3iw_cq_notified(cq, cqe);
		c3iw_cq_put(cq);
	}
}

static void raise_device_event(struct c3iw_dev *dev, enum ib_event_type type, u32 port)
{
	struct ib_event event = { .device = &dev->ibdev, .element.port_num = port, .event = type };

	/* Holds off unregistration, which then flushes the event. */
	if (!ib_device_try_get(&dev->ibdev))
		return;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

void c3iw_raise_device_fatal(struct c3iw_dev *dev)
{
	raise_device_event(dev, IB_EVENT_DEVICE_FATAL, 0);
}

static bool is_up(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

static int link_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct c3iw_dev *dev = container_of(block, struct c3iw_dev, link_watcher);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	unsigned int i;

	for (i = 0; i < dev->adapter.num_ports; i++) {
		if (netdev != dev->adapter.port[i] || is_up(netdev) == dev->link_up[i])
			continue;
		dev->link_up[i] = !dev->link_up[i];
		raise_device_event(dev, dev->link_up[i] ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
				   i + 1);
	}
	return NOTIFY_DONE;
}

/* cxgb3 says nothing of the carrier. Registering replays each port's state. */
int c3iw_watch_links(struct c3iw_dev *dev)
{
	dev->link_watcher.notifier_call = link_event;
	return C3IW_CORE_RAISES_PORT_EVENTS ? 0 : register_netdevice_notifier(&dev->link_watcher);
}

void c3iw_unwatch_links(struct c3iw_dev *dev)
{
	if (!C3IW_CORE_RAISES_PORT_EVENTS)
		unregister_netdevice_notifier(&dev->link_watcher);
}
