// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/perftest.h"

#include <sstream>

#include "lab/text.h"

namespace t3lab {

std::vector<PerftestRow> parse_perftest(std::string_view output) {
  std::vector<PerftestRow> rows;
  for (const std::string_view line : complete_lines(output)) {
    std::istringstream columns{std::string(line)};
    PerftestRow row;
    std::string third;
    if (columns >> row.bytes >> row.iterations >> third >> row.fourth >> row.fifth) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace t3lab
