// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/session.h"

namespace t3verbs {

struct CommandLine {
  Options options;
  bool all = false;
  std::string report;
  std::vector<std::string> gtest_arguments;
};

// Gives an exit status if the program is to end at once.
std::optional<int> parse_command_line(int argc, char** argv, CommandLine& command);

}  // namespace t3verbs
