// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting and polling. */
#include <linux/delay.h>

#include "t3kverbs.h"

static struct t3k_work *add(struct t3k *t, u64 id, enum ib_wr_opcode opcode)
{
	struct t3k_work *work;

	if (!t3k_check(t, t->chain_length < ARRAY_SIZE(t->chain), "the chain is too long"))
		t->chain_length = 0;
	work = &t->chain[t->chain_length];
	memset(work, 0, sizeof(*work));
	if (t->shape.core_polls)
		work->wr.wr_cqe = &t->counted;
	else
		work->wr.wr_id = id;
	work->wr.opcode = opcode;
	work->wr.send_flags = id ? IB_SEND_SIGNALED : 0;
	work->wr.sg_list = work->sge;
	if (t->chain_length++)
		work[-1].wr.next = &work->wr;
	return work;
}

struct ib_send_wr *t3k_add_send(struct t3k *t, u64 id, struct ib_sge from)
{
	struct t3k_work *work = add(t, id, IB_WR_SEND);

	work->sge[0] = from;
	work->wr.num_sge = 1;
	return &work->wr;
}

struct ib_send_wr *t3k_add_rdma(struct t3k *t, u64 id, enum ib_wr_opcode opcode,
				struct ib_sge local, struct t3k_remote remote)
{
	struct t3k_work *work = add(t, id, opcode);

	work->sge[0] = local;
	work->wr.num_sge = 1;
	work->rdma.remote_addr = remote.address;
	work->rdma.rkey = remote.key;
	return &work->wr;
}

struct ib_send_wr *t3k_add_register(struct t3k *t, u64 id, struct t3k_region *region, int access)
{
	struct t3k_work *work = add(t, id, IB_WR_REG_MR);

	work->reg.mr = region->mr;
	work->reg.key = region->mr->rkey;
	work->reg.access = access;
	return &work->wr;
}

struct ib_send_wr *t3k_add_invalidate(struct t3k *t, u64 id, u32 key)
{
	struct t3k_work *work = add(t, id, IB_WR_LOCAL_INV);

	work->wr.ex.invalidate_rkey = key;
	return &work->wr;
}

/* Scribbles over the chain afterwards: a driver that holds a request back must have copied it. */
int t3k_try_post(struct t3k *t)
{
	int error = t->failed ? -ENOTCONN : ib_post_send(t->qp, &t->chain[0].wr, NULL);

	memset(t->chain, 0xa5, t->chain_length * sizeof(t->chain[0]));
	t->chain_length = 0;
	return error;
}

void t3k_post(struct t3k *t)
{
	t3k_call(t, t3k_try_post(t), "ib_post_send");
}

int t3k_try_receive(struct t3k *t, u64 id, struct ib_sge *sge, int count)
{
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = sge, .num_sge = count };

	if (t->shape.core_polls)
		wr.wr_cqe = &t->counted;
	return t->failed ? -ENOTCONN : ib_post_recv(t->qp, &wr, NULL);
}

void t3k_receive(struct t3k *t, u64 id, struct ib_sge into)
{
	t3k_call(t, t3k_try_receive(t, id, &into, 1), "ib_post_recv");
}

/* Gives the first result of ib_poll_cq() that is not 0. */
int t3k_poll(struct t3k *t, struct ib_cq *cq, struct ib_wc *wc)
{
	unsigned long deadline = jiffies + t->patience;
	bool late = false;
	int polled;

	while (!t->failed) {
		polled = ib_poll_cq(cq, 1, wc);
		if (polled)
			return polled;
		t3k_check(t, !late, "no completion came");
		usleep_range(100, 200);
		late = time_after(jiffies, deadline);
	}
	return 0;
}

struct ib_wc t3k_next(struct t3k *t, struct ib_cq *cq)
{
	struct ib_wc wc = {};

	t3k_check(t, t3k_poll(t, cq, &wc) == 1, "ib_poll_cq failed");
	return wc;
}

/* The next completion of the CQ that @opcode belongs to must be this success. */
struct ib_wc t3k_expect(struct t3k *t, u64 id, enum ib_wc_opcode opcode)
{
	struct ib_wc wc = t3k_next(t, opcode == IB_WC_RECV ? t->recv_cq : t->send_cq);

	t3k_check(t, wc.wr_id == id && !wc.status && wc.opcode == opcode && wc.qp == t->qp,
		  "expected request %llu with opcode %d, got %llu with opcode %d, '%s' (%#x)",
		  id, opcode, wc.wr_id, wc.opcode, ib_wc_status_msg(wc.status), wc.vendor_err);
	return wc;
}

void t3k_expect_empty(struct t3k *t, struct ib_cq *cq)
{
	struct ib_wc wc = {};
	int polled = t->failed ? 0 : ib_poll_cq(cq, 1, &wc);

	t3k_check(t, !polled, "unexpected completion of request %llu", wc.wr_id);
}

/* A new region with all rights, ready for use; null after a failure. */
struct t3k_region *t3k_registered(struct t3k *t, struct t3k_layout layout)
{
	struct t3k_region *region = t3k_new_region(t, t->pd, T3K_PAGES);

	if (!region)
		return NULL;
	t3k_map(t, region, layout);
	t3k_add_register(t, 1, region, T3K_ALL_ACCESS);
	t3k_post(t);
	t3k_expect(t, 1, IB_WC_REG_MR);
	return t->failed ? NULL : region;
}

/* For both hosts: the passive one gets a region of its whole second area, and shares it. */
struct t3k_region *t3k_share_window(struct t3k *t, struct t3k_remote *theirs)
{
	struct t3k_layout whole = { .pages = T3K_PAGES, .stride = 1 };
	struct t3k_region *window = t->passive ? t3k_registered(t, whole) : NULL;

	*theirs = t3k_exchange(t, window ? t3k_remote_of(window, 0) : (struct t3k_remote){});
	return window;
}

/* For both hosts: returns on the passive one when all the active one's writes have arrived. */
void t3k_fence_hosts(struct t3k *t)
{
	struct ib_sge last_byte = t3k_plain(t, T3K_AREA - 1, 1);

	if (t->passive)
		t3k_receive(t, 1, last_byte);
	t3k_meet(t);
	if (!t->passive) {
		t3k_add_send(t, 1, last_byte);
		t3k_post(t);
	}
	t3k_expect(t, 1, t->passive ? IB_WC_RECV : IB_WC_SEND);
}
