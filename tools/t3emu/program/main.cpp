// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/emulator.h"
#include "program/options.h"

#include <malloc.h>
#include <netinet/ether.h>
#include <sys/prctl.h>

#include <cstdio>
#include <stdexcept>

namespace t3emu {
namespace {

constexpr int exit_violation = 3;

void print_table(std::string_view table) {
  if (table == "switches") {
    for (const SwitchInfo& info : switch_table())
      fmt::print("{:<38} {} (default {}{}{})\n", fmt::format("{}={}", info.name, info.values),
                 info.help, info.initial, info.draws.empty() ? "" : "; quirks draws ", info.draws);
  } else if (table == "violations") {
    for (const ViolationInfo& info : violation_table())
      fmt::print("{:<24} {}\n", info.name, info.help);
  } else if (table == "counters") {
    for (const CounterInfo& info : counter_table()) fmt::print("{:<30} {}\n", info.name, info.help);
    fmt::print("{:<30} {}\n", "violations", "violations of all kinds");
  } else if (table == "injections") {
    for (const InjectionInfo& info : injection_table())
      fmt::print("{:<24} {}\n", fmt::format("{} {}", info.name, info.argument), info.help);
  } else {
    throw std::invalid_argument(
        fmt::format("--list takes switches, violations, counters or injections, not '{}'", table));
  }
}

MacAddress parse_mac(const std::string& text) {
  constexpr size_t longest_form = 17;
  ether_addr parsed{};
  const bool sound =
      text.size() <= longest_form && ::ether_aton_r(text.c_str(), &parsed) != nullptr;
  const MacAddress mac = std::to_array(parsed.ether_addr_octet);
  if (!sound || mac == MacAddress{} || bit(mac[0], 0))
    throw std::invalid_argument(
        fmt::format("--mac takes a unicast address such as 02:00:00:00:03:00, not '{}'", text));
  return mac;
}

Setup make_setup(const Options& options) {
  Setup setup{.switches = {},
              .mac = parse_mac(options.mac),
              .vfio_socket = options.vfio_socket,
              .control_socket = options.control_socket,
              .pcap = options.pcap,
              .wires = {}};
  for (const std::string& assignment : options.settings) setup.switches.set(assignment);
  for (const std::string& wire : options.wires) setup.wires.push_back(WireAddress::parse(wire));
  if (setup.wires.size() > setup.switches.ports())
    throw std::invalid_argument("there are more wires than ports; --set board=t320 gives two");
  if (setup.vfio_socket.empty() && !options.check)
    throw std::invalid_argument("--vfio-socket is required; see t3emu --help");
  return setup;
}

// Both are best effort, and only for speed.
void tune_process() {
  // Send buffers come and go all the time; giving their pages back would fault them in again.
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  ::prctl(PR_SET_TIMERSLACK, 1000UL);
}

int emulate(const Setup& setup) {
  tune_process();
  Emulator emulator(setup);
  if (const std::string changed = setup.switches.describe(); !changed.empty())
    emulator.log("switches: " + changed);
  fmt::print("ready\n");
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  emulator.run();

  const Card& card = emulator.card();
  const auto failure = card.violations().verdict(card.switches().expect, card.switches().allow);
  if (failure) emulator.log(*failure);
  return failure ? exit_violation : EXIT_SUCCESS;
}

int run_program(int argc, char** argv) {
  const auto options = parse_options(argc, argv);
  if (!options) return EXIT_SUCCESS;
  if (!options->list.empty()) {
    print_table(options->list);
    return EXIT_SUCCESS;
  }
  const Setup setup = make_setup(*options);
  return options->check ? EXIT_SUCCESS : emulate(setup);
}

int complain(const std::exception& error, int status) noexcept {
  for (const char* part : {"t3emu: ", error.what(), "\n"})
    static_cast<void>(std::fputs(part, stderr));
  return status;
}

}  // namespace
}  // namespace t3emu

int main(int argc, char** argv) {
  try {
    return t3emu::run_program(argc, argv);
  } catch (const std::invalid_argument& error) {
    return t3emu::complain(error, t3emu::exit_usage);
  } catch (const std::exception& error) {
    return t3emu::complain(error, EXIT_FAILURE);
  }
}
