// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report/results.h"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lab/error.h"
#include "lab/text.h"

namespace t3bench {

using nlohmann::json;
using t3lab::Error;

void Results::set(const std::string& path, double value) {
  if (!std::isfinite(value) || value < 0) throw Error(path + " is " + std::to_string(value));
  figures_[path] = value;
}

void Results::set_positive(const std::string& path, double value) {
  if (value == 0) throw Error(path + " is zero, so it was not measured");
  set(path, value);
}

double Results::at(const std::string& path) const {
  if (!has(path)) throw Error(path + " was not measured");
  return figures_.at(path);
}

void Results::merge_into(const std::string& file) const {
  json fresh = json::object();
  for (const auto& [path, value] : figures_) {
    fresh[json::json_pointer("/" + path)] = std::round(value * 1000) / 1000;
  }
  json all = json::parse(t3lab::read_file(file), nullptr, /*allow_exceptions=*/false);
  if (!all.is_object()) all = json::object();
  all.update(fresh);
  if (!(std::ofstream(file) << all.dump(2) << std::endl)) t3lab::throw_errno("write " + file);
}

}  // namespace t3bench
