// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "rdma/completions.h"

namespace t3emu {

// One connection's messages on their way to the host, with the pauses between them.
class Outbox {
 public:
  // `before_last` runs just before a message that ends the connection leaves.
  Outbox(Timers& timers, Completions& path, std::function<void()> before_last)
      : path_(path), before_last_(std::move(before_last)), timer_(timers, [this] { forward(); }) {}

  void post(Response message, Nanoseconds pause_before = 0, bool last = false) {
    waiting_.push_back({.message = std::move(message), .pause = pause_before, .last = last});
    forward();
  }

  void hold(bool held) {
    held_ = held;
    forward();
  }

  void flush() {
    timer_.stop();
    for (Item& item : waiting_) item.pause = 0;
    hold(false);
  }

 private:
  struct Item {
    Response message;
    Nanoseconds pause;
    bool last;
  };

  void forward() {
    for (; !held_ && !timer_.running() && !waiting_.empty(); waiting_.pop_front()) {
      Item& item = waiting_.front();
      if (item.pause > 0) {
        timer_.restart(std::exchange(item.pause, 0));
        return;
      }
      if (item.last) before_last_();
      path_.post(std::move(item.message));
    }
  }

  Completions& path_;
  std::function<void()> before_last_;
  std::deque<Item> waiting_;
  bool held_ = false;
  Timer timer_;
};

}  // namespace t3emu
