// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fast registration and invalidation. iw_cxgb3 serves a list of more than T3K_SHORT_LIST pages
 * through the card's control queue, which is not ordered with the QP, so most cases use both.
 */
#include "t3kverbs.h"

static const u32 list_lengths[] = { 1, T3K_SHORT_LIST, T3K_SHORT_LIST + 1, 17, T3K_PAGES };

/* Moves a region's first bytes out and back into its last, which lie across a page boundary. */
static void round_trip(struct t3k *t, struct t3k_region *region, struct t3k_remote window, u32 seed)
{
	const struct t3k_layout *layout = &region->layout;
	u32 length = min_t(u32, t3k_length(layout) / 2, T3K_PAGE + 64);
	u32 end = t3k_length(layout) - length;

	t3k_fill(t, layout, 0, length, seed);
	t3k_add_register(t, 0, region, T3K_ALL_ACCESS);
	t3k_add_rdma(t, 0, IB_WR_RDMA_WRITE, t3k_part(region, 0, length), window);
	t3k_add_rdma(t, 1, IB_WR_RDMA_READ_WITH_INV, t3k_part(region, end, length), window);
	t3k_post(t);
	t3k_expect(t, 1, IB_WC_RDMA_READ);
	t3k_verify(t, layout, end, length, seed);
}

static void every_list_length(struct t3k *t)
{
	struct t3k_region *region;
	struct t3k_remote window;
	u32 pages;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &window);
	region = t->passive ? NULL : t3k_new_region(t, t->pd, T3K_PAGES);
	for (pages = 1; region && pages <= T3K_PAGES && !t->failed; pages++) {
		t3k_map(t, region, t3k_scattered(pages, pages));
		round_trip(t, region, window, pages);
	}
}

/* A driver may describe neighbouring pages as larger ones. Consumers may also move the address. */
static void contiguous_pages_and_moved_addresses(struct t3k *t)
{
	struct t3k_layout layout = { .stride = 1 };
	struct t3k_region *region;
	struct t3k_remote window;
	u32 round;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &window);
	region = t->passive ? NULL : t3k_new_region(t, t->pd, T3K_PAGES);
	for (round = 0; region && round < 48 && !t->failed; round++) {
		layout.pages = 16 << round % 4;
		layout.first = round / 4 % 4 * 9 + (round & 16 ? 200 : 0);
		layout.head = round % 5 * 100;
		t3k_map(t, region, layout);
		if (round % 3 == 1)
			region->mr->iova = (u64)round << 32 | lower_32_bits(region->mr->iova);
		if (round % 3 == 2)
			region->mr->iova = round * T3K_PAGE + layout.head;
		round_trip(t, region, window, round);
	}
}

/* The storage pattern: the owner advertises a region, and the peer fills it and invalidates it. */
static void remote_access_and_invalidation(struct t3k *t)
{
	struct t3k_region *region;
	struct t3k_remote theirs;
	struct t3k_layout layout;
	struct ib_send_wr *wr;
	struct ib_wc wc;
	u32 i, length;

	if (!t3k_connect(t, NULL))
		return;
	region = t3k_new_region(t, t->pd, T3K_PAGES);
	for (i = 0; i < ARRAY_SIZE(list_lengths) && !t->failed; i++) {
		layout = t3k_scattered(list_lengths[i], i);
		length = t3k_length(&layout);
		if (t->passive) {
			t3k_map(t, region, layout);
			t3k_receive(t, 2, t3k_plain(t, 0, 8));
			t3k_add_register(t, 1, region, T3K_ALL_ACCESS);
			t3k_post(t);
			t3k_expect(t, 1, IB_WC_REG_MR);
			t3k_exchange(t, t3k_remote_of(region, 0));
			wc = t3k_expect(t, 2, IB_WC_RECV);
			t3k_check(t, (wc.wc_flags & IB_WC_WITH_INVALIDATE) &&
				  wc.ex.invalidate_rkey == region->mr->rkey,
				  "the completion lacks the invalidated key");
			t3k_verify(t, &layout, 0, length, i);
			continue;
		}
		theirs = t3k_exchange(t, (struct t3k_remote){});
		t3k_fill(t, NULL, 0, length, i);
		t3k_add_rdma(t, 0, IB_WR_RDMA_WRITE, t3k_plain(t, 0, length), theirs);
		wr = t3k_add_send(t, 1, t3k_plain(t, 0, 8));
		wr->opcode = IB_WR_SEND_WITH_INV;
		wr->ex.invalidate_rkey = theirs.key;
		t3k_post(t);
		t3k_expect(t, 1, IB_WC_SEND);
	}
}

/* The receive is posted while the registration may still be waiting for its turn. */
static void receive_into_a_registration(struct t3k *t)
{
	const u32 length = 3000;
	struct t3k_region *region;
	u32 i, offset;

	if (!t3k_connect(t, NULL))
		return;
	region = t3k_new_region(t, t->pd, T3K_PAGES);
	for (i = 0; i < ARRAY_SIZE(list_lengths) && !t->failed; i++) {
		if (!t->passive) {
			t3k_fill(t, NULL, 0, length, i);
			t3k_meet(t);
			t3k_add_send(t, 1, t3k_plain(t, 0, length));
			t3k_post(t);
			t3k_expect(t, 1, IB_WC_SEND);
			continue;
		}
		t3k_map(t, region, t3k_scattered(list_lengths[i], i));
		offset = (t3k_length(&region->layout) - length) / 2;
		t3k_add_register(t, 1, region, IB_ACCESS_LOCAL_WRITE);
		t3k_post(t);
		t3k_receive(t, 2, t3k_part(region, offset, length));
		t3k_expect(t, 1, IB_WC_REG_MR);
		t3k_meet(t);
		t3k_expect(t, 2, IB_WC_RECV);
		t3k_verify(t, &region->layout, offset, length, i);
		t3k_add_invalidate(t, 3, region->mr->rkey);
		t3k_post(t);
		t3k_expect(t, 3, IB_WC_LOCAL_INV);
	}
}

/* Twelve registrations of one region are posted with no wait between, and nobody polls. */
static void remapping_while_requests_wait(struct t3k *t)
{
	const u32 rounds = 12, length = 2 * T3K_PAGE;
	struct t3k_region *window, *region;
	struct t3k_remote theirs;
	struct t3k_layout layout;
	u32 i;

	if (!t3k_connect(t, NULL))
		return;
	window = t3k_share_window(t, &theirs);
	region = t3k_new_region(t, t->pd, T3K_PAGES);
	if (t->passive) {
		t3k_receive(t, 1, t3k_plain(t, 0, 8));
		t3k_meet(t);
		t3k_expect(t, 1, IB_WC_RECV);
		for (i = 0; i < rounds && !t->failed; i++)
			t3k_verify(t, &window->layout, i * length, length, i * length);
		t3k_meet(t);
		return;
	}
	t3k_meet(t);
	for (i = 0; i < rounds && !t->failed; i++) {
		layout = t3k_scattered(i % 3 == 2 ? 5 : 20 * (i + 1), 3 * i * 37);
		t3k_fill(t, &layout, 0, length, i * length);
		if (i)
			t3k_add_invalidate(t, 0, region->mr->rkey)->send_flags |= IB_SEND_FENCE;
		t3k_map(t, region, layout);
		t3k_add_register(t, 0, region, 0);
		t3k_add_rdma(t, 0, IB_WR_RDMA_WRITE, t3k_part(region, 0, length),
			     t3k_at(theirs, i * length));
		t3k_post(t);
	}
	t3k_add_send(t, 1, t3k_plain(t, 0, 8));
	t3k_post(t);
	t3k_meet(t);
	t3k_expect(t, 1, IB_WC_SEND);
	t3k_expect_empty(t, t->send_cq);
}

/* Later work overtakes a read, but a long registration must not take its pages away. */
static void registration_behind_a_read_of_its_region(struct t3k *t)
{
	struct t3k_layout layouts[] = { t3k_scattered(100, 0), t3k_scattered(100, 100 * 37) };
	u32 length = t3k_length(&layouts[0]), i;
	struct t3k_region *window, *region;
	struct t3k_remote theirs;

	if (!t3k_connect(t, NULL))
		return;
	window = t3k_share_window(t, &theirs);
	if (window)
		t3k_fill(t, &window->layout, 0, 2 * length, 1);
	t3k_meet(t);
	region = t->passive ? NULL : t3k_new_region(t, t->pd, T3K_PAGES);
	if (!region)
		return;
	for (i = 0; i < 2; i++) {
		t3k_map(t, region, layouts[i]);
		t3k_add_register(t, 0, region, T3K_ALL_ACCESS);
		t3k_add_rdma(t, i, IB_WR_RDMA_READ_WITH_INV, t3k_part(region, 0, length),
			     t3k_at(theirs, i * length));
		t3k_post(t);
	}
	t3k_expect(t, 1, IB_WC_RDMA_READ);
	for (i = 0; i < 2; i++)
		t3k_verify(t, &layouts[i], 0, length, 1 + i * length);
}

/* More page lists than the control queue holds, each with a write that depends on it. */
static void add_many_registrations(struct t3k *t, struct t3k_remote window)
{
	struct t3k_layout layout;
	struct t3k_region *region;
	u32 i, last;

	for (i = 0; i < T3K_REGIONS; i++) {
		region = t3k_new_region(t, t->pd, T3K_PAGES);
		if (!region)
			return;
		layout = t3k_scattered(i % 8 == 7 ? T3K_SHORT_LIST : T3K_PAGES, i);
		layout.tail += 8 * i;
		last = t3k_length(&layout) - 8;
		t3k_map(t, region, layout);
		t3k_fill(t, &layout, last, 8, 8 * i);
		t3k_add_register(t, 2 * i + 1, region, 0);
		t3k_add_rdma(t, 2 * i + 2, IB_WR_RDMA_WRITE, t3k_part(region, last, 8),
			     t3k_at(window, 8 * i));
	}
}

static void many_registrations_complete_in_order(struct t3k *t)
{
	struct t3k_shape shape = { .send_depth = 4 * T3K_REGIONS };
	struct t3k_region *window;
	struct t3k_remote theirs;
	u32 id;

	if (!t3k_connect(t, &shape))
		return;
	window = t3k_share_window(t, &theirs);
	if (!t->passive) {
		add_many_registrations(t, theirs);
		t3k_post(t);
		for (id = 1; id <= 2 * T3K_REGIONS; id++)
			t3k_expect(t, id, id % 2 ? IB_WC_REG_MR : IB_WC_RDMA_WRITE);
	}
	t3k_fence_hosts(t);
	if (window)
		t3k_verify(t, &window->layout, 0, 8 * T3K_REGIONS, 0);
}

static void waiting_registrations_are_flushed_in_order(struct t3k *t)
{
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct t3k_remote theirs;
	struct ib_wc wc;
	u32 id;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &theirs);
	if (t->passive)
		return;
	add_many_registrations(t, theirs);
	t3k_post(t);
	t3k_move_to(t, IB_QPS_ERR);
	for (id = 1; id <= 2 * T3K_REGIONS; id++) {
		wc = t3k_next(t, t->send_cq);
		if (wc.status)
			status = IB_WC_WR_FLUSH_ERR;
		t3k_check(t, wc.wr_id == id && wc.status == status, "for %u came %llu, '%s'",
			  id, wc.wr_id, ib_wc_status_msg(wc.status));
	}
	t3k_expect_empty(t, t->send_cq);
}

/* The teardown destroys the QP and the regions at once, with the lists on their way. */
static void waiting_registrations_are_abandoned(struct t3k *t)
{
	struct t3k_remote theirs;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &theirs);
	if (t->passive) {
		t3k_await_cm(t, RDMA_CM_EVENT_DISCONNECTED);
		return;
	}
	add_many_registrations(t, theirs);
	t3k_post(t);
	rdma_destroy_qp(t->id);
	t->qp = NULL;
	t3k_free_memory(t);
	t->memory = NULL;
	t3k_expect_empty(t, t->send_cq);
}

static void a_registration_wakes_an_armed_cq(struct t3k *t)
{
	struct t3k_region *region;
	u32 i;

	if (!t3k_connect(t, NULL))
		return;
	for (i = 0; i < ARRAY_SIZE(list_lengths); i++) {
		region = t3k_new_region(t, t->pd, list_lengths[i]);
		if (!region)
			return;
		t3k_map(t, region, t3k_scattered(list_lengths[i], 0));
		t3k_call(t, ib_req_notify_cq(t->send_cq, IB_CQ_NEXT_COMP), "ib_req_notify_cq");
		t3k_add_register(t, 1, region, 0);
		t3k_post(t);
		t3k_await_count(t, &t->send_wakeups, i + 1);
		t3k_expect(t, 1, IB_WC_REG_MR);
	}
}

enum stale_by { LOCAL_INVALIDATE, READ_WITH_INVALIDATE, NEW_KEY };

static void expect_stale_key_fails(struct t3k *t, u32 pages, enum stale_by how)
{
	struct t3k_region *region;
	struct t3k_remote window;
	struct ib_sge stale;
	struct ib_wc wc;

	if (!t3k_connect(t, NULL))
		return;
	t3k_share_window(t, &window);
	region = t->passive ? NULL : t3k_registered(t, t3k_scattered(pages, 0));
	if (!region)
		return;
	stale = t3k_part(region, 0, 8);
	if (how == READ_WITH_INVALIDATE)
		t3k_add_rdma(t, 1, IB_WR_RDMA_READ_WITH_INV, stale, window);
	else
		t3k_add_invalidate(t, 1, stale.lkey);
	t3k_post(t);
	t3k_expect(t, 1, how == READ_WITH_INVALIDATE ? IB_WC_RDMA_READ : IB_WC_LOCAL_INV);
	if (how == NEW_KEY) {
		t3k_map(t, region, region->layout);
		t3k_add_register(t, 2, region, T3K_ALL_ACCESS);
		t3k_post(t);
		t3k_expect(t, 2, IB_WC_REG_MR);
	}
	t3k_add_rdma(t, 3, IB_WR_RDMA_WRITE, stale, window);
	t3k_post(t);
	wc = t3k_next(t, t->send_cq);
	t3k_check(t, wc.wr_id == 3 && wc.status && wc.status != IB_WC_WR_FLUSH_ERR,
		  "a write with a stale key gave '%s'", ib_wc_status_msg(wc.status));
}

static void local_invalidate_ends_a_short_list(struct t3k *t)
{
	expect_stale_key_fails(t, T3K_SHORT_LIST, LOCAL_INVALIDATE);
}

static void local_invalidate_ends_a_long_list(struct t3k *t)
{
	expect_stale_key_fails(t, T3K_PAGES, LOCAL_INVALIDATE);
}

static void read_with_invalidate_ends_a_long_list(struct t3k *t)
{
	expect_stale_key_fails(t, T3K_PAGES, READ_WITH_INVALIDATE);
}

static void a_new_key_ends_the_old_one(struct t3k *t)
{
	expect_stale_key_fails(t, T3K_PAGES, NEW_KEY);
}

static void limits_of_a_region(struct t3k *t)
{
	struct t3k_region *region;
	struct ib_mr *mr;
	struct ib_pd *pd;

	if (!t3k_connect(t, NULL))
		return;
	t3k_check(t, t->device->attrs.max_fast_reg_page_list_len == T3K_PAGES, "wrong depth");
	mr = ib_alloc_mr(t->pd, IB_MR_TYPE_MEM_REG, T3K_PAGES + 1);
	if (!t3k_check(t, IS_ERR(mr), "257 pages were granted") && !IS_ERR(mr))
		ib_dereg_mr(mr);
	region = t3k_new_region(t, t->pd, 12);
	if (!region)
		return;
	t3k_check(t, t3k_try_map(t, region, t3k_scattered(200, 0)) <= 12, "over 12 pages fit");

	/* The card does not see a long registration, so the driver must check the PD. */
	pd = ib_alloc_pd(t->device, 0);
	if (IS_ERR(pd)) {
		t3k_made(t, pd, "ib_alloc_pd");
		return;
	}
	t->other_pd = pd;
	region = t3k_new_region(t, pd, T3K_PAGES);
	if (!region || t->passive)
		return;
	t3k_map(t, region, t3k_scattered(T3K_PAGES, 0));
	t3k_add_register(t, 1, region, T3K_ALL_ACCESS);
	if (!t3k_try_post(t))
		t3k_check(t, t3k_next(t, t->send_cq).status, "another PD's region was registered");
}

const struct t3k_case t3k_register_cases[] = {
	{ "EveryListLength", every_list_length },
	{ "ContiguousPagesAndMovedAddresses", contiguous_pages_and_moved_addresses },
	{ "RemoteAccessAndInvalidation", remote_access_and_invalidation },
	{ "ReceiveIntoARegistration", receive_into_a_registration },
	{ "RemappingWhileRequestsWait", remapping_while_requests_wait },
	{ "RegistrationBehindAReadOfItsRegion", registration_behind_a_read_of_its_region },
	{ "ManyRegistrationsCompleteInOrder", many_registrations_complete_in_order },
	{ "WaitingRegistrationsAreFlushedInOrder", waiting_registrations_are_flushed_in_order },
	{ "WaitingRegistrationsAreAbandoned", waiting_registrations_are_abandoned },
	{ "ARegistrationWakesAnArmedCq", a_registration_wakes_an_armed_cq },
	{ "LocalInvalidateEndsAShortList", local_invalidate_ends_a_short_list },
	{ "LocalInvalidateEndsALongList", local_invalidate_ends_a_long_list },
	{ "ReadWithInvalidateEndsALongList", read_with_invalidate_ends_a_long_list },
	{ "ANewKeyEndsTheOldOne", a_new_key_ends_the_old_one },
	{ "LimitsOfARegion", limits_of_a_region },
	{}
};
