// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/system.h"

#include <glob.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "harness/failure.h"

namespace t3verbs {
namespace {

bool write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  file << text << std::flush;
  return file.good();
}

}  // namespace

std::string read_file(const std::string& path) {
  const std::ifstream file(path);
  std::ostringstream stream;
  stream << file.rdbuf();
  std::string text = stream.str();
  if (text.ends_with('\n')) {
    text.pop_back();
  }
  return text;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

bool process_runs(const std::string& name) {
  return std::ranges::any_of(matching_paths("/proc/[0-9]*"), [&](const std::string& process) {
    return read_file(process + "/comm") == name;
  });
}

std::string module_parameter_path(const std::string& name) {
  return "/sys/module/iw_cxgb3/parameters/" + name;
}

ChangedSetting::ChangedSetting(std::string path, const std::string& value)
    : path_(std::move(path)), old_value_(read_file(path_)) {
  if (old_value_.empty() || !write_file(path_, value)) {
    fail("cannot write " + value + " to " + path_);
  }
}

ChangedSetting::~ChangedSetting() {
  if (!write_file(path_, old_value_)) {
    std::cerr << "t3verbs: cannot put " << old_value_ << " back into " << path_ << '\n';
  }
}

}  // namespace t3verbs
