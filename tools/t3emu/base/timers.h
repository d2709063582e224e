// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// All deferred work of the card. Time is passed in, so tests own the clock.
#pragma once

#include "base/bytes.h"

#include <functional>
#include <optional>
#include <vector>

namespace t3emu {

using Nanoseconds = int64_t;
constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds millisecond = 1000 * microsecond;
constexpr Nanoseconds second = 1000 * millisecond;

class Timer;

// Timers fire by deadline, and in the order they were started when deadlines are equal.
class Timers : Pinned {
 public:
  [[nodiscard]] Nanoseconds now() const { return now_; }
  void set_time(Nanoseconds now) { now_ = std::max(now_, now); }
  [[nodiscard]] std::optional<Nanoseconds> next_deadline() const;
  // Fires at most `limit` timers that are due, so that the caller gets back to its I/O.
  void run(unsigned limit);

 private:
  friend class Timer;
  void insert(Timer& timer, Nanoseconds deadline);
  void remove(Timer& timer);
  void settle(Timer& timer, size_t position);
  void place(Timer& timer, size_t position);

  std::vector<Timer*> heap_;  // each timer knows its position, so stopping one needs no search
  Nanoseconds now_ = 0;
  uint64_t starts_ = 0;
};

// The action must not destroy its own timer.
class Timer : Pinned {
 public:
  Timer(Timers& timers, std::function<void()> action)
      : timers_(timers), action_(std::move(action)) {}
  ~Timer() { stop(); }

  void restart(Nanoseconds delay);
  // Leaves a running timer alone.
  void start(Nanoseconds delay = 0);
  // Fires ahead of everything else that is due.
  void start_first();
  void stop();
  [[nodiscard]] bool running() const { return position_ != stopped; }

 private:
  friend class Timers;
  static constexpr size_t stopped = SIZE_MAX;
  [[nodiscard]] bool before(const Timer& other) const {
    return deadline_ != other.deadline_ ? deadline_ < other.deadline_ : order_ < other.order_;
  }

  Timers& timers_;
  std::function<void()> action_;
  Nanoseconds deadline_ = 0;
  uint64_t order_ = 0;
  size_t position_ = stopped;
};

}  // namespace t3emu
