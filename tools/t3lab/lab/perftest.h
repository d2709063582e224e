// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace t3lab {

struct PerftestRow {
  uint64_t bytes = 0;
  uint64_t iterations = 0;
  // The fifth column of a latency test is typical microseconds. The fourth of a bandwidth test is
  // average MiB/s, and its fifth is millions of messages a second.
  double fourth = 0;
  double fifth = 0;
};

// The result rows that ib_send_bw and its relatives print.
std::vector<PerftestRow> parse_perftest(std::string_view output);

}  // namespace t3lab
