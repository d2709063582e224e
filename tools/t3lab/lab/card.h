// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lab/channel.h"
#include "lab/process.h"

namespace t3lab {

// One emulator process.
class Card {
 public:
  struct Setup {
    std::string name;  // for messages
    std::string program = "t3emu";
    std::string socket_prefix;
    std::string log;
    std::string mac;
    std::vector<std::string> wires;
    std::vector<std::string> switches;
    std::string pcap;
  };

  // Returns once the emulator listens.
  explicit Card(Setup setup);

  // Throws BadConfig with the emulator's own words.
  static void check_switches(const std::vector<std::string>& switches);

  // A control socket command and its JSON reply. An error reply is thrown.
  std::string command(const std::string& line);

  std::map<std::string, uint64_t> counters();
  uint64_t counter(const std::string& name);
  void set(const std::string& key_equals_value);
  void restore_switches() { command("restore"); }
  void inject(const std::string& fault) { command("inject " + fault); }

  [[nodiscard]] std::string vfio_socket() const { return setup_.socket_prefix + ".vfio"; }
  [[nodiscard]] std::string log() const;

  // The first violation that nobody expected, or how the emulator ended if that was badly.
  std::optional<std::string> fault();

  bool has_ended() { return process_->wait(Deadline(Seconds(0))).has_value(); }
  void stop();

 private:
  void note_tolerance(const std::string& setting);

  Setup setup_;
  std::set<std::string, std::less<>> tolerated_;
  std::unique_ptr<Process> process_;
  LineChannel output_;
  LineChannel control_;
  bool stopped_ = false;
};

}  // namespace t3lab
