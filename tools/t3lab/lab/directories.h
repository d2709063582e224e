// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>

namespace t3lab {

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// A new directory under build/logs. The oldest ones there are removed.
std::string create_log_directory();

// A path under /src, as the user knows it outside the lab root.
std::string outside_path(const std::string& path);

}  // namespace t3lab
