// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// However a connection ends, every request completes exactly once.
#include <string>
#include <vector>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

class Flush : public TwoHosts {};

TEST_F(Flush, AQpThatNeverConnectedFlushesItsReceives) {
  Endpoint& endpoint = unconnected();
  for (uint64_t id = 1; id <= 5; ++id) endpoint.post_receive(id, {endpoint.buffer().segment(0, 8)});
  endpoint.move_to(IBV_QPS_ERR);
  EXPECT_EQ(endpoint.state(), IBV_QPS_ERR);
  for (uint64_t id = 1; id <= 5; ++id) {
    EXPECT_EQ(endpoint.recv_cq().expect_flushed(id).qp_num, endpoint.qp()->qp_num);
  }
  endpoint.move_to(IBV_QPS_ERR);
  endpoint.recv_cq().expect_empty();
}

TEST_F(Flush, WholeChainsPostedToAFailedQpAreFlushed) {
  NEEDS(kHere, kFlushAfterFailure);
  Endpoint& endpoint = unconnected({.send_depth = 4, .recv_depth = 4});
  endpoint.move_to(IBV_QPS_ERR);
  const ibv_sge word = endpoint.buffer().segment(0, 8);
  // More rounds than the queues have slots.
  for (int round = 0; round < 40; ++round) {
    endpoint.post_all(
        {send(1, {word}), rdma_write(2, {}, {}).unsignalled(), rdma_read(3, word, {})});
    ASSERT_EQ(post_chain(endpoint.qp(), std::vector<Receive>{{4, {word}}, {5, {}}}).error, 0);
    for (uint64_t id = 1; id <= 3; ++id) endpoint.send_cq().expect_flushed(id);
    for (uint64_t id = 4; id <= 5; ++id) endpoint.recv_cq().expect_flushed(id);
  }
  endpoint.send_cq().expect_empty();
  endpoint.recv_cq().expect_empty();
}

// The card still runs until the abort reaches it. Draining relies on this request being reported.
TEST_F(Flush, WorkPostedRightAfterAnAbortIsNotCarriedOut) {
  NEEDS(kActive, kFlushAfterFailure);
  for (int round = 0; round < 5; ++round) {
    Endpoint& endpoint = connect_pair();
    if (active()) {
      const Work write = rdma_write(1, {endpoint.buffer().filled(0, 8, 1)}, endpoint.remote());
      endpoint.move_to(IBV_QPS_ERR);
      endpoint.post(write.unsignalled());
      endpoint.send_cq().expect_flushed(1);
    }
    endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    if (passive()) expect_untouched(endpoint.buffer().view(0, 8));
  }
}

TEST_F(Flush, ReceivesCompletedBeforeTheEndKeepTheirSuccess) {
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  for (uint64_t id = 0; passive() && id < 6; ++id) {
    endpoint.post_receive(id, {buffer.segment(id * 8, 8)});
  }
  meet();
  if (active()) {
    for (uint64_t id = 0; id < 3; ++id) endpoint.run(send(id, {buffer.filled(0, 8, id)}));
    // Its response shows that the sends have arrived.
    endpoint.run(rdma_read(3, buffer.segment(8, 8), endpoint.remote()));
    endpoint.cm().disconnect();
  }
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  if (active()) return;
  for (uint64_t id = 0; id < 3; ++id) {
    endpoint.expect_receive(id, 8);
    buffer.expect_pattern(id * 8, 8, id);
  }
  for (uint64_t id = 3; id < 6; ++id) endpoint.recv_cq().expect_flushed(id);
  endpoint.recv_cq().expect_empty();
}

TEST_F(Flush, OneQpsEndLeavesTheOthersOnItsCqAlone) {
  auto& cq = make<CompletionQueue>(context(), 64);
  Endpoint& doomed = connect_pair({.recv_cq = &cq});
  Endpoint& spared = connect_pair({.recv_cq = &cq});
  doomed.post_receive(1, {doomed.buffer().segment(0, 8)});
  spared.post_receive(2, {spared.buffer().segment(0, 8)});
  meet();
  if (active()) doomed.move_to(IBV_QPS_ERR);
  EXPECT_EQ(cq.expect_flushed(1).qp_num, doomed.qp()->qp_num);
  meet();
  spared.run(send(2, {spared.buffer().segment(8, 8)}));
  spared.expect_receive(2, 8);
}

TEST_F(Flush, ADestroyedQpLeavesNothingInASharedCq) {
  NEEDS(kActive, kT3Errors);
  auto& cq = make<CompletionQueue>(context(), 64);
  Endpoint& doomed = connect_pair({.send_cq = &cq});
  Endpoint& spared = connect_pair({.send_cq = &cq});
  if (active()) {
    cq.arm();
    for (uint64_t id = 1; id <= 8; ++id) doomed.post(rdma_write(id, {}, doomed.remote()));
    cq.wait_event();
    spared.post(rdma_write(9, {}, spared.remote()));
    doomed.destroy_qp();
    // A new QP may get the old one's number, and must not get its completions.
    unconnected({.send_cq = &cq});
    cq.expect(9, IBV_WC_RDMA_WRITE);
  }
  expect_working(spared);
}

// The card may go on using a ring until it has confirmed the abort.
TEST_F(Flush, ABusyQpCanBeDestroyedAndItsMemoryReused) {
  NEEDS(kBoth, kT3Limits);
  constexpr size_t kBusy = 200;
  for (int round = 0; round < 4; ++round) {
    Endpoint& endpoint = connect_pair({.send_depth = kBusy, .buffer_bytes = 64 * kKiB});
    const ibv_sge all = endpoint.buffer().segment(0, 64 * kKiB);
    if (active()) {
      endpoint.post_all(std::vector<Work>(kBusy, rdma_write(1, {all}, endpoint.remote())));
      endpoint.destroy_qp();
      Endpoint& successor = unconnected({.send_depth = kBusy});
      successor.post_receive(2, {successor.buffer().segment(0, 8)});
      successor.move_to(IBV_QPS_ERR);
      successor.recv_cq().expect_flushed(2);
      successor.send_cq().expect_empty();
      endpoint.send_cq().expect_empty();
    }
    endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  }
}

struct Ending {
  const char* name;
  // What each host does to its endpoint; may be null.
  void (*here)(Endpoint&);
  void (*there)(Endpoint&);
};

void disconnect(Endpoint& endpoint) {
  // Fails if the peer's own ending came first.
  rdma_disconnect(endpoint.cm().get());
}
void abort_qp(Endpoint& endpoint) { endpoint.move_to(IBV_QPS_ERR); }
void terminate_qp(Endpoint& endpoint) { endpoint.move_to(IBV_QPS_SQE); }
void destroy_qp(Endpoint& endpoint) { endpoint.destroy_qp(); }
void destroy_id(Endpoint& endpoint) { endpoint.cm().destroy(); }
void write_with_bad_key(Endpoint& endpoint) {
  const Remote nowhere{endpoint.remote().address, endpoint.remote().key ^ 0x55U};
  endpoint.post(rdma_write(0, {endpoint.buffer().segment(0, 8)}, nowhere).unsignalled());
}

// The active host has a full load of work under way when the connection ends.
class FlushUnderLoad : public TwoHosts, public ::testing::WithParamInterface<Ending> {
 protected:
  static constexpr uint64_t kRequests = 30;
  static constexpr size_t kLength = 32 * kKiB;

  static std::vector<Work> load(Endpoint& endpoint) {
    const ibv_sge data = endpoint.buffer().segment(0, kLength);
    std::vector<Work> chain;
    for (uint64_t id = 0; id < kRequests; ++id) {
      const Work work = id % 3 == 1 ? rdma_read(id, data, endpoint.remote())
                                    : rdma_write(id, {data}, endpoint.remote());
      chain.push_back(id % 4 < 2 ? work : work.unsignalled());
    }
    return chain;
  }

  // Successes of signalled requests come first; from the first failure on, every request counts.
  static void expect_each_once(Endpoint& endpoint, std::vector<Work> posted) {
    posted.push_back(rdma_write(kRequests, {}, {}));
    endpoint.post(posted.back());
    bool failed = false;
    for (uint64_t next = 0; next <= kRequests; ++next) {
      const ibv_wc done = endpoint.send_cq().next();
      while (!failed && next < done.wr_id && !posted.at(next).signalled()) ++next;
      ASSERT_EQ(done.wr_id, next) << describe(done);
      if (done.status == IBV_WC_SUCCESS) {
        ASSERT_TRUE(!failed && posted[next].signalled()) << describe(done);
      } else {
        ASSERT_EQ(done.status, IBV_WC_WR_FLUSH_ERR) << describe(done);
        failed = true;
      }
    }
    EXPECT_TRUE(failed);
    endpoint.send_cq().expect_empty();
  }
};

TEST_P(FlushUnderLoad, CompletesEveryRequestOnce) {
  NEEDS(kActive, kFlushInOrder);
  Endpoint& endpoint = connect_pair({.send_depth = kRequests + 2, .buffer_bytes = kLength});
  const std::vector<Work> posted = load(endpoint);
  for (uint64_t id = 0; active() && id < 5; ++id) {
    endpoint.post_receive(id, {endpoint.buffer().segment(0, 8)});
  }
  if (active()) endpoint.post_all(posted);
  meet();
  if (const auto end = active() ? GetParam().here : GetParam().there) end(endpoint);
  if (passive()) return;

  for (uint64_t id = 0; id < 5; ++id) endpoint.recv_cq().expect_flushed(id);
  endpoint.recv_cq().expect_empty();
  expect_each_once(endpoint, posted);
  if (endpoint.cm().get() != nullptr) endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
}

INSTANTIATE_TEST_SUITE_P(, FlushUnderLoad,
                         ::testing::Values(Ending{"Disconnect", disconnect, nullptr},
                                           Ending{"PeerDisconnects", nullptr, disconnect},
                                           Ending{"BothDisconnect", disconnect, disconnect},
                                           Ending{"Abort", abort_qp, nullptr},
                                           Ending{"PeerAborts", nullptr, abort_qp},
                                           Ending{"BothAbort", abort_qp, abort_qp},
                                           Ending{"AbortCrossesDisconnect", abort_qp, disconnect},
                                           Ending{"Terminate", terminate_qp, nullptr},
                                           Ending{"PeerTerminates", nullptr, terminate_qp},
                                           Ending{"IdDestroyed", destroy_id, nullptr},
                                           Ending{"PeerDestroysItsId", nullptr, destroy_id},
                                           Ending{"PeerDestroysItsQp", nullptr, destroy_qp},
                                           Ending{"PeerUsesABadKey", nullptr, write_with_bad_key}),
                         name_of_case<Ending>);

}  // namespace
}  // namespace t3verbs
