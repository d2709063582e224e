// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace t3bench {

// The lines of the form "NAME NUMBER".
std::map<std::string, double> parse_figures(std::string_view output);

double median(std::vector<double> samples);

// The machine's, over the last minute.
double load_average();

}  // namespace t3bench
