// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <string>

namespace t3lab {

using Seconds = std::chrono::seconds;

// Deadlines catch hangs, not slowness, so they allow for a heavily loaded machine.
inline constexpr Seconds kDefaultTimeout{120};

class Deadline {
 public:
  explicit Deadline(Seconds timeout) : timeout_(timeout), end_(Clock::now() + timeout) {}

  [[nodiscard]] bool passed() const { return Clock::now() >= end_; }

  [[nodiscard]] int remaining_ms() const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end_ - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
  }

  [[nodiscard]] std::string describe() const {
    return "timed out after " + std::to_string(timeout_.count()) + " s";
  }

 private:
  using Clock = std::chrono::steady_clock;
  Seconds timeout_;
  Clock::time_point end_;
};

}  // namespace t3lab
