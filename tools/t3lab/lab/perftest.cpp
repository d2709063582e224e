// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/perftest.h"

#include <cstdlib>
#include <sstream>

#include "lab/text.h"

namespace t3lab {

std::vector<PerftestRow> parse_perftest(std::string_view output) {
  std::vector<PerftestRow> rows;
  for (const std::string_view line : complete_lines(output)) {
    std::istringstream columns{std::string(line)};
    PerftestRow row;
    std::string third;
    std::string fourth;
    std::string fifth;
    if (!(columns >> row.bytes >> row.iterations >> third >> fourth >> fifth)) continue;
    // When preemption spoils perftest's clock calibration it prints inf or nan, which streams
    // reject.
    row.fourth = std::strtod(fourth.c_str(), nullptr);
    row.fifth = std::strtod(fifth.c_str(), nullptr);
    rows.push_back(row);
  }
  return rows;
}

}  // namespace t3lab
