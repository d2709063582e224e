// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/options.h"

#include <CLI/CLI.hpp>

namespace t3emu {

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  CLI::App app("Emulates one Chelsio T3 iWARP card as a vfio-user PCI device.", "t3emu");
  app.add_option("--vfio-socket", options.vfio_socket,
                 "Listen here for QEMU's vfio-user-pci device")
      ->type_name("PATH");
  app.add_option("--control-socket", options.control_socket, "Listen here for commands")
      ->type_name("PATH");
  app.add_option("--wire", options.wires, "The next port's cable, in QEMU's -netdev stream framing")
      ->type_name("listen:PATH|connect:PATH")
      ->allow_extra_args(false);
  app.add_option("--mac", options.mac, "The first port's address")
      ->type_name("MAC")
      ->capture_default_str();
  app.add_option("--pcap", options.pcap, "Write the frames of all ports to this file")
      ->type_name("FILE");
  app.add_option("--set", options.settings, "Set a switch; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--list", options.list, "Print a table and exit")
      ->type_name("switches|violations|counters|injections");
  app.add_flag("--check", options.check, "Only validate the other options");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see t3emu --help");
  }
  return options;
}

}  // namespace t3emu
