// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/side_channel.h"

#include <algorithm>
#include <utility>

#include "harness/wait.h"

namespace t3verbs {
namespace {

// A message is its kind in one byte, the length of its body in four, and the body.
constexpr size_t kHeaderBytes = 5;
constexpr size_t kLongestBody = 16 * kMiB;
// The other host may be in a wait of its own, whose time-out is the better message.
constexpr int kPatienceFactor = 4;
constexpr const char* kLost = "the side channel to the other host is lost";

}  // namespace

void SideChannel::put(Kind kind, ByteView body) {
  Bytes message{static_cast<uint8_t>(kind)};
  append_be(message, body.size(), kHeaderBytes - 1);
  append(message, body);
  if (lost_ || !socket_.try_write(message)) {
    lost_ = true;
    throw Failure(kLost);
  }
}

void SideChannel::collect() {
  lost_ = lost_ || socket_.read_available(unparsed_) != Socket::State::kOpen;
  while (unparsed_.size() >= kHeaderBytes) {
    const size_t length = read_be(unparsed_, 1, kHeaderBytes - 1);
    if (unparsed_[0] > static_cast<uint8_t>(Kind::kVerdict) || length > kLongestBody) {
      lost_ = true;
      throw Failure("the program at the other end of the side channel is not t3verbs");
    }
    if (unparsed_.size() < kHeaderBytes + length) {
      return;
    }
    const auto body = unparsed_.begin() + kHeaderBytes;
    const auto end = body + static_cast<ptrdiff_t>(length);
    inbox_.push_back({static_cast<Kind>(unparsed_[0]), Bytes(body, end)});
    unparsed_.erase(unparsed_.begin(), end);
  }
}

void SideChannel::await_message(Where where) {
  while (inbox_.empty()) {
    if (lost_) {
      fail(kLost, where);
    }
    if (!ready_within(fd(), POLLIN, kPatienceFactor * patience())) {
      fail("the other host does not answer", where);
    }
    collect();
  }
}

void SideChannel::send(ByteView data) { put(Kind::kData, data); }

Bytes SideChannel::receive(Where where) {
  await_message(where);
  if (inbox_.front().kind == Kind::kVerdict) {
    fail("the other host has left the test", where);
  }
  Bytes body = std::move(inbox_.front().body);
  inbox_.pop_front();
  return body;
}

bool SideChannel::has_data() {
  collect();
  return !inbox_.empty();
}

void SideChannel::check_other_host() {
  collect();
  if (lost_) {
    throw Failure(kLost);
  }
  if (std::ranges::any_of(inbox_, [](const Message& message) {
        return message.kind == Kind::kVerdict && !message.body.empty();
      })) {
    fail("the other host has left the test");
  }
}

std::string SideChannel::exchange_verdicts(const std::string& verdict) {
  try {
    put(Kind::kVerdict, Bytes(verdict.begin(), verdict.end()));
    for (;;) {
      await_message(Where::current());
      const Message message = std::move(inbox_.front());
      inbox_.pop_front();
      if (message.kind == Kind::kVerdict) {
        return {message.body.begin(), message.body.end()};
      }
    }
  } catch (const Failure& failure) {
    // Without a verdict the hosts cannot get level again.
    lost_ = true;
    return failure.what();
  }
}

}  // namespace t3verbs
