// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Draining, arming and overflow. */
#include <linux/delay.h>
#include <linux/ktime.h>

#include "t3kverbs.h"

#define RECEIVES	5
#define BUSY_WRITES	30

static const struct t3k_shape drainable = { .core_polls = true };

static void post_receives(struct t3k *t)
{
	int i;

	for (i = 0; i < RECEIVES; i++)
		t3k_receive(t, 1, t3k_plain(t, 0, 8));
}

/* ib_drain_qp() has no deadline: a driver that loses its requests hangs the case. */
static void drain_twice(struct t3k *t, int expected)
{
	int round, seen;

	for (round = 0; round < 2 && !t->failed; round++) {
		ib_drain_qp(t->qp);
		seen = atomic_read(&t->completions);
		t3k_check(t, seen == expected, "%d of %d requests have completed", seen, expected);
	}
}

static void drain_without_a_connection(struct t3k *t)
{
	if (!t3k_open_unconnected(t, &drainable))
		return;
	post_receives(t);
	drain_twice(t, RECEIVES);
}

/* The active host drains while its writes are under way, after @before has run on both hosts. */
static void drain_after(struct t3k *t, void (*before)(struct t3k *t))
{
	struct t3k_layout whole = { .pages = T3K_SHORT_LIST, .stride = 1 };
	struct t3k_region *window;
	struct t3k_remote theirs;
	int i;

	if (!t3k_connect(t, &drainable))
		return;
	window = t3k_new_region(t, t->pd, whole.pages);
	if (!window)
		return;
	t3k_map(t, window, whole);
	t3k_add_register(t, 1, window, T3K_ALL_ACCESS);
	t3k_post(t);
	t3k_await_count(t, &t->completions, 1);
	post_receives(t);
	theirs = t3k_exchange(t, t3k_remote_of(window, 0));

	if (!t->passive) {
		for (i = 0; i < BUSY_WRITES; i++)
			t3k_add_rdma(t, 1, i % 3 ? IB_WR_RDMA_WRITE : IB_WR_RDMA_READ,
				     t3k_part(window, 0, t3k_length(&whole)), theirs);
		t3k_post(t);
	}
	t3k_meet(t);
	if (before && !t->failed)
		before(t);
	if (t->passive)
		t3k_await_cm(t, RDMA_CM_EVENT_DISCONNECTED);
	drain_twice(t, 1 + RECEIVES + (t->passive ? 0 : BUSY_WRITES));
}

static void disconnect(struct t3k *t)
{
	if (!t->passive)
		t3k_call(t, rdma_disconnect(t->id), "rdma_disconnect");
}

static void terminate(struct t3k *t)
{
	if (!t->passive)
		t3k_move_to(t, IB_QPS_SQE);
}

static void peer_aborts(struct t3k *t)
{
	if (t->passive)
		t3k_move_to(t, IB_QPS_ERR);
}

static void drain_while_busy(struct t3k *t)
{
	drain_after(t, NULL);
}

static void drain_while_closing(struct t3k *t)
{
	drain_after(t, disconnect);
}

static void drain_while_terminating(struct t3k *t)
{
	drain_after(t, terminate);
}

static void drain_while_the_peer_aborts(struct t3k *t)
{
	drain_after(t, peer_aborts);
}

static int arm_reporting(struct ib_cq *cq, enum ib_cq_notify_flags kind)
{
	return ib_req_notify_cq(cq, kind | IB_CQ_REPORT_MISSED_EVENTS);
}

/* Leaves the active host with one completion waiting, and its CQ unarmed. */
static void complete_one_write(struct t3k *t, struct t3k_remote window)
{
	int wakeups = atomic_read(&t->send_wakeups);

	t3k_call(t, ib_req_notify_cq(t->send_cq, IB_CQ_NEXT_COMP), "ib_req_notify_cq");
	t3k_add_rdma(t, 1, IB_WR_RDMA_WRITE, t3k_plain(t, 0, 8), window);
	t3k_post(t);
	t3k_await_count(t, &t->send_wakeups, wakeups + 1);
}

static void missed_events_are_reported(struct t3k *t)
{
	struct t3k_remote window;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &window);
	if (t->passive)
		return;
	t3k_check(t, !arm_reporting(t->recv_cq, IB_CQ_NEXT_COMP), "an empty CQ reports a miss");
	complete_one_write(t, window);
	t3k_check(t, arm_reporting(t->send_cq, IB_CQ_SOLICITED) > 0, "arming hides a completion");
	t3k_check(t, arm_reporting(t->send_cq, IB_CQ_NEXT_COMP) > 0, "widening hides a completion");
	t3k_check(t, arm_reporting(t->send_cq, IB_CQ_NEXT_COMP) > 0, "rearming hides a completion");
	t3k_check(t, !ib_req_notify_cq(t->send_cq, IB_CQ_NEXT_COMP), "a miss was reported unasked");
	t3k_expect(t, 1, IB_WC_RDMA_WRITE);
	t3k_check(t, !arm_reporting(t->send_cq, IB_CQ_NEXT_COMP), "an emptied CQ reports a miss");

	/* Flushes are made by software, and count as well. */
	t3k_receive(t, 2, t3k_plain(t, 0, 8));
	t3k_move_to(t, IB_QPS_ERR);
	t3k_await_count(t, &t->recv_wakeups, 1);
	t3k_check(t, arm_reporting(t->recv_cq, IB_CQ_NEXT_COMP) > 0, "arming hides a flush");
}

/*
 * Polls as the core does: an arming that reports no miss is followed by sleep, with no further
 * poll. Delays of many lengths put the arming just after the card has counted the completion.
 */
static void no_wakeup_is_lost(struct t3k *t)
{
	struct t3k_remote window;
	int round, wakeups;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &window);
	for (round = 0; round < 200 && !t->passive && !t->failed; round++) {
		t3k_add_rdma(t, 1, IB_WR_RDMA_WRITE, t3k_plain(t, 0, 8), window);
		t3k_post(t);
		udelay(round % 50 * 10);
		wakeups = atomic_read(&t->send_wakeups);
		if (!arm_reporting(t->send_cq, IB_CQ_NEXT_COMP))
			t3k_await_count(t, &t->send_wakeups, wakeups + 1);
		t3k_expect(t, 1, IB_WC_RDMA_WRITE);
	}
}

static u64 nanoseconds_per_arming(struct ib_cq *cq)
{
	const int calls = 2000;
	u64 start = ktime_get_ns();
	int i;

	for (i = 0; i < calls; i++)
		arm_reporting(cq, IB_CQ_NEXT_COMP);
	return div_u64(ktime_get_ns() - start, calls);
}

/* The times go into the message. The lab also counts the register accesses of this case. */
static void arming_in_a_loop(struct t3k *t)
{
	const int rounds = 20;
	u64 first = 0, armed, waiting, start;
	struct t3k_remote window;
	int i;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &window);
	if (t->passive)
		return;
	for (i = 0; i < rounds; i++) {
		complete_one_write(t, window);
		t3k_expect(t, 1, IB_WC_RDMA_WRITE);
		start = ktime_get_ns();
		t3k_call(t, arm_reporting(t->send_cq, IB_CQ_NEXT_COMP), "arming an idle CQ");
		first += ktime_get_ns() - start;
	}
	armed = nanoseconds_per_arming(t->send_cq);
	complete_one_write(t, window);
	waiting = nanoseconds_per_arming(t->send_cq);
	t3k_expect(t, 1, IB_WC_RDMA_WRITE);
	if (!t->failed)
		scnprintf(t->message, sizeof(t->message),
			  "ib_req_notify_cq: idle %llu ns, armed %llu ns, completion waiting %llu ns",
			  div_u64(first, rounds), armed, waiting);
}

/* Both hosts overflow a CQ of one entry by an even number of laps of any ring behind it. */
static void overflow(struct t3k *t)
{
	const u32 count = 4096;
	struct t3k_shape shape = { .send_depth = count + 1, .send_cq_entries = 1 };
	unsigned long deadline;
	struct ib_wc wc = {};
	u32 id;

	if (!t3k_connect(t, &shape))
		return;
	t3k_receive(t, 1, t3k_plain(t, 0, 8));
	t3k_meet(t);
	for (id = 1; id <= count; id++) {
		t3k_add_rdma(t, id, IB_WR_RDMA_WRITE, t3k_plain(t, 0, 0), (struct t3k_remote){});
		t3k_post(t);
	}
	t3k_add_send(t, 0, t3k_plain(t, 8, 8));
	t3k_post(t);
	t3k_expect(t, 1, IB_WC_RECV);
	t3k_meet(t);
	/* Every request must still complete, or the QP could not be drained. */
	deadline = jiffies + t->patience;
	for (id = 1; id <= count && !t->failed; cond_resched()) {
		if (ib_poll_cq(t->send_cq, 1, &wc) <= 0) {
			t3k_check(t, time_before(jiffies, deadline), "request %u is lost", id);
			continue;
		}
		t3k_check(t, wc.wr_id == id && wc.status == IB_WC_WR_FLUSH_ERR,
			  "for request %u came %llu with status %d", id, wc.wr_id, wc.status);
		id++;
	}
	t3k_await_async(t, IB_EVENT_CQ_ERR);
}

const struct t3k_case t3k_complete_cases[] = {
	{ "DrainWithoutAConnection", drain_without_a_connection },
	{ "DrainWhileBusy", drain_while_busy },
	{ "DrainWhileClosing", drain_while_closing },
	{ "DrainWhileTerminating", drain_while_terminating },
	{ "DrainWhileThePeerAborts", drain_while_the_peer_aborts },
	{ "MissedEventsAreReported", missed_events_are_reported },
	{ "NoWakeupIsLost", no_wakeup_is_lost },
	{ "ArmingInALoop", arming_in_a_loop },
	{ "Overflow", overflow },
	{}
};
