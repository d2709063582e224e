// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends, writes and receives as kernel consumers post them. */
#include "t3kverbs.h"

/* @count segments of the plain area that add up to @length, each across a page boundary. */
static void split(struct t3k *t, struct ib_sge *sge, int count, u32 length)
{
	int i;

	for (i = 0; i < count; i++)
		sge[i] = t3k_plain(t, (20 - 4 * i) * T3K_PAGE - 3, length / count);
}

static void local_dma_key_in_every_segment_count(struct t3k *t)
{
	const u32 length = 12 * 500;
	struct ib_send_wr *wr;
	struct ib_sge sge[4];
	int round, count, i;
	u32 seed;

	if (!t3k_connect(t, NULL))
		return;
	for (round = 0; round < 16 && !t->failed; round++) {
		count = 1 + (t->passive ? round % 4 : round / 4);
		seed = round * length;
		split(t, sge, count, length);
		if (t->passive)
			t3k_call(t, t3k_try_receive(t, 1, sge, count), "ib_post_recv");
		t3k_meet(t);
		if (t->passive) {
			t3k_check(t, t3k_expect(t, 1, IB_WC_RECV).byte_len == length, "bad length");
			for (i = 0; i < count; seed += sge[i++].length)
				t3k_verify(t, NULL, sge[i].addr - t->dma, sge[i].length, seed);
			continue;
		}
		wr = t3k_add_send(t, 1, sge[0]);
		for (i = 0; i < count; seed += sge[i++].length) {
			t3k_fill(t, NULL, sge[i].addr - t->dma, sge[i].length, seed);
			wr->sg_list[i] = sge[i];
		}
		wr->num_sge = count;
		t3k_post(t);
		t3k_expect(t, 1, IB_WC_SEND);
	}
}

static void local_dma_key_in_a_long_message(struct t3k *t)
{
	const u32 length = T3K_AREA / 2;

	if (!t3k_connect(t, NULL))
		return;
	if (t->passive)
		t3k_receive(t, 1, t3k_plain(t, 5, length));
	t3k_meet(t);
	if (t->passive) {
		t3k_expect(t, 1, IB_WC_RECV);
		t3k_verify(t, NULL, 5, length, 1);
		return;
	}
	t3k_fill(t, NULL, 3, length, 1);
	t3k_add_send(t, 1, t3k_plain(t, 3, length));
	t3k_post(t);
	t3k_expect(t, 1, IB_WC_SEND);
}

static void work_without_segments(struct t3k *t)
{
	if (!t3k_connect(t, NULL))
		return;
	if (t->passive)
		t3k_call(t, t3k_try_receive(t, 1, NULL, 0), "ib_post_recv");
	t3k_meet(t);
	if (t->passive) {
		t3k_check(t, !t3k_expect(t, 1, IB_WC_RECV).byte_len, "the message is not empty");
		return;
	}
	t3k_add_rdma(t, 1, IB_WR_RDMA_WRITE, (struct ib_sge){}, (struct t3k_remote){})->num_sge = 0;
	t3k_add_rdma(t, 2, IB_WR_RDMA_READ, (struct ib_sge){}, (struct t3k_remote){})->num_sge = 0;
	t3k_add_send(t, 3, (struct ib_sge){})->num_sge = 0;
	t3k_post(t);
	t3k_expect(t, 1, IB_WC_RDMA_WRITE);
	t3k_expect(t, 2, IB_WC_RDMA_READ);
	t3k_expect(t, 3, IB_WC_SEND);
}

/* Inline segments hold CPU addresses, and are free again when the call returns. */
static void inline_data(struct t3k *t)
{
	struct ib_sge from = {};
	u32 length;

	if (!t3k_connect(t, NULL))
		return;
	from.addr = (uintptr_t)t->memory;
	for (length = 1; length <= 64 && !t->failed; length += 7) {
		if (t->passive)
			t3k_receive(t, 1, t3k_plain(t, 0, 64));
		t3k_meet(t);
		if (t->passive) {
			t3k_check(t, t3k_expect(t, 1, IB_WC_RECV).byte_len == length, "bad length");
			t3k_verify(t, NULL, 0, length, length);
			continue;
		}
		t3k_fill(t, NULL, 0, length, length);
		from.length = length;
		t3k_add_send(t, 1, from)->send_flags |= IB_SEND_INLINE;
		t3k_post(t);
		t3k_fill(t, NULL, 0, length, 1000);
		t3k_expect(t, 1, IB_WC_SEND);
	}
}

static void signal_all(struct t3k *t)
{
	struct t3k_shape shape = { .signal_all = true };
	struct t3k_region *region;
	struct t3k_remote window;

	if (!t3k_connect(t, &shape))
		return;
	t3k_share_window(t, &window);
	region = t3k_new_region(t, t->pd, 1);
	if (t->passive || !region)
		return;
	t3k_map(t, region, t3k_scattered(1, 0));
	t3k_add_register(t, 0, region, T3K_ALL_ACCESS);
	t3k_add_rdma(t, 0, IB_WR_RDMA_WRITE, t3k_plain(t, 0, 8), window);
	t3k_add_rdma(t, 0, IB_WR_RDMA_READ, t3k_part(region, 0, 8), window);
	t3k_add_invalidate(t, 0, region->mr->rkey)->send_flags |= IB_SEND_FENCE;
	t3k_post(t);
	t3k_expect(t, 0, IB_WC_REG_MR);
	t3k_expect(t, 0, IB_WC_RDMA_WRITE);
	t3k_expect(t, 0, IB_WC_RDMA_READ);
	t3k_expect(t, 0, IB_WC_LOCAL_INV);
}

/* No refusal may cost anything: afterwards the receive queue still has its whole depth. */
static void bad_requests_are_refused(struct t3k *t)
{
	struct t3k_region *region;
	struct ib_sge sge[2];
	int round;

	if (!t3k_connect(t, NULL))
		return;
	region = t3k_registered(t, t3k_scattered(2, 0));
	if (!region)
		return;
	for (round = 0; round < 100; round++) {
		sge[0] = t3k_plain(t, 0, SZ_128M + 1);
		t3k_check(t, t3k_try_receive(t, 9, sge, 1) == -EINVAL, "128 MiB + 1 was taken");
		sge[0] = t3k_plain(t, 0, 8);
		sge[1] = t3k_part(region, 0, 8);
		t3k_check(t, t3k_try_receive(t, 9, sge, 2) == -EINVAL, "mixed keys were taken");
		sge[0] = t3k_part(region, 1, t3k_length(&region->layout));
		t3k_check(t, t3k_try_receive(t, 9, sge, 1) == -EINVAL, "an overrun was taken");
		sge[0] = t3k_part(region, 0, 8);
		sge[0].lkey ^= 1;
		t3k_check(t, t3k_try_receive(t, 9, sge, 1) == -EINVAL, "a wrong key was taken");
	}
	t3k_add_rdma(t, 9, IB_WR_RDMA_WRITE_WITH_IMM, t3k_plain(t, 0, 8), (struct t3k_remote){});
	t3k_check(t, t3k_try_post(t), "immediate data was taken");
	t3k_fence_hosts(t);
	for (round = 0; round < 16; round++)
		t3k_receive(t, 2, t3k_plain(t, 0, 8));
}

/* librdmacm stops this before a driver sees it. */
static void connect_with_too_many_reads(struct t3k *t)
{
	if (!t3k_open(t, NULL))
		return;
	if (t->passive)
		t3k_exchange(t, (struct t3k_remote){ .key = ntohs(t->local.sin_port) });
	else
		t3k_check(t, t3k_try_connect(t, t->device->attrs.max_qp_rd_atom + 1) == -EINVAL,
			  "rdma_connect did not refuse");
}

const struct t3k_case t3k_transfer_cases[] = {
	{ "LocalDmaKeyInEverySegmentCount", local_dma_key_in_every_segment_count },
	{ "LocalDmaKeyInALongMessage", local_dma_key_in_a_long_message },
	{ "WorkWithoutSegments", work_without_segments },
	{ "InlineData", inline_data },
	{ "SignalAll", signal_all },
	{ "BadRequestsAreRefused", bad_requests_are_refused },
	{ "ConnectWithTooManyReads", connect_with_too_many_reads },
	{}
};
