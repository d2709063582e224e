// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Completion events, asynchronous events, and CQ overflow.
#include <cerrno>
#include <vector>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

class Arming : public TwoHosts {
 protected:
  static Work word_to_peer(Endpoint& endpoint, uint64_t id) {
    return rdma_write(id, {endpoint.buffer().segment(0, 8)}, endpoint.remote(8));
  }

  // The active host sends; the passive one sees the message complete, by polling.
  static void deliver(Endpoint& endpoint, unsigned flags = 0) {
    if (passive()) endpoint.post_receive(1, {endpoint.buffer().segment(0, 8)});
    meet();
    if (active()) {
      endpoint.run(send(1, {endpoint.buffer().segment(0, 8)}).with(flags));
    } else {
      endpoint.expect_receive(1, 8);
    }
    meet();
  }

  // Each side sleeps until the other's message comes, so one lost wake-up stops both.
  void play_ping_pong(uint64_t rounds) {
    Endpoint& endpoint = connect_pair();
    const Region& buffer = endpoint.buffer();
    endpoint.post_receive(0, {buffer.segment(0, 8)});
    meet();
    for (uint64_t round = 0; round < rounds; ++round) {
      if (passive()) {
        ASSERT_EQ(endpoint.recv_cq().next_by_event().wr_id, round);
      }
      endpoint.post_receive(round + 1, {buffer.segment(0, 8)});
      endpoint.post(send(round, {buffer.segment(8, 8)}));
      ASSERT_EQ(endpoint.send_cq().next_by_event().status, IBV_WC_SUCCESS);
      if (active()) {
        ASSERT_EQ(endpoint.recv_cq().next_by_event().wr_id, round);
      }
    }
  }
};

TEST_F(Arming, OneArmingGivesOneEventAndNoneGivesNone) {
  Endpoint& endpoint = connect_pair();
  const CompletionQueue& cq = endpoint.recv_cq();
  deliver(endpoint);
  if (passive()) {
    EXPECT_FALSE(cq.take_event());
    cq.arm();
    cq.arm();
  }
  deliver(endpoint);
  if (passive()) cq.wait_event();
  deliver(endpoint);
  EXPECT_FALSE(cq.take_event());
}

TEST_F(Arming, EveryKindOfSendSideCompletionWakes) {
  Endpoint& endpoint = connect_pair();
  const ibv_sge word = endpoint.buffer().segment(0, 8);
  if (passive()) endpoint.post_receive(3, {word});
  meet();
  if (passive()) {
    endpoint.expect_receive(3, 8);
    return;
  }
  for (const Work& work :
       {rdma_read(1, word, endpoint.remote()), word_to_peer(endpoint, 2), send(3, {word})}) {
    endpoint.send_cq().arm();
    endpoint.post(work);
    endpoint.send_cq().wait_event();
    endpoint.send_cq().expect(work.id, work.completion_opcode());
  }
}

TEST_F(Arming, SolicitedOnlyWaitsForASolicitedMessage) {
  NEEDS(kPassive, kSolicitedEvents);
  Endpoint& endpoint = connect_pair();
  if (passive()) endpoint.recv_cq().arm(true);
  deliver(endpoint);
  deliver(endpoint);
  EXPECT_FALSE(endpoint.recv_cq().take_event());
  deliver(endpoint, IBV_SEND_SOLICITED);
  if (passive()) endpoint.recv_cq().wait_event();
}

TEST_F(Arming, SolicitedOnlyCanBeWidened) {
  Endpoint& endpoint = connect_pair();
  endpoint.recv_cq().arm(true);
  endpoint.recv_cq().arm(false);
  deliver(endpoint);
  if (passive()) endpoint.recv_cq().wait_event();
}

TEST_F(Arming, SolicitedOnlyDoesNotNarrow) {
  NEEDS(kPassive, kSolicitedEvents);
  Endpoint& endpoint = connect_pair();
  endpoint.recv_cq().arm(false);
  endpoint.recv_cq().arm(true);
  deliver(endpoint);
  if (passive()) endpoint.recv_cq().wait_event();
}

TEST_F(Arming, AFlushWakesEvenSolicitedOnly) {
  NEEDS(kBoth, kSolicitedEvents);
  Endpoint& endpoint = connect_pair();
  endpoint.post_receive(1, {endpoint.buffer().segment(0, 8)});
  endpoint.recv_cq().arm(true);
  meet();
  if (active()) endpoint.cm().disconnect();
  endpoint.recv_cq().wait_event();
  endpoint.recv_cq().expect_flushed(1);
}

TEST_F(Arming, PostingToAFailedQpWakes) {
  NEEDS(kHere, kFlushAfterFailure);
  Endpoint& endpoint = unconnected();
  endpoint.move_to(IBV_QPS_ERR);
  for (uint64_t id = 0; id < 3; ++id) {
    endpoint.send_cq().arm();
    endpoint.recv_cq().arm();
    endpoint.post(rdma_write(id, {}, {}));
    endpoint.post_receive(id, {});
    for (CompletionQueue* cq : {&endpoint.send_cq(), &endpoint.recv_cq()}) {
      cq->wait_event();
      cq->expect_flushed(id);
    }
  }
}

TEST_F(Arming, SurvivesAnErrorOfAnotherQpOnTheCq) {
  NEEDS(kPassive, kT3Errors);
  auto& cq = make<CompletionQueue>(context(), 16);
  Endpoint& spared = connect_pair({.recv_cq = &cq});
  Endpoint& doomed = connect_pair({.recv_cq = &cq});
  cq.arm();
  meet();
  if (active()) {
    doomed.post(send(1, {doomed.buffer().segment(0, 8)}));
  } else {
    doomed.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    while (cq.take_event()) {
    }
    cq.arm();
  }
  deliver(spared);
  if (passive()) cq.wait_event();
}

// The card reports these reads, and its notification for them must not use up the consumer's.
TEST_F(Arming, SurvivesCompletionsThatTheConsumerNeverSees) {
  auto& cq = make<CompletionQueue>(context(), 16);
  cq.arm();
  Endpoint& endpoint = connect_pair({.send_cq = &cq});
  if (passive()) return;
  for (uint64_t id = 0; id < 20; ++id) {
    endpoint.post(rdma_read(0, endpoint.buffer().segment(64, 8), endpoint.remote()).unsignalled());
    endpoint.post(word_to_peer(endpoint, id).with(IBV_SEND_FENCE));
    ASSERT_EQ(cq.next_by_event().wr_id, id);
  }
}

TEST_F(Arming, ACompletionHeldBehindAReadStillWakes) {
  NEEDS(kActive, kOrderBehindReads);
  Endpoint& endpoint = connect_pair({.buffer_bytes = 128 * kKiB});
  const ibv_sge all = endpoint.buffer().segment(0, 128 * kKiB);
  for (uint64_t id = 0; active() && id < 5; ++id) {
    endpoint.post_all(
        {rdma_read(0, all, endpoint.remote()).unsignalled(), word_to_peer(endpoint, id)});
    ASSERT_EQ(endpoint.send_cq().next_by_event().wr_id, id);
  }
}

// A completion that the card has counted raises no event, though it may not be in memory yet.
// Arming after delays of many lengths finds that window.
TEST_F(Arming, LosesNoCompletionThatIsOnItsWay) {
  Endpoint& endpoint = connect_pair();
  for (uint64_t id = 0; active() && id < 200; ++id) {
    endpoint.post(word_to_peer(endpoint, id));
    const auto arm_at = Clock::now() + std::chrono::microseconds(id % 50 * 10);
    while (Clock::now() < arm_at) {
    }
    // Not next_by_event(), whose last arming would announce the next round's completion.
    endpoint.send_cq().arm();
    if (!endpoint.send_cq().poll()) {
      endpoint.send_cq().wait_event();
      endpoint.send_cq().expect(id, IBV_WC_RDMA_WRITE);
    }
    // An event left over from this round would hide the loss of the next one's.
    while (endpoint.send_cq().take_event()) {
    }
  }
}

TEST_F(Arming, PingPongLosesNoWakeUp) { play_ping_pong(150); }

class ArmingSlow : public Arming {};

TEST_F(ArmingSlow, PingPongLosesNoWakeUp) { play_ping_pong(10000); }

class AsyncEvents : public TwoHosts {};

TEST_F(AsyncEvents, ANonBlockingReadGivesEagain) {
  ibv_async_event event{};
  ASSERT_EQ(ibv_get_async_event(context(), &event), -1);
  EXPECT_EQ(errno, EAGAIN);
}

TEST_F(AsyncEvents, AnErrorReachesItsOwnQpAndNobodyElse) {
  NEEDS(kPassive, kT3Errors);
  ibv_context* bystander = keep(ibv_open_device(context()->device), "ibv_open_device");
  set_nonblocking(bystander->async_fd);
  Endpoint& spared = connect_pair();
  Endpoint& doomed = connect_pair();
  if (active()) {
    const Remote beyond = doomed.remote(doomed.buffer().size());
    doomed.post(rdma_write(1, {doomed.buffer().segment(0, 8)}, beyond));
  } else {
    const ibv_async_event event = next_async_event(context());
    EXPECT_TRUE(event.event_type == IBV_EVENT_QP_ACCESS_ERR ||
                event.event_type == IBV_EVENT_QP_REQ_ERR)
        << ibv_event_type_str(event.event_type);
    EXPECT_EQ(event.element.qp, doomed.qp());
    doomed.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    EXPECT_EQ(doomed.state(), IBV_QPS_ERR);
    EXPECT_FALSE(take_async_event(bystander));
  }
  expect_working(spared);
}

TEST_F(AsyncEvents, ATerminateIsReportedToItsReceiver) {
  NEEDS(kBoth, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) {
    endpoint.move_to(IBV_QPS_SQE);
  } else {
    const ibv_async_event event = next_async_event(context());
    EXPECT_EQ(event.event_type, IBV_EVENT_QP_REQ_ERR);
    EXPECT_EQ(event.element.qp, endpoint.qp());
  }
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  EXPECT_EQ(endpoint.state(), IBV_QPS_ERR);
}

TEST_F(AsyncEvents, AGracefulCloseRaisesNoError) {
  NEEDS(kBoth, kGracefulClose);
  Endpoint& endpoint = connect_pair();
  expect_working(endpoint);
  if (active()) endpoint.cm().disconnect();
  EXPECT_EQ(endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED).status, 0);
  while (const auto event = take_async_event(context())) {
    EXPECT_EQ(event->event_type, IBV_EVENT_SQ_DRAINED) << ibv_event_type_str(event->event_type);
  }
}

// The card overwrites a full ring without a word. The ring of the smallest CQ is a power of two
// up to 2048, so these counts are whole laps, after two of which every generation bit looks right.
class Overflow : public TwoHosts {
 protected:
  // Says whether the CQ reported an overflow. Completions before that must be the right ones.
  static bool poll_all(const CompletionQueue& cq, uint64_t count) {
    int polled = 0;
    for (uint64_t id = 0; id < count && polled >= 0; ++id) {
      ibv_wc done{};
      wait_until("a completion or an error",
                 [&] { return (polled = ibv_poll_cq(cq.get(), 1, &done)) != 0; });
      if (polled > 0 && (done.wr_id != id || done.status != IBV_WC_SUCCESS)) {
        fail("in place of request " + std::to_string(id) + " came " + describe(done));
      }
    }
    return polled < 0;
  }

  static void expect_cq_error(const CompletionQueue& cq) {
    ibv_async_event event = next_async_event(context());
    while (event.event_type != IBV_EVENT_CQ_ERR) event = next_async_event(context());
    EXPECT_EQ(event.element.cq, cq.get());
    ibv_wc done{};
    EXPECT_LT(ibv_poll_cq(cq.get(), 1, &done), 0) << "the CQ came back to life";
  }

  bool overflows_with(uint32_t count) {
    STEP(std::to_string(count) + " completions");
    auto& cq = make<CompletionQueue>(context(), 1);
    Endpoint& endpoint = connect_pair({.send_depth = count + 1, .send_cq = &cq});
    if (passive()) {
      endpoint.post_receive(1, {endpoint.buffer().segment(0, 8)});
      meet();
      endpoint.expect_receive(1, 8);
      meet();
      return hear() != 0;
    }
    std::vector<Work> chain;
    for (uint32_t id = 0; id < count; ++id) chain.push_back(rdma_write(id, {}, endpoint.remote()));
    chain.push_back(send(count, {endpoint.buffer().segment(8, 8)}).unsignalled());
    meet();
    endpoint.post_all(chain);
    meet();
    const bool overflowed = poll_all(cq, count);
    if (overflowed) expect_cq_error(cq);
    tell(overflowed ? 1 : 0);
    return overflowed;
  }
};

TEST_F(Overflow, GivesAnErrorAndNeverAWrongCompletion) {
  NEEDS(kActive, kT3Errors);
  EXPECT_FALSE(overflows_with(1));
  for (const uint32_t count : {1024, 2048, 4096}) overflows_with(count);
  EXPECT_TRUE(overflows_with(8191));
  expect_working(connect_pair());
}

}  // namespace
}  // namespace t3verbs
