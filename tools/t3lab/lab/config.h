// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace t3lab {

enum class Device : uint8_t { t3, siw };

// The environment's T3_KERNEL, or 6.12. This is how the same tests run on each kernel.
std::string default_kernel();

// Two hosts with a wire between each pair of matching ports.
struct Config {
  Device a = Device::t3;
  Device b = Device::t3;
  std::string kernel = default_kernel();
  int ports = 1;  // per card; a siw host gets one interface for each port of each card
  int cards = 1;
  int mtu = 1500;
  bool iommu = false;
  int cpus = 1;
  int memory_mib = 1024;
  bool bare = false;                  // do not load iw_cxgb3
  bool sanitized = false;             // the emulator from `t3lab build sanitized`
  std::vector<std::string> emu = {};  // KEY=VALUE, for every card
  std::string pcap = {};              // host a's first card; complete after Lab::shut_down()
  std::string share = {};             // a directory, read-write at /share

  bool operator==(const Config&) const = default;

  [[nodiscard]] int links() const { return ports * cards; }
};

// Throws BadConfig, worded for the command line.
void validate(const Config& config);

// "512M" or "6G", in MiB; a bare number is MiB too. Throws BadConfig.
int parse_memory_size(const std::string& text);

// The switches that each emulator gets: what the topology needs, then T3_EMU, then config.emu.
std::vector<std::string> emulator_switches(const Config& config);

// Of host 0 (a) or 1 (b) on a link. Links count the ports of the first card, then the second's.
std::string ip_address(int host, int link);
std::string mac_address(int host, int card, int port);

}  // namespace t3lab
