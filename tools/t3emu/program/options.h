// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace t3emu {

constexpr int exit_usage = 2;

struct Options {
  std::string vfio_socket;
  std::string control_socket;
  std::vector<std::string> wires;
  std::string mac = "02:00:00:00:03:00";
  std::string pcap;
  std::vector<std::string> settings;
  std::string list;
  bool check = false;
};

// Nothing if the command line asked for help, which has been printed. Throws std::invalid_argument.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace t3emu
