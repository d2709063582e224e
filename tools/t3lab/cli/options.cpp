// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cli/options.h"

#include <CLI/CLI.hpp>

#include "lab/error.h"

namespace t3lab {
namespace {

Device parse_device(const std::string& option, const std::string& name) {
  if (name == "t3") return Device::t3;
  if (name == "siw") return Device::siw;
  throw BadConfig(option + " " + name + " is unknown: choose t3 or siw");
}

}  // namespace

Options parse_options(int argc, const char* const* argv) {
  Options options;
  Config& config = options.config;
  std::string action;
  std::string device = "t3";
  std::string peer = "t3";
  std::string memory = "1G";
  std::string command_b;
  int timeout = 0;

  // ./t3lab has the help text, and handles the options that concern the lab root.
  CLI::App app;
  app.option_defaults()->take_last();
  app.add_option("action", action)->required();
  app.add_flag("--check", options.check_only);
  app.add_option("--kernel", config.kernel);
  app.add_option("--device", device);
  app.add_option("--peer", peer);
  app.add_option("--ports", config.ports);
  app.add_option("--cards", config.cards);
  app.add_option("--mtu", config.mtu);
  app.add_flag("--iommu", config.iommu);
  app.add_option("--cpus", config.cpus);
  app.add_option("--memory", memory);
  app.add_option("--timeout", timeout);
  app.add_option("--pcap", config.pcap);
  app.add_option("--share", config.share);
  app.add_flag("--bare", config.bare);
  app.add_option("--emu", config.emu)->take_all()->allow_extra_args(false);
  app.add_option("-a", options.command_a);
  app.add_option("-b", command_b);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    throw BadConfig(std::string(error.what()) + ": see t3lab --help");
  }

  options.interactive = action == "shell";
  if (!options.interactive && app.count("-a") == 0) {
    throw BadConfig("run needs a command for host a: add -a COMMAND");
  }
  if (app.count("-b") != 0) options.command_b = command_b;
  if (app.count("--timeout") != 0) {
    if (timeout <= 0) throw BadConfig("--timeout is out of range: give at least 1 second");
    options.timeout = Seconds(timeout);
  } else if (options.interactive) {
    options.timeout = Seconds(INT_MAX);
  }
  config.a = parse_device("--device", device);
  config.b = parse_device("--peer", peer);
  config.memory_mib = parse_memory_size(memory);
  validate(config);
  return options;
}

}  // namespace t3lab
