// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A peer that breaks off or talks nonsense while a connection is set up or closed.
// Each time that connection ends, and only that one.
#include <algorithm>
#include <cerrno>
#include <vector>

#include "wire/raw_fixture.h"

namespace t3verbs::wire {
namespace {

Bytes with_byte(Bytes bytes, size_t offset, uint8_t value) {
  bytes.at(offset) = value;
  return bytes;
}

// Frames that no amount of further data could make good.
std::vector<Bytes> bad_frames(bool reply) {
  const Bytes good = encode(Frame{.reply = reply});
  return {
      pattern(1, 40),
      pattern(2, 3000),
      encode(Frame{.reply = !reply}),
      with_byte(good, kFrameRevisionOffset, 3),
      with_byte(good, kFrameLengthOffset, 0xff),
      with_byte(encode(Frame{.reply = reply, .enhanced = false, .private_data = {1, 2, 3}}),
                kFrameFlagsOffset, kEnhancedFlag),
      encode(Frame{.reply = reply, .private_data = pattern(3, 256)}),
      encode(
          Frame{.reply = reply, .revision = 1, .enhanced = false, .private_data = pattern(4, 256)}),
      encode(
          Frame{.reply = reply, .revision = 1, .enhanced = false, .private_data = pattern(5, 512)}),
  };
}

Bytes with_fpdu_behind(const Frame& frame) {
  Bytes bytes = encode(frame);
  append(bytes, FpduStream(true, false).frame(encode(send_message(1, pattern(1, 8)))));
  return bytes;
}

class WrongSetUp : public AgainstRawPeer {
 protected:
  void SetUp() override {
    AgainstRawPeer::SetUp();
    NEEDS(kPassive, kT3Negotiation);
  }

  void hang_up(bool reset) const {
    reset ? peer().socket().send_reset() : peer().socket().send_fin();
    if (!reset) peer().await_end();
  }

  // If the connection dies during accept, the call fails or both events come.
  void expect_accept_fails_or_disconnects() const {
    if (endpoint().cm().try_accept({}) == 0) {
      endpoint().cm().expect(RDMA_CM_EVENT_ESTABLISHED);
      endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    }
  }

  void expect_connect_fails() const {
    const CmEvent event = endpoint().cm().next_event();
    EXPECT_TRUE(event.type == RDMA_CM_EVENT_REJECTED || event.type == RDMA_CM_EVENT_CONNECT_ERROR)
        << rdma_event_str(event.type);
  }
};

TEST_F(WrongSetUp, BadRequestsNeverReachTheConsumer) {
  open_port();
  for (const Bytes& frame : subject() ? std::vector<Bytes>{} : bad_frames(false)) {
    STEP(::testing::PrintToString(frame));
    dial().socket().write(frame);
    peer().expect_end();
  }
  expect_listener_works();
}

TEST_F(WrongSetUp, BadRepliesFailTheConnect) {
  open_raw_port();
  for (const Bytes& frame : bad_frames(true)) {
    STEP(::testing::PrintToString(frame));
    if (subject()) {
      call_raw_peer();
      expect_connect_fails();
    } else {
      answer().next_frame();
      peer().socket().write(frame);
      peer().expect_end();
    }
  }
  establish_outward({.reply = true});
}

// If the card hands the frame up by itself, the consumer hears of the connection before it ends.
TEST_F(WrongSetUp, DataRightBehindTheRequest) {
  open_port();
  if (!subject()) {
    dial().socket().write(with_fpdu_behind({}));
    peer().expect_end();
    // The consumer hears of requests in order, so this one shows whether the bad one came.
    dial().send(Frame{.private_data = {1}});
    return;
  }
  if (take_request().private_data.empty()) {
    const Endpoint& bad = endpoint();
    EXPECT_EQ(take_request().private_data, Bytes{1});
    EXPECT_EQ(bad.cm().try_accept({}), ECONNRESET);
  }
}

TEST_F(WrongSetUp, DataRightBehindTheReply) {
  open_raw_port();
  if (!subject()) {
    answer().next_frame();
    peer().socket().write(with_fpdu_behind({.reply = true}));
    peer().await_end();
    peer().socket().send_fin();
    return;
  }
  call_raw_peer();
  if (endpoint().cm().next_event().type == RDMA_CM_EVENT_ESTABLISHED) {
    endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  }
  EXPECT_NE(endpoint().state(), IBV_QPS_RTS);
}

TEST_F(WrongSetUp, FinOrResetWithinTheRequest) {
  open_port();
  const Bytes request = encode(Frame{.private_data = pattern(1, 10)});
  for (const size_t sent : {size_t{0}, size_t{1}, kFrameHeaderBytes, request.size() - 1}) {
    for (const bool reset : {false, true}) {
      if (subject()) continue;
      dial().socket().write(ByteView(request).first(sent));
      hang_up(reset);
    }
  }
  expect_listener_works();
}

TEST_F(WrongSetUp, FinOrResetBeforeTheConsumerAnswers) {
  open_port();
  for (int step = 0; step < 4; ++step) {
    if (subject()) {
      take_request();
      endpoint().post_receive(1, {endpoint().buffer().segment(0, 8)});
    } else {
      dial().send(with_rtr());
    }
    meet();
    if (!subject()) hang_up(step % 2 == 0);
    meet();
    if (subject() && step < 2) expect_accept_fails_or_disconnects();
    if (subject() && step >= 2) {
      const int error = endpoint().cm().try_reject(pattern(1, 100));
      EXPECT_TRUE(error == 0 || error == ECONNRESET) << error_text(error);
    }
  }
  expect_listener_works();
}

TEST_F(WrongSetUp, FinOrResetRacingTheAccept) {
  open_port();
  for (int round = 0; round < 10; ++round) {
    if (subject()) {
      take_request();
      endpoint().post_receive(1, {endpoint().buffer().segment(0, 8)});
    } else {
      dial().send(with_rtr());
    }
    meet();
    if (subject()) {
      expect_accept_fails_or_disconnects();
      endpoint().recv_cq().expect_flushed(1);
    } else {
      ready_within(peer().socket().fd(), POLLIN, Duration(round / 2));
      hang_up(round % 2 == 0);
    }
  }
  expect_listener_works();
}

TEST_F(WrongSetUp, DataWhileTheConsumerDecides) {
  open_port();
  if (subject()) {
    take_request();
  } else {
    dial().send(Frame{});
  }
  meet();
  if (!subject()) {
    peer().socket().write(pattern(1, 100));
    peer().expect_end();
  }
  meet();
  if (subject()) {
    EXPECT_EQ(endpoint().cm().try_accept({}), ECONNRESET);
  }
}

// The peer acts the moment that TCP is up, before the driver has handled that news.
TEST_F(WrongSetUp, FinOrResetOrDataRightAfterTheHandshake) {
  open_raw_port();
  for (int round = 0; round < 6; ++round) {
    if (subject()) {
      call_raw_peer();
      expect_connect_fails();
      tell(0);
      meet();
      continue;
    }
    // There may be a second attempt, with revision 1.
    wait_until("the connect to fail", [&] {
      if (ready_within(raw_listener().fd(), POLLIN, Duration(0))) {
        Socket& socket = answer().socket();
        if (round % 3 == 2) socket.write(pattern(1, 30));
        round % 3 == 0 ? socket.send_reset() : socket.send_fin();
      }
      return session().channel().has_data();
    });
    hear();
    meet();
  }
}

TEST_F(WrongSetUp, FinOrResetRightBehindTheReply) {
  open_raw_port();
  for (const bool reset : {false, true}) {
    if (!subject()) {
      answer().next_frame();
      peer().send(with_rtr(true));
      hang_up(reset);
      continue;
    }
    call_raw_peer();
    if (endpoint().cm().next_event().type == RDMA_CM_EVENT_ESTABLISHED) {
      endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    }
    endpoint().post(rdma_write(1, {}, {}));
    endpoint().send_cq().expect_flushed(1);
  }
}

TEST_F(WrongSetUp, FinOrResetInsteadOfReadyToReceive) {
  for (const bool reset : {false, true}) {
    establish_inward(with_rtr());
    if (subject()) endpoint().post(send(1, {endpoint().buffer().segment(0, 8)}));
    meet();
    if (subject()) {
      endpoint().send_cq().expect_flushed(1);
      endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    } else {
      hang_up(reset);
    }
  }
}

TEST_F(WrongSetUp, ResetInAnswerToAFin) {
  establish_inward();
  if (subject()) {
    endpoint().post_receive(1, {endpoint().buffer().segment(0, 8)});
    endpoint().cm().disconnect();
    endpoint().recv_cq().expect_flushed(1);
    endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  } else {
    EXPECT_EQ(peer().expect_end(), Socket::State::kClosed);
    peer().socket().send_reset();
  }
}

class WrongSetUpSlow : public WrongSetUp {};

TEST_F(WrongSetUpSlow, AQpCanBeDestroyedWhileThePeerWithholdsItsFin) {
  for (const ibv_qp_state ending : {IBV_QPS_SQD, IBV_QPS_SQE}) {
    establish_inward();
    if (subject()) {
      endpoint().move_to(ending);
    } else {
      EXPECT_EQ(peer().await_end(), Socket::State::kClosed);
    }
    meet();
    if (subject()) {
      const auto start = Clock::now();
      endpoint().destroy_qp();
      endpoint().cm().destroy();
      EXPECT_LT(Clock::now() - start, patience());
    }
  }
  expect_listener_works();
}

TEST_F(WrongSetUp, HalfOpenConnectionsEndWithTheirListener) {
  open_port();
  std::vector<RawPeer*> idle;
  for (int i = 0; !subject() && i < 20; ++i) {
    idle.push_back(&dial());
    peer().socket().write(ByteView(encode(Frame{})).first(i));
  }
  expect_listener_works();
  if (subject()) listener().destroy();
  // The driver's own time-out, of 60 s, must not be what ends them.
  set_patience(std::min<Duration>(patience(), std::chrono::seconds(40)));
  for (RawPeer* one : idle) one->expect_end();
}

TEST_F(WrongSetUp, TheBacklogBoundsHalfOpenConnections) {
  constexpr int kBacklog = 3;
  constexpr int kRoom = kBacklog + 64;
  constexpr int kCallers = 100;
  open_port(kBacklog);
  if (subject()) {
    take_request();
    check(endpoint().cm().try_accept({}), "rdma_accept");
    return;
  }
  const Address address = session().other_address().with_port(port());
  std::vector<Socket> callers;
  for (int i = 0; i < kCallers; ++i) {
    callers.push_back(Socket::tcp());
    ASSERT_EQ(error_of(connect(callers.back().fd(), address.get(), address.size())), EINPROGRESS);
  }
  // A refused SYN gets no answer, so wait for those that fit, and then give the others time.
  wait_until("the connections that fit", [&] {
    return std::ranges::count_if(callers, [](const Socket& caller) {
             return ready_within(caller.fd(), POLLOUT, Duration(0));
           }) >= kRoom;
  });
  ready_within(callers.back().fd(), POLLOUT, Duration(200));
  int established = 0;
  for (Socket& caller : callers) {
    Bytes none;
    const bool answered = ready_within(caller.fd(), POLLOUT, Duration(0));
    established += answered && caller.read_available(none) == Socket::State::kOpen ? 1 : 0;
  }
  for (Socket& caller : callers) caller.send_reset();
  EXPECT_EQ(established, kRoom);

  // There is room again as soon as the driver has handled those resets.
  auto& late = make<RawPeer>(Socket());
  wait_until("room in the backlog", [&] {
    late.socket() = Socket::tcp();
    return late.socket().try_connect(address) == 0;
  });
  late.send(Frame{});
  EXPECT_FALSE(late.next_frame().rejected);
}

// ep_timeout_secs is set to 1, and all the stalls of a test run at once.
class StalledPeer : public WrongSetUp {
 protected:
  void SetUp() override {
    WrongSetUp::SetUp();
    SKIP_FOR(cannot_tune(Side::kPassive));
  }
};

TEST_F(StalledPeer, TimesOutWhileTheRequestIsIncomplete) {
  if (subject()) tune("ep_timeout_secs", "1");
  open_port();
  if (!subject()) {
    RawPeer& silent = dial();
    RawPeer& one_byte = dial();
    const Bytes request = encode(Frame{.private_data = pattern(1, 255)});
    static_cast<void>(one_byte.socket().try_write(ByteView(request).first(1)));
    // Progress must not renew the time: at this pace the frame would take half a minute.
    const Socket& dripping = dial().socket();
    size_t sent = 0;
    while (sent + 1 < request.size() && dripping.try_write(ByteView(request).subspan(sent, 1)) &&
           !ready_within(dripping.fd(), POLLIN, Duration(100))) {
      ++sent;
    }
    EXPECT_LT(sent + 1, request.size());
    silent.expect_end();
    one_byte.expect_end();
  }
  meet();
  EXPECT_TRUE(!subject() || !listener().take_event());
}

TEST_F(StalledPeer, TimesOutWithoutAReply) {
  if (subject()) tune("ep_timeout_secs", "1");
  open_raw_port();
  if (subject()) {
    call_raw_peer();
    EXPECT_EQ(endpoint().cm().expect(RDMA_CM_EVENT_UNREACHABLE).status, -ETIMEDOUT);
  }
  // On a slow machine the time may run out before TCP is up, so the raw peer just listens.
  meet();
  if (!subject()) answer().await_end();
}

class StalledPeerSlow : public StalledPeer {};

TEST_F(StalledPeerSlow, TimesOutWithoutAFinAndWithoutAnAccept) {
  if (subject()) tune("ep_timeout_secs", "5");
  establish_inward();
  if (subject()) {
    Endpoint& closing = endpoint();
    closing.post_receive(1, {closing.buffer().segment(0, 8)});
    closing.cm().disconnect();
    take_request();
    closing.recv_cq().expect_flushed(1);
    closing.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    meet();
    EXPECT_NE(endpoint().cm().try_accept({}), 0);
  } else {
    dial().send(Frame{});
    peer().await_end();
    meet();
  }
}

}  // namespace
}  // namespace t3verbs::wire
