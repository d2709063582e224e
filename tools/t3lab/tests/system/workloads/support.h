// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the tests of real workloads have in common.
#pragma once

#include <cstdint>
#include <string>

#include "lab/host.h"

namespace t3lab {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;

// The code block of Documentation/workloads.md that starts with the comment `title`.
std::string recipe(const std::string& title);

// Returns once iwpmd has introduced itself to the kernel.
Job start_port_mapper(Host& host);

// How far one of the card's counters has moved since this object was made.
class Meter {
 public:
  Meter(Host& host, std::string counter);
  [[nodiscard]] uint64_t read() const;

 private:
  Card& card_;
  std::string counter_;
  uint64_t start_;
};

}  // namespace t3lab
