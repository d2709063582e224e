// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report/figures.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "lab/error.h"
#include "lab/text.h"

namespace t3bench {

std::map<std::string, double> parse_figures(std::string_view output) {
  std::map<std::string, double> figures;
  for (const std::string_view line : t3lab::complete_lines(output)) {
    std::istringstream words{std::string(line)};
    std::string name;
    double value = 0;
    if (words >> name >> value && words.eof()) figures[name] = value;
  }
  return figures;
}

double median(std::vector<double> samples) {
  if (samples.empty()) throw t3lab::Error("there is no median of no samples");
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

double load_average() {
  double load = 0;
  if (getloadavg(&load, 1) != 1) t3lab::throw_errno("read the load average");
  return load;
}

}  // namespace t3bench
