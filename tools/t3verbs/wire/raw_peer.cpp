// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/raw_peer.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <string>

namespace t3verbs::wire {

void RawPeer::send(const Frame& frame, Where where) const { socket_.write(encode(frame), where); }

void RawPeer::send_in_pieces(ByteView bytes, size_t piece, Where where) const {
  const auto all_sent = [this] {
    int unsent = 0;
    check(ioctl(socket_.fd(), SIOCOUTQNSD, &unsent), "SIOCOUTQNSD");
    return unsent == 0;
  };
  for (size_t at = 0; at < bytes.size(); at += piece) {
    if (at > 0) wait_until("a piece to leave", all_sent, where);
    socket_.write(bytes.subspan(at, std::min(piece, bytes.size() - at)), where);
  }
}

void RawPeer::read_more(std::string_view what, Where where) {
  if (state_ != Socket::State::kOpen) {
    fail(std::string(state_ == Socket::State::kReset ? "got a RST" : "got a FIN") + " instead of " +
             std::string(what),
         where);
  }
  wait_ready(socket_.fd(), POLLIN, what, where);
  state_ = socket_.read_available(received_);
}

Frame RawPeer::next_frame(Where where) {
  for (;;) {
    if (std::optional<Frame> frame = take_frame(received_)) return std::move(*frame);
    read_more("an MPA frame", where);
  }
}

void RawPeer::enter_rdma_mode(const Frame& ours, const Frame& theirs) {
  const bool crc = ours.crc || theirs.crc;
  outgoing_ = FpduStream(crc, theirs.markers);
  incoming_ = FpduStream(crc, ours.markers);
}

void RawPeer::send(const Segment& segment, Where where) {
  socket_.write(outgoing_.frame(encode(segment)), where);
}

Segment RawPeer::next_segment(Where where) {
  for (;;) {
    if (const std::optional<Bytes> ulpdu = incoming_.take(received_)) {
      Segment segment = decode_segment(*ulpdu);
      if (segment.ddp_version != 1 || segment.rdmap_version != 1) {
        fail("an FPDU has a wrong DDP or RDMAP version", where);
      }
      return segment;
    }
    read_more("an FPDU", where);
  }
}

Segment RawPeer::next_message(Where where) {
  Segment message = next_segment(where);
  while (!message.last) {
    const Segment more = next_segment(where);
    if (more.opcode != message.opcode || more.stag != message.stag || more.msn != message.msn ||
        more.offset != message.offset + message.payload.size()) {
      fail("a DDP segment does not continue the one before it", where);
    }
    append(message.payload, more.payload);
    message.last = more.last;
  }
  return message;
}

void RawPeer::expect_silence(Where where) {
  if (!received_.empty() || ready_within(socket_.fd(), POLLIN, Duration(100))) {
    fail("the device sent something, or closed, when it should have been silent", where);
  }
}

Socket::State RawPeer::await_end(Where where) {
  while (state_ == Socket::State::kOpen) read_more("the end of the connection", where);
  return state_;
}

Socket::State RawPeer::expect_end(Where where) {
  await_end(where);
  if (!received_.empty()) {
    fail(std::to_string(received_.size()) + " unexpected bytes came before the end", where);
  }
  return state_;
}

}  // namespace t3verbs::wire
