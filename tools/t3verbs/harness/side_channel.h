// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The TCP connection that keeps the two hosts in step.
//
// Within a test the hosts send each other data. Each ends the test with a verdict and waits
// for the other's, dropping any data it did not read. So wherever a test stops, the next one
// starts level.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "harness/bytes.h"
#include "harness/socket.h"

namespace t3verbs {

class SideChannel {
 public:
  explicit SideChannel(Socket socket) : socket_(std::move(socket)) {}

  void send(ByteView data);
  // Throws if the other host has left the test instead.
  Bytes receive(Where where = Where::current());

  // Whether receive() would return at once.
  bool has_data();

  // Throws if the other host has failed the current test, or is gone. Does not wait.
  void check_other_host();

  // A verdict is empty for a pass, or says what failed. Returns the other host's.
  std::string exchange_verdicts(const std::string& verdict);

  [[nodiscard]] int fd() const { return socket_.fd(); }
  [[nodiscard]] bool lost() const { return lost_; }

 private:
  enum class Kind : uint8_t { kData, kVerdict };
  struct Message {
    Kind kind;
    Bytes body;
  };

  void put(Kind kind, ByteView body);
  void collect();
  void await_message(Where where);

  Socket socket_;
  Bytes unparsed_;
  std::deque<Message> inbox_;
  bool lost_ = false;
};

}  // namespace t3verbs
