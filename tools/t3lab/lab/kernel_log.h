// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace t3lab {

struct KernelReport {
  std::string headline;
  std::string text;  // the headline and the lines that follow it
};

// The warnings, oopses and sanitizer reports in a console log, except those that stock cxgb3 is
// known to print by itself. While `growing`, such a report may be unfinished and is then let off.
std::vector<KernelReport> find_kernel_reports(std::string_view log, bool growing);

}  // namespace t3lab
