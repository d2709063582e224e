// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/config.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <sstream>

#include "lab/error.h"

namespace t3lab {
namespace {

constexpr int kMaxMemoryMib = 64 * 1024;

void require_range(const std::string& option, int value, int lowest, int highest) {
  if (value >= lowest && value <= highest) return;
  throw BadConfig(option + " " + std::to_string(value) + " is out of range: choose " +
                  std::to_string(lowest) + " to " + std::to_string(highest));
}

}  // namespace

std::string default_kernel() {
  const char* name = std::getenv("T3_KERNEL");
  return name != nullptr && *name != '\0' ? name : "6.12";
}

void validate(const Config& config) {
  require_range("--ports", config.ports, 1, 2);
  require_range("--cards", config.cards, 1, 2);
  require_range("--mtu", config.mtu, 576, 9000);
  require_range("--cpus", config.cpus, 1, 16);
  if (config.memory_mib < 256 || config.memory_mib > kMaxMemoryMib) {
    throw BadConfig("--memory is out of range: choose 256M to 64G");
  }
  for (const std::string& setting : config.emu) {
    const size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw BadConfig("--emu " + setting + " is not a switch: write KEY=VALUE, such as loss=1%");
    }
  }
  if (!config.emu.empty() && config.a == Device::siw && config.b == Device::siw) {
    throw BadConfig("--emu has no card to act on: give one host a t3");
  }
}

int parse_memory_size(const std::string& text) {
  int number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  const std::string unit(rest, end);
  if (error == std::errc() && number > 0 && number <= kMaxMemoryMib) {
    if (unit.empty() || unit == "M" || unit == "m" || unit == "MiB") return number;
    if (unit == "G" || unit == "g" || unit == "GiB") return number * 1024;
  }
  throw BadConfig("--memory " + text + " is not a usable size: write it like 512M or 6G");
}

std::vector<std::string> emulator_switches(const Config& config) {
  std::vector<std::string> switches;
  const auto add = [&](const std::string& setting) {
    const std::string key = setting.substr(0, setting.find('=') + 1);
    const auto old = std::ranges::find_if(
        switches, [&](const std::string& earlier) { return earlier.starts_with(key); });
    if (old == switches.end()) {
      switches.push_back(setting);
    } else if (key == "expect=" || key == "allow=") {
      *old += "," + setting.substr(key.size());
    } else {
      *old = setting;
    }
  };

  // Other drivers may not keep to this rule, which no card is known to enforce.
  if (!config.bare) add("strict_binding=on");
  if (config.ports == 2) add("board=t320");
  // siw sends its MPA reply before it starts to listen for FPDUs, and misses one that comes at
  // once.
  if (config.a != config.b) add("delay=1ms");
  const char* extra = std::getenv("T3_EMU");
  std::istringstream words(extra != nullptr ? extra : "");
  for (std::string word; words >> word;) add(word);
  std::ranges::for_each(config.emu, add);
  return switches;
}

std::string ip_address(int host, int link) {
  // Reserved for documentation and benchmarks.
  constexpr std::array kNetworks{"192.0.2.", "198.51.100.", "203.0.113.", "198.18.0."};
  return kNetworks.at(link) + std::to_string(host + 1);
}

std::string mac_address(int host, int card, int port) {
  return "02:00:00:0" + std::to_string(host + 1) + ":0" + std::to_string(card) + ":0" +
         std::to_string(port);
}

}  // namespace t3lab
