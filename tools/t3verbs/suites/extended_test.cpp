// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ibv_wr_* calls, extended CQs and thread domains.
#include <array>
#include <cerrno>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

constexpr uint64_t kAllOperations = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_INV |
                                    IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ;

class Extended : public TwoHosts {
 protected:
  void SetUp() override {
    TwoHosts::SetUp();
    NEEDS(kBoth, kExtendedVerbs);
  }

  static ibv_cq_init_attr_ex cq_attributes(uint32_t flags = 0) {
    ibv_cq_init_attr_ex attributes{};
    attributes.cqe = 64;
    attributes.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM;
    attributes.comp_mask = flags != 0 ? uint32_t{IBV_CQ_INIT_ATTR_MASK_FLAGS} : 0;
    attributes.flags = flags;
    return attributes;
  }

  static ibv_qp_ex* begin(const Endpoint& endpoint) {
    ibv_qp_ex* qp = checked(ibv_qp_to_qp_ex(endpoint.qp()), "ibv_qp_to_qp_ex");
    ibv_wr_start(qp);
    return qp;
  }

  static void add_write(ibv_qp_ex* qp, uint64_t id, const ibv_sge& from, Remote to) {
    qp->wr_id = id;
    qp->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_rdma_write(qp, to.key, to.address);
    ibv_wr_set_sge(qp, from.lkey, from.addr, from.length);
  }

  // Reads `count` completions through the extended calls, in as few batches as they allow.
  static std::vector<ibv_wc> poll_extended(const CompletionQueue& queue, size_t count) {
    ibv_cq_ex* cq = queue.extended();
    std::vector<ibv_wc> all;
    wait_until("completions", [&] {
      ibv_poll_cq_attr attributes{};
      int result = ibv_start_poll(cq, &attributes);
      if (result == ENOENT) return false;
      check(result, "ibv_start_poll");
      while (result == 0) {
        ibv_wc& done = all.emplace_back();
        done.wr_id = cq->wr_id;
        done.status = cq->status;
        done.qp_num = ibv_wc_read_qp_num(cq);
        done.vendor_err = ibv_wc_read_vendor_err(cq);
        done.opcode = ibv_wc_read_opcode(cq);
        done.byte_len = ibv_wc_read_byte_len(cq);
        done.wc_flags = ibv_wc_read_wc_flags(cq);
        if ((done.wc_flags & IBV_WC_WITH_INV) != 0) {
          done.invalidated_rkey = ibv_wc_read_invalidated_rkey(cq);
        }
        result = all.size() < count ? ibv_next_poll(cq) : ENOENT;
      }
      ibv_end_poll(cq);
      check(result == ENOENT ? 0 : result, "ibv_next_poll");
      return all.size() == count;
    });
    return all;
  }

  static void post_one_of_each(Endpoint& endpoint, uint32_t key_to_invalidate) {
    const Region& buffer = endpoint.buffer();
    ibv_qp_ex* qp = begin(endpoint);
    add_write(qp, 1, buffer.filled(0, 100, 1), endpoint.remote(kKiB));

    qp->wr_id = 2;
    const ibv_sge sink = buffer.segment(2 * kKiB, 100);
    ibv_wr_rdma_read(qp, endpoint.remote().key, endpoint.remote(kKiB).address);
    ibv_wr_set_sge(qp, sink.lkey, sink.addr, sink.length);

    qp->wr_id = 3;
    const std::array<ibv_sge, 2> halves{buffer.segment(0, 30), buffer.segment(30, 70)};
    ibv_wr_send(qp);
    ibv_wr_set_sge_list(qp, halves.size(), halves.data());

    qp->wr_flags = 0;
    Bytes data = pattern(2, 64);
    ibv_wr_send(qp);
    ibv_wr_set_inline_data(qp, data.data(), data.size());

    qp->wr_id = 4;
    qp->wr_flags = IBV_SEND_SIGNALED;
    const std::array<ibv_data_buf, 2> pieces{{{data.data(), 5}, {&data[5], 20}}};
    ibv_wr_send_inv(qp, key_to_invalidate);
    ibv_wr_set_inline_data_list(qp, pieces.size(), pieces.data());
    check(ibv_wr_complete(qp), "ibv_wr_complete");
  }

  // Both hosts post one of each to the other, and poll through the extended calls.
  void expect_all_operations_work(Shape shape, const ibv_cq_init_attr_ex& cq) {
    shape.send_ops = kAllOperations;
    shape.send_cq = &make<CompletionQueue>(context(), cq);
    shape.recv_cq = &make<CompletionQueue>(context(), cq);
    Endpoint& endpoint = connect_pair(shape);
    const Region& buffer = endpoint.buffer();
    for (uint64_t id = 0; id < 3; ++id) {
      endpoint.post_receive(id, {buffer.segment((4 + id) * kKiB, 100)});
    }
    const Remote doomed = make<Region>(endpoint.pd(), 4 * kKiB).remote();
    post_one_of_each(endpoint, exchange(doomed).key);

    const std::vector<ibv_wc> sent = poll_extended(endpoint.send_cq(), 4);
    const std::vector opcodes{IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ, IBV_WC_SEND, IBV_WC_SEND};
    for (size_t i = 0; i < sent.size(); ++i) {
      EXPECT_TRUE(sent[i].wr_id == i + 1 && sent[i].status == IBV_WC_SUCCESS &&
                  sent[i].opcode == opcodes[i] && sent[i].qp_num == endpoint.qp()->qp_num)
          << describe(sent[i]);
    }
    buffer.expect_pattern(2 * kKiB, 100, 1);

    const std::vector<ibv_wc> received = poll_extended(endpoint.recv_cq(), 3);
    const std::vector<uint32_t> lengths{100, 64, 25};
    for (size_t i = 0; i < received.size(); ++i) {
      EXPECT_TRUE(received[i].wr_id == i && received[i].opcode == IBV_WC_RECV &&
                  received[i].byte_len == lengths[i])
          << describe(received[i]);
      buffer.expect_pattern((4 + i) * kKiB, lengths[i], i == 0 ? 1 : 2);
    }
    EXPECT_EQ(received[2].invalidated_rkey, doomed.key);
    // The classic calls work on the same objects.
    expect_working(endpoint);
  }
};

TEST_F(Extended, EveryOperationWorks) { expect_all_operations_work({}, cq_attributes()); }

TEST_F(Extended, EveryOperationWorksWithoutLocks) {
  ibv_td_init_attr thread{};
  ibv_parent_domain_init_attr domain{};
  domain.pd = keep(ibv_alloc_pd(context()), "ibv_alloc_pd");
  domain.td = keep(ibv_alloc_td(context(), &thread), "ibv_alloc_td");
  ibv_pd* parent = keep(ibv_alloc_parent_domain(context(), &domain), "ibv_alloc_parent_domain");
  expect_all_operations_work({.pd = parent}, cq_attributes(IBV_CREATE_CQ_ATTR_SINGLE_THREADED));
}

TEST_F(Extended, AnAbortedBatchSendsNothing) {
  Endpoint& endpoint = connect_pair({.send_ops = kAllOperations});
  const Region& buffer = endpoint.buffer();
  if (active()) {
    // The card may fetch ahead, so give it a reason to look at the ring meanwhile.
    endpoint.post(rdma_write(1, {}, endpoint.remote()));
    ibv_qp_ex* qp = begin(endpoint);
    for (uint64_t id = 2; id < 6; ++id)
      add_write(qp, id, buffer.filled(0, 8, 1), endpoint.remote());
    ibv_wr_abort(qp);
    endpoint.send_cq().expect(1, IBV_WC_RDMA_WRITE);
  }
  expect_working(endpoint);
  if (passive()) expect_untouched(buffer.view(0, 8));
}

TEST_F(Extended, OneBadRequestFailsItsWholeBatch) {
  Endpoint& endpoint = connect_pair({.send_ops = kAllOperations});
  const Region& buffer = endpoint.buffer();
  if (active()) {
    const ibv_sge word = buffer.filled(0, 8, 1);
    ibv_qp_ex* qp = begin(endpoint);
    add_write(qp, 1, word, endpoint.remote());
    ibv_wr_send(qp);
    ibv_wr_set_inline_data(qp, buffer.data(), 65);
    EXPECT_EQ(ibv_wr_complete(qp), EINVAL);

    qp = begin(endpoint);
    add_write(qp, 2, word, endpoint.remote());
    ibv_wr_send(qp);
    ibv_wr_set_sge_list(qp, 5, Segments(5, word).data());
    EXPECT_EQ(ibv_wr_complete(qp), EINVAL);

    qp = begin(endpoint);
    for (uint32_t id = 0; id <= endpoint.capacity().max_send_wr; ++id) {
      add_write(qp, id, word, endpoint.remote());
    }
    EXPECT_EQ(ibv_wr_complete(qp), ENOMEM);
  }
  expect_working(endpoint);
  if (passive()) expect_untouched(buffer.view(0, 8));
}

TEST_F(Extended, ABatchPostedToAFailedQpIsFlushedAndWakes) {
  auto& cq = make<CompletionQueue>(context(), cq_attributes());
  Endpoint& endpoint = unconnected({.send_ops = kAllOperations, .send_cq = &cq});
  endpoint.move_to(IBV_QPS_ERR);
  cq.arm();
  ibv_qp_ex* qp = begin(endpoint);
  for (uint64_t id = 0; id < 3; ++id) add_write(qp, id, endpoint.buffer().segment(0, 8), {});
  check(ibv_wr_complete(qp), "ibv_wr_complete");
  cq.wait_event();
  uint64_t id = 0;
  for (const ibv_wc& done : poll_extended(cq, 3)) {
    EXPECT_TRUE(done.wr_id == id++ && done.status == IBV_WC_WR_FLUSH_ERR) << describe(done);
  }
}

TEST_F(Extended, AQpCanBeCreatedInTheMiddleOfAPoll) {
  auto& cq = make<CompletionQueue>(context(), cq_attributes());
  Endpoint& endpoint = unconnected({.recv_cq = &cq});
  endpoint.post_receive(1, {});
  endpoint.post_receive(2, {});
  endpoint.move_to(IBV_QPS_ERR);
  ibv_poll_cq_attr attributes{};
  check(ibv_start_poll(cq.extended(), &attributes), "ibv_start_poll");
  unconnected({.recv_cq = &cq});
  EXPECT_EQ(ibv_next_poll(cq.extended()), 0);
  EXPECT_EQ(cq.extended()->wr_id, 2U);
  ibv_end_poll(cq.extended());
}

TEST_F(Extended, AnEmptySetOfCreationFlagsIsAccepted) {
  ibv_qp_init_attr_ex attributes = make<Endpoint>(context(), Shape{}).qp_attributes();
  attributes.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
  EXPECT_TRUE(Owned<ibv_qp>(ibv_create_qp_ex(context(), &attributes)));
  attributes.create_flags = IBV_QP_CREATE_SCATTER_FCS;
  const Owned<ibv_qp> qp(ibv_create_qp_ex(context(), &attributes));
  EXPECT_TRUE(!qp && errno == EOPNOTSUPP);
}

TEST_F(Extended, WhatTheCardLacksIsRefusedAtCreation) {
  const auto& endpoint = make<Endpoint>(context(), Shape{.send_ops = kAllOperations});
  for (const uint64_t operation : {IBV_QP_EX_WITH_SEND_WITH_IMM, IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM,
                                   IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD, IBV_QP_EX_WITH_BIND_MW}) {
    ibv_qp_init_attr_ex attributes = endpoint.qp_attributes();
    attributes.send_ops_flags |= operation;
    const Owned<ibv_qp> qp(ibv_create_qp_ex(context(), &attributes));
    EXPECT_TRUE(!qp && errno == EOPNOTSUPP) << operation;
  }
  ibv_cq_init_attr_ex attributes = cq_attributes();
  attributes.wc_flags |= IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
  const Owned<ibv_cq> cq(ibv_cq_ex_to_cq(ibv_create_cq_ex(context(), &attributes)));
  EXPECT_TRUE(!cq && errno == EOPNOTSUPP);
}

}  // namespace
}  // namespace t3verbs
