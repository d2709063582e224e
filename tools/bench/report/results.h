// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <map>
#include <string>

namespace t3bench {

// Figures by their path in bench.json, such as "instructions/send".
class Results {
 public:
  // Throws for what no measurement can give: a negative or infinite figure, or none.
  void set(const std::string& path, double value);
  // For times, rates and instructions, where zero means that the measurement failed.
  void set_positive(const std::string& path, double value);

  // Throws if it is missing.
  [[nodiscard]] double at(const std::string& path) const;
  [[nodiscard]] bool has(const std::string& path) const { return figures_.contains(path); }

  // Replaces this run's top-level sections in the file, and keeps the others.
  void merge_into(const std::string& file) const;

 private:
  std::map<std::string, double> figures_;
};

}  // namespace t3bench
