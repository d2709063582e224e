// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

namespace t3bench {

using Row = std::vector<std::string>;

// In Markdown, aligned for a terminal. The first row holds the headings.
void print_table(const std::string& title, const std::vector<Row>& rows);

std::string decimal(double value, int places = 0);

inline std::string verdict(bool met) { return met ? "met" : "MISSED"; }

}  // namespace t3bench
