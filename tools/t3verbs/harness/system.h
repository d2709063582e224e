// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The little that tests read from or change in /proc and /sys.
#pragma once

#include <string>
#include <vector>

namespace t3verbs {

// Without the final newline; empty if the file cannot be read.
std::string read_file(const std::string& path);
// Paths that match a shell pattern, sorted.
std::vector<std::string> matching_paths(const std::string& pattern);
bool process_runs(const std::string& name);

std::string module_parameter_path(const std::string& name);

// Writes a kernel setting, and puts the old value back when destroyed.
class ChangedSetting {
 public:
  ChangedSetting(std::string path, const std::string& value);
  ChangedSetting(const ChangedSetting&) = delete;
  ChangedSetting& operator=(const ChangedSetting&) = delete;
  ChangedSetting(ChangedSetting&&) = delete;
  ChangedSetting& operator=(ChangedSetting&&) = delete;
  ~ChangedSetting();

 private:
  std::string path_;
  std::string old_value_;
};

}  // namespace t3verbs
