// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests that name memory they may not use.
#include <vector>

#include "harness/fixture.h"
#include "suites/bad_memory.h"

namespace t3verbs {
namespace {

// The target refuses, leaves its memory alone and ends the connection.
class RemoteProtection : public TwoHosts, public ::testing::WithParamInterface<BadMemory> {};

TEST_P(RemoteProtection, StopsAWrite) {
  Endpoint& endpoint = connect_pair();
  const auto& victim = make<Victim>(endpoint.pd(), GetParam(), IBV_ACCESS_REMOTE_WRITE);
  const Remote there = exchange(victim.remote());
  if (active())
    endpoint.post(rdma_write(1, {endpoint.buffer().filled(0, Victim::kLength, 1)}, there));
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  victim.expect_intact();
}

TEST_P(RemoteProtection, StopsARead) {
  if (GetParam().fault == Fault::kNoPermission) {
    NEEDS(kPassive, kReadPermission);
  }
  Endpoint& endpoint = connect_pair();
  const auto& victim = make<Victim>(endpoint.pd(), GetParam(), IBV_ACCESS_REMOTE_READ);
  const Remote there = exchange(victim.remote());
  if (active()) {
    endpoint.post(rdma_read(1, endpoint.buffer().segment(0, Victim::kLength), there));
    const ibv_wc done = endpoint.send_cq().next();
    EXPECT_EQ(done.wr_id, 1U);
    EXPECT_NE(done.status, IBV_WC_SUCCESS);
  }
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  expect_untouched(endpoint.buffer().view());
}

INSTANTIATE_TEST_SUITE_P(, RemoteProtection, ::testing::ValuesIn(kBadMemory),
                         name_of_case<BadMemory>);

// The request reports a status of its own, and those behind it are flushed.
class LocalProtection : public TwoHosts, public ::testing::WithParamInterface<BadMemory> {
 protected:
  static void expect_protection_status(const ibv_wc& done) {
    EXPECT_TRUE(done.status == IBV_WC_LOC_PROT_ERR || done.status == IBV_WC_LOC_ACCESS_ERR ||
                done.status == IBV_WC_LOC_LEN_ERR)
        << describe(done);
    EXPECT_NE(done.vendor_err, 0U);
  }
};

class SourceProtection : public LocalProtection {};

TEST_P(SourceProtection, FailsAnUnsignalledWrite) {
  NEEDS(kActive, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) {
    const auto& victim = make<Victim>(endpoint.pd(), GetParam(), IBV_ACCESS_LOCAL_WRITE);
    endpoint.run(rdma_write(1, {}, endpoint.remote()));
    endpoint.post_all({rdma_write(2, {victim.segment()}, endpoint.remote()).unsignalled(),
                       rdma_write(3, {endpoint.buffer().filled(0, 8, 1)}, endpoint.remote())});
    expect_protection_status(endpoint.send_cq().expect_failed(2));
    endpoint.send_cq().expect_flushed(3);
    endpoint.send_cq().expect_empty();
  }
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  if (passive()) expect_untouched(endpoint.buffer().view());
}

// Reading locally needs no permission.
std::vector<BadMemory> bad_sources() {
  std::vector<BadMemory> all(kBadMemory.begin(), kBadMemory.end());
  std::erase_if(all, [](const BadMemory& bad) { return bad.fault == Fault::kNoPermission; });
  return all;
}

INSTANTIATE_TEST_SUITE_P(, SourceProtection, ::testing::ValuesIn(bad_sources()),
                         name_of_case<BadMemory>);

TEST_P(LocalProtection, FailsARead) {
  NEEDS(kActive, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) {
    const auto& victim = make<Victim>(endpoint.pd(), GetParam(), IBV_ACCESS_REMOTE_WRITE);
    endpoint.post_all({rdma_read(1, victim.segment(), endpoint.remote()),
                       rdma_read(2, endpoint.buffer().segment(0, 8), endpoint.remote())});
    expect_protection_status(endpoint.send_cq().expect_failed(1));
    endpoint.send_cq().expect_flushed(2);
    victim.expect_intact();
  }
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
}

TEST_P(LocalProtection, FailsAReceive) {
  NEEDS(kPassive, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) {
    meet();
    // The card may have found the fault already, and ended the connection.
    post_chain(endpoint.qp(), {send(1, {endpoint.buffer().filled(0, Victim::kLength, 1)})});
    return;
  }
  const auto& victim = make<Victim>(endpoint.pd(), GetParam(), IBV_ACCESS_LOCAL_WRITE);
  endpoint.post_receive(1, {victim.segment()});
  endpoint.post_receive(2, {endpoint.buffer().segment(0, Victim::kLength)});
  meet();
  expect_protection_status(endpoint.recv_cq().expect_failed(1));
  endpoint.recv_cq().expect_flushed(2);
  victim.expect_intact();
}

INSTANTIATE_TEST_SUITE_P(, LocalProtection, ::testing::ValuesIn(kBadMemory),
                         name_of_case<BadMemory>);

class ReceiveErrors : public TwoHosts {};

TEST_F(ReceiveErrors, AMessageLongerThanItsReceiveFailsIt) {
  NEEDS(kPassive, kT3Errors);
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  for (uint64_t id = 1; passive() && id <= 3; ++id) {
    endpoint.post_receive(id, {buffer.segment(id * kKiB, 100)});
  }
  meet();
  if (active()) {
    endpoint.post_all(
        {send(1, {buffer.filled(0, 100, 1)}), send(2, {buffer.filled(kKiB, 101, 2)})});
    return;
  }
  endpoint.expect_receive(1, 100);
  EXPECT_EQ(endpoint.recv_cq().expect_failed(2).status, IBV_WC_LOC_LEN_ERR);
  endpoint.recv_cq().expect_flushed(3);
  expect_untouched(buffer.view((2 * kKiB) + 100, 2 * kKiB));
}

TEST_F(ReceiveErrors, AMessageWithNoReceiveEndsTheConnection) {
  Endpoint& endpoint = connect_pair();
  if (active()) endpoint.post(send(1, {endpoint.buffer().segment(0, 8)}));
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  endpoint.recv_cq().expect_empty();
}

}  // namespace
}  // namespace t3verbs
