// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the device says on the wire to a peer that keeps to the RFCs.
#include <netinet/tcp.h>

#include <array>
#include <cerrno>

#include "wire/raw_fixture.h"

namespace t3verbs::wire {
namespace {

// The subject is the responder.
class MpaResponder : public AgainstRawPeer {
 protected:
  // The subject posts a send the moment it is connected; the wire stays silent until the read.
  void expect_held_until_rtr(const Frame& request) {
    const Frame reply = establish_inward(request);
    if (subject()) endpoint().post(send(1, {endpoint().buffer().filled(0, 50, 1)}));
    meet();
    if (subject()) {
      endpoint().send_cq().expect(1, IBV_WC_SEND);
      return;
    }
    EXPECT_EQ(reply.block.peer_to_peer && reply.block.rtr_by_read, request.enhanced);
    peer().expect_silence();
    peer().send(read_request(1, {}));
    const std::array<Segment, 2> two{peer().next_message(), peer().next_message()};
    const bool response_first = two[0].opcode == Opcode::kReadResponse;
    EXPECT_EQ(two.at(response_first ? 0 : 1).opcode, Opcode::kReadResponse);
    expect_bytes(two.at(response_first ? 1 : 0).payload, pattern(1, 50));
  }
};

TEST_F(MpaResponder, AnswersRevision1InRevision1) {
  Frame request = revision_1();
  request.private_data = pattern(1, 30);
  const Frame reply = establish_inward(request, {pattern(2, 20)});
  if (!subject()) {
    EXPECT_EQ(reply.revision, 1);
    EXPECT_FALSE(reply.enhanced || reply.markers);
    EXPECT_TRUE(reply.crc);
    expect_bytes(reply.private_data, pattern(2, 20));
  }
  expect_messages_pass(3000);
}

TEST_F(MpaResponder, AnswersRevision2WithoutABlockInKind) {
  const Frame reply = establish_inward({.enhanced = false});
  EXPECT_TRUE(subject() || (reply.revision == 2 && !reply.enhanced));
  expect_messages_pass();
}

// A raw IP socket is the only one that shows the header of a SYN-ACK.
TEST_F(MpaResponder, UsesTheListenersTypeOfService) {
  NEEDS(kPassive, kT3Negotiation);
  SKIP_FOR(cannot_tune(Side::kActive));
  constexpr uint8_t kTos = 0x48;
  if (subject()) {
    const auto set_tos = [](CmId& id) {
      uint8_t tos = kTos;
      check(rdma_set_option(id.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof tos),
            "rdma_set_option");
    };
    tell(listen_on(session().local_address(), 0, set_tos).local_address().port());
    return;
  }
  const Descriptor sniffer(::socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK, IPPROTO_TCP));
  check(sniffer.get() < 0 ? errno : 0, "a raw socket");
  const auto listening = static_cast<uint16_t>(hear());
  check(make<Socket>(Socket::tcp()).try_connect(session().other_address().with_port(listening)),
        "connect");
  std::array<uint8_t, 64> packet{};
  wait_until("the SYN-ACK", [&] {
    return recv(sniffer.get(), packet.data(), packet.size(), 0) > 0 &&
           read_be(packet, size_t{4} * (packet[0] & 0xfU), 2) == listening;
  });
  EXPECT_EQ(packet[1], kTos);
}

TEST_F(MpaResponder, NegotiatesReadDepths) {
  NEEDS(kPassive, kT3Negotiation);
  struct Case {
    Enhanced asked;
    uint16_t ird;
    uint16_t ord;
  };
  // The consumer accepts with 4 and 4.
  for (const Case& one : {Case{{.ird = 2, .ord = 6}, 6, 2}, Case{{.ird = 128, .ord = 128}, 8, 4},
                          Case{{.ird = 0, .ord = 0}, 4, 0},
                          Case{{.ird = kDepthNotNegotiated, .ord = 1}, 4, kDepthNotNegotiated},
                          Case{{.ird = 3, .ord = kDepthNotNegotiated}, kDepthNotNegotiated, 3}}) {
    const Frame reply = establish_inward({.block = one.asked});
    if (subject()) continue;
    EXPECT_EQ(reply.block.ird, one.ird);
    EXPECT_EQ(reply.block.ord, one.ord);
    EXPECT_FALSE(reply.block.peer_to_peer || reply.block.rtr_by_read);
  }
}

TEST_F(MpaResponder, HoldsItsSendsUntilTheReadyToReceiveRead) {
  NEEDS(kPassive, kT3Negotiation);
  expect_held_until_rtr(with_rtr());
}

TEST_F(MpaResponder, NamesTheReadWhenOnlyOtherKindsAreOffered) {
  NEEDS(kPassive, kT3Negotiation);
  expect_held_until_rtr(
      {.block = {.peer_to_peer = true, .rtr_by_send = true, .rtr_by_write = true}});
}

TEST_F(MpaResponder, HoldsItsSendsOnRevision1WithPeer2peer) {
  NEEDS(kPassive, kT3Parameters);
  SKIP_FOR(cannot_tune(Side::kPassive));
  if (subject()) tune("peer2peer", "1");
  expect_held_until_rtr(revision_1());
}

TEST_F(MpaResponder, RejectsWithPrivateDataAndThenCloses) {
  NEEDS(kPassive, kT3Negotiation);
  open_port();
  for (const Frame& request : {revision_1(), with_rtr()}) {
    if (subject()) {
      take_request();
      check(endpoint().cm().try_reject(pattern(1, 255)), "rdma_reject");
      continue;
    }
    dial().send(request);
    const Frame reply = peer().next_frame();
    EXPECT_TRUE(reply.reply && reply.rejected);
    EXPECT_EQ(reply.revision, request.revision);
    EXPECT_EQ(reply.enhanced, request.enhanced);
    expect_bytes(reply.private_data, pattern(1, 255));
    EXPECT_EQ(peer().expect_end(), Socket::State::kClosed);
  }
}

TEST_F(MpaResponder, JoinsARequestThatArrivesInPieces) {
  NEEDS(kPassive, kT3Negotiation);
  open_port();
  for (const auto& [length, piece] : {std::pair<size_t, size_t>{10, 1}, {255, 19}, {255, 278}}) {
    const Frame request{.private_data = pattern(piece, length)};
    if (subject()) {
      expect_bytes(take_request().private_data, request.private_data);
      check(endpoint().cm().try_accept({}), "rdma_accept");
      endpoint().cm().expect(RDMA_CM_EVENT_ESTABLISHED);
    } else {
      dial().send_in_pieces(encode(request), piece);
      peer().enter_rdma_mode(request, peer().next_frame());
    }
    expect_messages_pass();
  }
}

TEST_F(MpaResponder, PutsMarkersInWhenAsked) {
  NEEDS(kPassive, kT3Negotiation);
  const Frame reply =
      establish_inward({.markers = true, .private_data = pattern(1, 7)}, {pattern(2, 13)});
  EXPECT_FALSE(reply.markers);
  expect_messages_pass(5000);
}

TEST_F(MpaResponder, AsksForMarkersAndDoesWithoutCrcWhenSetTo) {
  NEEDS(kPassive, kT3Parameters);
  SKIP_FOR(cannot_tune(Side::kPassive));
  if (subject()) {
    tune("markers_enabled", "1");
    tune("crc_enabled", "0");
  }
  for (const bool crc : {false, true}) {
    const Frame reply = establish_inward({.crc = crc, .private_data = pattern(1, 5)});
    EXPECT_TRUE(subject() || (reply.markers && reply.crc == crc));
    expect_messages_pass(5000);
  }
}

TEST_F(MpaResponder, WantsCrcEvenIfThePeerDoesNot) {
  NEEDS(kPassive, kT3Negotiation);
  EXPECT_TRUE(establish_inward({.crc = false}).crc);
  expect_messages_pass();
}

TEST_F(MpaResponder, TakesFpdusHoweverTcpCutsThem) {
  NEEDS(kPassive, kFpdusInPieces);
  constexpr uint32_t kMessages = 6;
  establish_inward();
  for (size_t msn = 1; subject() && msn <= kMessages; ++msn) {
    endpoint().post_receive(msn, {endpoint().buffer().segment(msn * 64, 64)});
  }
  meet();
  Bytes stream;
  for (uint32_t msn = 1; msn <= kMessages; ++msn) {
    if (subject()) {
      endpoint().expect_receive(msn, msn);
      endpoint().buffer().expect_pattern(size_t{msn} * 64, msn, msn);
      continue;
    }
    append(stream, peer().outgoing().frame(encode(send_message(msn, pattern(msn, msn)))));
    // The first three in crumbs, the others in one segment.
    if (msn % 3 == 0) peer().send_in_pieces(std::exchange(stream, {}), msn == 3 ? 5 : kKiB);
  }
}

TEST_F(MpaResponder, AnswersAFinWithAFin) {
  NEEDS(kPassive, kGracefulClose);
  establish_inward();
  expect_messages_pass();
  if (subject()) {
    EXPECT_EQ(endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED).status, 0);
  } else {
    peer().socket().send_fin();
    EXPECT_EQ(peer().expect_end(), Socket::State::kClosed);
  }
}

TEST_F(MpaResponder, StillReceivesAfterItsOwnFin) {
  NEEDS(kPassive, kGracefulClose);
  establish_inward();
  if (subject()) {
    endpoint().post_receive(1, {endpoint().buffer().segment(0, 8)});
    endpoint().post_receive(2, {endpoint().buffer().segment(8, 8)});
    endpoint().cm().disconnect();
    endpoint().expect_receive(1, 8);
    endpoint().recv_cq().expect_flushed(2);
    EXPECT_EQ(endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED).status, 0);
  } else {
    ASSERT_EQ(peer().expect_end(), Socket::State::kClosed);
    peer().send(send_message(1, pattern(1, 8)));
    peer().socket().send_fin();
  }
}

TEST_F(MpaResponder, AbortsWithAResetAndTerminatesOnRequest) {
  NEEDS(kPassive, kT3Errors);
  establish_inward();
  if (subject()) {
    endpoint().move_to(IBV_QPS_ERR);
  } else {
    EXPECT_EQ(peer().expect_end(), Socket::State::kReset);
  }
  establish_inward();
  expect_messages_pass();
  if (subject()) {
    endpoint().move_to(IBV_QPS_SQE);
  } else {
    EXPECT_EQ(as_terminate(peer().next_segment()), Cause::kLocalCatastrophe);
    EXPECT_EQ(peer().expect_end(), Socket::State::kClosed);
  }
}

// The subject is the initiator.
class MpaInitiator : public AgainstRawPeer {
 protected:
  void SetUp() override {
    AgainstRawPeer::SetUp();
    NEEDS(kPassive, kT3Negotiation);
  }

  void expect_refused_with(const Frame& reply, Cause cause) {
    open_raw_port();
    if (subject()) {
      call_raw_peer();
      EXPECT_NE(endpoint().cm().expect(RDMA_CM_EVENT_CONNECT_ERROR).status, 0);
      return;
    }
    const Frame request = answer().next_frame();
    peer().send(reply);
    peer().enter_rdma_mode(reply, request);
    EXPECT_EQ(as_terminate(peer().next_segment()), cause);
    peer().socket().send_fin();
    peer().expect_end();
  }

  // The first bytes of the SYN that opened the raw peer's connection.
  [[nodiscard]] Bytes saved_syn() const {
    Bytes syn(256);
    auto size = static_cast<socklen_t>(syn.size());
    check(getsockopt(peer().socket().fd(), IPPROTO_TCP, TCP_SAVED_SYN, syn.data(), &size),
          "TCP_SAVED_SYN");
    syn.resize(size);
    return syn;
  }
};

TEST_F(MpaInitiator, OffersRevision2WithCrcAndSendsTheReadFirst) {
  const Frame request = establish_outward(with_rtr(true), {pattern(1, 200), 5, 3});
  if (subject()) {
    endpoint().run(send(1, {endpoint().buffer().filled(0, 8, 2)}));
    meet();
    endpoint().send_cq().expect_empty();
    return;
  }
  EXPECT_EQ(request.revision, 2);
  EXPECT_TRUE(request.enhanced && request.crc && !request.markers && !request.rejected);
  EXPECT_TRUE(request.block.peer_to_peer && request.block.rtr_by_read);
  EXPECT_FALSE(request.block.rtr_by_send || request.block.rtr_by_write);
  EXPECT_EQ(request.block.ord, 5);
  EXPECT_EQ(request.block.ird, 3);
  expect_bytes(request.private_data, pattern(1, 200));
  answer_rtr();
  expect_bytes(peer().next_message().payload, pattern(2, 8));
  meet();
}

// Both responses look alike to the card.
TEST_F(MpaInitiator, DoesNotTakeTheReadyToReceiveResponseForAConsumersRead) {
  establish_outward(with_rtr(true));
  if (subject()) {
    endpoint().post_receive(2, {endpoint().buffer().segment(64, 8)});
    endpoint().post(rdma_read(1, endpoint().buffer().segment(0, 8), {100, 200}));
    endpoint().expect_receive(2, 8);
    endpoint().send_cq().expect_empty();
    meet();
    endpoint().send_cq().expect(1, IBV_WC_RDMA_READ);
    endpoint().buffer().expect_pattern(0, 8, 1);
    return;
  }
  const ReadRequest rtr = as_read_request(peer().next_segment());
  const ReadRequest read = as_read_request(peer().next_segment());
  EXPECT_TRUE(read.length == 8 && read.source_offset == 100 && read.source_stag == 200);
  peer().send(read_response(rtr, {}));
  peer().send(send_message(1, pattern(2, 8)));
  meet();
  peer().send(read_response(read, pattern(1, 8)));
}

TEST_F(MpaInitiator, KeepsToTheRespondersReadDepth) {
  establish_outward({.reply = true, .block = {.ird = 2}}, {.ord = 8});
  for (uint64_t id = 0; subject() && id < 3; ++id) {
    endpoint().post(rdma_read(id, endpoint().buffer().segment(id * 8, 8), {1, 1}));
  }
  meet();
  if (subject()) {
    for (uint64_t id = 0; id < 3; ++id) endpoint().send_cq().expect(id, IBV_WC_RDMA_READ);
    return;
  }
  const ReadRequest first = as_read_request(peer().next_segment());
  const ReadRequest second = as_read_request(peer().next_segment());
  peer().expect_silence();
  peer().send(read_response(first, pattern(1, 8)));
  const ReadRequest third = as_read_request(peer().next_segment());
  peer().send(read_response(second, pattern(1, 8)));
  peer().send(read_response(third, pattern(1, 8)));
}

// With the response withheld, the card's completion of the send is certain to come first.
TEST_F(MpaInitiator, ReportsNothingBehindAnUnansweredRead) {
  establish_outward({.reply = true});
  if (subject()) {
    const Region& buffer = endpoint().buffer();
    endpoint().post_receive(4, {buffer.segment(64, 8)});
    endpoint().post_all({rdma_read(1, buffer.segment(0, 8), {1, 1}).unsignalled(),
                         send(2, {buffer.segment(8, 8)}),
                         send(3, {buffer.segment(0, 8)}).with(IBV_SEND_FENCE)});
    endpoint().expect_receive(4, 8);
    meet();
    endpoint().send_cq().expect_empty();
    meet();
    EXPECT_EQ(endpoint().send_cq().next_by_event().wr_id, 2U);
    endpoint().send_cq().expect(3, IBV_WC_SEND);
    return;
  }
  const ReadRequest read = as_read_request(peer().next_segment());
  EXPECT_EQ(peer().next_message().msn, 1U);
  peer().send(send_message(1, pattern(2, 8)));
  peer().expect_silence();
  meet();
  meet();
  peer().send(read_response(read, pattern(1, 8)));
  expect_bytes(peer().next_message().payload, pattern(1, 8));
}

TEST_F(MpaInitiator, GoesOnWithoutReadyToReceiveIfTheReplyHasNone) {
  for (const Frame& reply : {Frame{.reply = true}, revision_1(true)}) {
    establish_outward(reply);
    if (subject()) {
      endpoint().run(send(1, {endpoint().buffer().filled(0, 8, 1)}));
    } else {
      expect_bytes(peer().next_message().payload, pattern(1, 8));
    }
  }
}

TEST_F(MpaInitiator, FallsBackToRevision1AfterAResetOrAFin) {
  open_raw_port();
  for (const bool reset : {true, false}) {
    Frame reply = revision_1(true);
    reply.private_data = pattern(2, 9);
    if (subject()) {
      call_raw_peer({pattern(1, 150)});
      expect_bytes(endpoint().cm().expect(RDMA_CM_EVENT_ESTABLISHED).private_data,
                   reply.private_data);
      endpoint().run(send(1, {endpoint().buffer().filled(0, 8, 3)}));
      continue;
    }
    EXPECT_EQ(answer().next_frame().revision, 2);
    reset ? peer().socket().send_reset() : peer().socket().send_fin();
    const Frame request = answer().next_frame();
    EXPECT_TRUE(request.revision == 1 && !request.enhanced);
    expect_bytes(request.private_data, pattern(1, 150));
    peer().send(reply);
    peer().enter_rdma_mode(reply, request);
    expect_bytes(peer().next_message().payload, pattern(3, 8));
  }
}

TEST_F(MpaInitiator, FallsBackOnceOnly) {
  open_raw_port();
  if (subject()) {
    call_raw_peer();
    EXPECT_EQ(endpoint().cm().expect(RDMA_CM_EVENT_REJECTED).status, -ECONNRESET);
  }
  for (int attempt = 0; !subject() && attempt < 2; ++attempt) {
    answer().next_frame();
    peer().socket().send_reset();
  }
  meet();
  EXPECT_TRUE(subject() || !ready_within(raw_listener().fd(), POLLIN, Duration(0)));
}

TEST_F(MpaInitiator, SendsTheReadOnRevision1WithPeer2peer) {
  SKIP_FOR(cannot_tune(Side::kPassive));
  if (subject()) {
    tune("mpa_rev", "1");
    tune("peer2peer", "1");
  }
  const Frame request = establish_outward(revision_1(true), {.ord = 0});
  if (!subject()) {
    EXPECT_TRUE(request.revision == 1 && !request.enhanced);
    answer_rtr();
  }
  expect_messages_pass();
}

TEST_F(MpaInitiator, JoinsAReplyThatArrivesInPieces) {
  open_raw_port();
  for (const bool rejected : {false, true}) {
    const Frame reply{.reply = true, .rejected = rejected, .private_data = pattern(1, 255)};
    if (subject()) {
      call_raw_peer();
      const CmEvent event =
          endpoint().cm().expect(rejected ? RDMA_CM_EVENT_REJECTED : RDMA_CM_EVENT_ESTABLISHED);
      EXPECT_EQ(event.status, rejected ? -ECONNREFUSED : 0);
      expect_bytes(event.private_data, reply.private_data);
    } else {
      answer().next_frame();
      peer().send_in_pieces(encode(reply), 17);
    }
  }
}

TEST_F(MpaInitiator, PutsMarkersInWhenAsked) {
  Frame reply = with_rtr(true);
  reply.markers = true;
  establish_outward(reply, {pattern(1, 3)});
  if (!subject()) answer_rtr();
  expect_messages_pass(5000);
}

TEST_F(MpaInitiator, TerminatesIfTheResponderWantsTooManyReads) {
  expect_refused_with({.reply = true, .block = {.ord = 9}}, Cause::kInsufficientIrd);
}

TEST_F(MpaInitiator, TerminatesIfNoKindOfReadyToReceiveMatches) {
  expect_refused_with({.reply = true, .block = {.peer_to_peer = true, .rtr_by_write = true}},
                      Cause::kNoMatchingRtr);
}

TEST_F(MpaInitiator, UsesTheTypeOfServiceAskedFor) {
  constexpr uint8_t kTos = 0x68;
  open_raw_port();
  if (!subject()) raw_listener().set_option(IPPROTO_TCP, TCP_SAVE_SYN, 1);
  meet();
  if (subject()) {
    const Endpoint& caller = aim_at(raw_port());
    uint8_t tos = kTos;
    check(rdma_set_option(caller.cm().get(), RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof tos),
          "rdma_set_option");
    check(caller.cm().try_connect({}), "rdma_connect");
    caller.cm().expect(RDMA_CM_EVENT_ESTABLISHED);
    return;
  }
  answer().next_frame();
  peer().send(Frame{.reply = true});
  EXPECT_EQ(saved_syn().at(1), kTos);
}

// The card would otherwise take the segments of the host's socket.
TEST_F(MpaInitiator, NeverSharesASourcePortWithHostTcp) {
  open_raw_port();
  if (!subject()) {
    answer().next_frame();
    peer().send(Frame{.reply = true});
    exchange(peer().socket().peer_address().port());
    return;
  }
  const auto& tcp = make<Socket>(Socket::tcp());
  wait_until("a free port", [&] {
    return tcp.try_listen(session().local_address().with_port(session().next_port())) == 0;
  });
  auto& caller = make<Endpoint>(context(), Shape{});
  auto id = std::make_unique<CmId>();
  id->resolve(session().other_address().with_port(raw_port()), tcp.local_address());
  caller.create_qp(std::move(id));
  check(caller.cm().try_connect({}), "rdma_connect");
  caller.cm().expect(RDMA_CM_EVENT_ESTABLISHED);

  const auto on_the_wire = static_cast<uint16_t>(exchange(0));
  EXPECT_NE(on_the_wire, tcp.local_address().port());
  EXPECT_EQ(Socket::tcp().try_listen(session().local_address().with_port(on_the_wire)), EADDRINUSE);
}

}  // namespace
}  // namespace t3verbs::wire
