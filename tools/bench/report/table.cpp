// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report/table.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace t3bench {
namespace {

void print_row(const Row& row, const std::vector<int>& widths) {
  for (size_t i = 0; i < row.size(); ++i) {
    std::printf(i == 0 ? "| %-*s " : "| %*s ", widths[i], row[i].c_str());
  }
  std::printf("|\n");
}

}  // namespace

void print_table(const std::string& title, const std::vector<Row>& rows) {
  std::vector<int> widths(rows.at(0).size(), 2);
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths.at(i) = std::max<int>(widths.at(i), row[i].size());
  }
  Row rule;
  for (const int width : widths) {
    rule.push_back(std::string(width - 1, '-') + (rule.empty() ? "-" : ":"));
  }

  std::printf("\n%s\n\n", title.c_str());
  print_row(rows[0], widths);
  print_row(rule, widths);
  for (size_t i = 1; i < rows.size(); ++i) print_row(rows[i], widths);
}

std::string decimal(double value, int places) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f", places, value);
  return text.data();
}

}  // namespace t3bench
