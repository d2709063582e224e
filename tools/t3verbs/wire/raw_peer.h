// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An iWARP peer on an ordinary TCP socket, which sees every byte and may send any.
#pragma once

#include <utility>

#include "harness/socket.h"
#include "harness/wait.h"
#include "wire/mpa.h"
#include "wire/rdmap.h"

namespace t3verbs::wire {

class RawPeer {
 public:
  explicit RawPeer(Socket socket) : socket_(std::move(socket)) {}

  [[nodiscard]] Socket& socket() { return socket_; }

  void send(const Frame& frame, Where where = Where::current()) const;
  // Each piece leaves in a TCP segment of its own.
  void send_in_pieces(ByteView bytes, size_t piece, Where where = Where::current()) const;
  Frame next_frame(Where where = Where::current());

  void enter_rdma_mode(const Frame& ours, const Frame& theirs);
  [[nodiscard]] FpduStream& outgoing() { return outgoing_; }
  void send(const Segment& segment, Where where = Where::current());
  Segment next_segment(Where where = Where::current());
  // Joins the segments of one message, checking that their offsets follow on.
  Segment next_message(Where where = Where::current());

  // Silence can only be watched for a while. A slow machine makes this check weaker, never wrong.
  void expect_silence(Where where = Where::current());
  // FIN or RST, with no byte before it that has not been taken.
  Socket::State expect_end(Where where = Where::current());
  // FIN or RST, after any amount of data.
  Socket::State await_end(Where where = Where::current());

 private:
  void read_more(std::string_view what, Where where);

  Socket socket_;
  Socket::State state_ = Socket::State::kOpen;
  Bytes received_;
  FpduStream outgoing_;
  FpduStream incoming_;
};

}  // namespace t3verbs::wire
