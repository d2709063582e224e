// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>

#include "lab/config.h"
#include "lab/deadline.h"

namespace t3lab {

struct Options {
  bool interactive = false;
  bool check_only = false;
  Config config;
  Seconds timeout{600};
  std::string command_a;
  std::optional<std::string> command_b;
};

// Throws BadConfig.
Options parse_options(int argc, const char* const* argv);

}  // namespace t3lab
