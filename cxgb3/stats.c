// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma statistic", and the driver's details in "rdma res show -dd". */
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "cxgb3/qp.h"
#include "hal/inspect.h"

#define OURS(counter)	(T3_NUM_TCP_COUNTERS + (counter))

static const struct rdma_stat_desc counter_names[] = {
	[T3_TCP_ACTIVE_OPENS].name		= "tcpActiveOpens",
	[T3_TCP_PASSIVE_OPENS].name		= "tcpPassiveOpens",
	[T3_TCP_ATTEMPT_FAILS].name		= "tcpAttemptFails",
	[T3_TCP_ESTAB_RESETS].name		= "tcpEstabResets",
	[T3_TCP_CURR_ESTAB].name		= "tcpCurrEstab",
	[T3_TCP_IN_SEGS].name			= "tcpInSegs",
	[T3_TCP_OUT_SEGS].name			= "tcpOutSegs",
	[T3_TCP_RETRANS_SEGS].name		= "tcpRetransSegs",
	[T3_TCP_IN_ERRS].name			= "tcpInErrs",
	[T3_TCP_OUT_RSTS].name			= "tcpOutRsts",
	[OURS(C3IW_QP_ERRORS)].name		= "qp_errors",
	[OURS(C3IW_TERMINATES_RECEIVED)].name	= "terminates_received",
	[OURS(C3IW_CQ_OVERFLOWS)].name		= "cq_overflows",
	[OURS(C3IW_LATE_CQES)].name		= "late_cqe_waits",
	[OURS(C3IW_LONG_REGISTRATIONS)].name	= "long_registrations",
	[OURS(C3IW_DOORBELL_PAUSES)].name	= "doorbell_pauses",
	[OURS(C3IW_DOORBELL_DROPS)].name	= "doorbell_drops",
};

static_assert(ARRAY_SIZE(counter_names) == OURS(C3IW_NUM_COUNTERS));

/* They are the adapter's, but "rdma statistic" asks only ports. */
static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(counter_names, ARRAY_SIZE(counter_names),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibdev);
	unsigned int i;

	/* A dead card's counters keep their last values. */
	t3_read_tcp_counters(&dev->adapter, stats->value);
	for (i = 0; i < C3IW_NUM_COUNTERS; i++)
		stats->value[OURS(i)] = atomic_long_read(&dev->counters[i]);
	return stats->num_counters;
}

struct detail {
	const char *name;
	u32 value;
};

static int put_details(struct sk_buff *msg, const struct detail *details, size_t count)
{
	struct nlattr *table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	size_t i;

	if (!table)
		return -EMSGSIZE;
	for (i = 0; i < count; i++) {
		if (rdma_nl_put_driver_u32(msg, details[i].name, details[i].value)) {
			nla_nest_cancel(msg, table);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(msg, table);
	return 0;
}

static int fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	const struct c3iw_qp *qp = to_c3iw_qp(ibqp);
	const struct detail details[] = {
		{ "send_cqid", to_c3iw_cq(ibqp->send_cq)->cqid },
		{ "recv_cqid", to_c3iw_cq(ibqp->recv_cq)->cqid },
		{ "ring_slots", qp->slots },
		{ "rqt_entries", qp->rqt_entries },
		{ "ord", READ_ONCE(qp->ord) },
		{ "ird", READ_ONCE(qp->ird) },
		{ "finished", c3iw_qp_has(qp, C3IW_QP_FINISHED) },
		{ "error_status", t3_cqe_status(&qp->fault) },
	};

	return put_details(msg, details, ARRAY_SIZE(details));
}

static int fill_res_cq_entry(struct sk_buff *msg, struct ib_cq *ibcq)
{
	const struct c3iw_cq *cq = to_c3iw_cq(ibcq);
	const struct detail details[] = {
		{ "cqid", cq->cqid },
		{ "ring_entries", cq->engine.mask + 1 },
		{ "consumed", c3iw_cq_consumed(cq) },
		{ "armed", READ_ONCE(cq->armed) },
		{ "overflowed", READ_ONCE(cq->overflow_raised) },
	};

	return put_details(msg, details, ARRAY_SIZE(details));
}

static int fill_res_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct c3iw_mr *mr = to_c3iw_mr(ibmr);
	const struct detail details[] = {
		{ "pbl_index", mr->home.pbl_index },
		{ "pbl_entries", mr->home.pbl_entries },
		{ "page_size", ibmr->page_size },
	};

	return put_details(msg, details, ARRAY_SIZE(details));
}

const struct ib_device_ops c3iw_stats_ops = {
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.fill_res_cq_entry = fill_res_cq_entry,
	.fill_res_mr_entry = fill_res_mr_entry,
	.fill_res_qp_entry = fill_res_qp_entry,
	.get_hw_stats = get_hw_stats,
};
