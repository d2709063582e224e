// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/raw_fixture.h"

#include <cerrno>

namespace t3verbs::wire {

Frame revision_1(bool reply) { return {.reply = reply, .revision = 1, .enhanced = false}; }

Frame with_rtr(bool reply) {
  return {.reply = reply, .block = {.peer_to_peer = true, .rtr_by_read = true}};
}

void AgainstRawPeer::SetUp() {
  TwoHosts::SetUp();
  SKIP_FOR(maps_ports());
}

RawPeer& AgainstRawPeer::dial() {
  peer_ = &make<RawPeer>(Socket::tcp());
  check(peer_->socket().try_bind(session().local_address()), "bind");
  check(peer_->socket().try_connect(session().other_address().with_port(port())), "connect");
  return *peer_;
}

RawPeer& AgainstRawPeer::answer() {
  peer_ = &make<RawPeer>(raw_listener_->accept());
  return *peer_;
}

CmEvent AgainstRawPeer::take_request(const Shape& shape) {
  CmEvent request = listener().expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  endpoint_ = &adopt(request, shape);
  return request;
}

void AgainstRawPeer::call_raw_peer(const Offer& offer, const Shape& shape) {
  endpoint_ = &aim_at(raw_port_, shape);
  check(endpoint_->cm().try_connect(offer), "rdma_connect");
}

void AgainstRawPeer::open_raw_port() {
  if (subject()) {
    raw_port_ = static_cast<uint16_t>(hear());
    return;
  }
  raw_listener_ = &make<Socket>();
  int error = EADDRINUSE;
  for (unsigned tried = 0; error == EADDRINUSE && tried < kPortRange; ++tried) {
    raw_port_ = session().next_port();
    *raw_listener_ = Socket::tcp();
    error = raw_listener_->try_listen(session().local_address().with_port(raw_port_));
  }
  check(error, "listen");
  tell(raw_port_);
}

void AgainstRawPeer::share_target() {
  target_ = exchange(subject() ? endpoint().buffer().remote() : Remote{});
}

Frame AgainstRawPeer::establish_inward(const Frame& request, const Offer& offer,
                                       const Shape& shape) {
  if (port() == 0) open_port();
  Frame reply;
  if (subject()) {
    take_request(shape);
    check(endpoint().cm().try_accept(offer), "rdma_accept");
    endpoint().cm().expect(RDMA_CM_EVENT_ESTABLISHED);
  } else {
    dial().send(request);
    reply = peer().next_frame();
    if (!reply.reply || reply.rejected) fail("the answer to the request is not an acceptance");
    peer().enter_rdma_mode(request, reply);
  }
  share_target();
  return reply;
}

Frame AgainstRawPeer::establish_outward(const Frame& reply, const Offer& offer,
                                        const Shape& shape) {
  if (raw_port_ == 0) open_raw_port();
  Frame request;
  if (subject()) {
    call_raw_peer(offer, shape);
    endpoint().cm().expect(RDMA_CM_EVENT_ESTABLISHED);
  } else {
    request = answer().next_frame();
    if (request.reply) fail("the initiator sent a reply frame");
    peer().send(reply);
    peer().enter_rdma_mode(reply, request);
  }
  share_target();
  return request;
}

void AgainstRawPeer::expect_messages_pass(size_t length) {
  if (subject()) {
    const Region& buffer = endpoint().buffer();
    endpoint().post_receive(1, {buffer.segment(0, length)});
    meet();
    endpoint().expect_receive(1, length);
    buffer.expect_pattern(0, length, 1);
    endpoint().run(send(2, {buffer.filled(length, length, 2)}));
  } else {
    meet();
    constexpr size_t kPiece = 1000;
    const Bytes payload = pattern(1, length);
    for (size_t at = 0; at < length; at += kPiece) {
      const ByteView piece = ByteView(payload).subspan(at, std::min(kPiece, length - at));
      Segment segment = send_message(1, Bytes(piece.begin(), piece.end()));
      segment.offset = at;
      segment.last = at + kPiece >= length;
      peer().send(segment);
    }
    const Segment message = peer().next_message();
    EXPECT_EQ(message.opcode, Opcode::kSend);
    EXPECT_EQ(message.msn, 1U);
    expect_bytes(message.payload, pattern(2, length));
  }
  meet();
}

void AgainstRawPeer::expect_listener_works() {
  meet();
  if (subject()) {
    EXPECT_FALSE(listener().take_event()) << "the consumer was bothered with a bad request";
  }
  meet();
  establish_inward();
  expect_messages_pass();
}

void AgainstRawPeer::answer_rtr(Where where) {
  const Segment first = peer().next_segment(where);
  const ReadRequest request = as_read_request(first, where);
  if (request.length != 0 || first.msn != 1) {
    fail("the first FPDU is not a zero-length read", where);
  }
  peer().send(read_response(request, {}), where);
}

}  // namespace t3verbs::wire
