// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A Chelsio T310 or T320. It has no I/O and no clock: the caller passes in accesses, frames and
// the time, and a Platform takes what comes out. One thread owns a card.
#pragma once

#include "adapter/pci_config.h"
#include "base/environment.h"
#include "net/bad_wire.h"

namespace t3emu {

class Chip;

enum class Space : uint8_t { registers, doorbells, msix_table, configuration };

struct InjectionInfo {
  std::string_view name;
  std::string_view argument;
  std::string_view help;
};

std::span<const InjectionInfo> injection_table();

class Card : Pinned {
 public:
  Card(Platform& platform, const Switches& switches, const MacAddress& mac);
  ~Card();

  [[nodiscard]] uint64_t size_of(Space space) const;
  // Both return false for a range outside the space.
  bool read(Space space, uint64_t offset, MutableBytes target);
  bool write(Space space, uint64_t offset, Bytes source);
  void set_interrupt_mode(InterruptMode mode);
  // As at power-on. DMA mappings stay.
  void reset();

  void receive(unsigned port, Bytes frame) { incoming_.carry(port, frame, {}); }
  void wire_drained();

  // Accesses and frames only queue work. It is done here, a bounded amount at a time.
  void set_time(Nanoseconds now) { env_.timers.set_time(now); }
  void run();
  [[nodiscard]] std::optional<Nanoseconds> next_deadline() const {
    return env_.timers.next_deadline();
  }

  // Both throw std::invalid_argument, with a message for the user.
  void set(std::string_view assignment) { env_.switches.set(assignment, true); }
  void inject(std::string_view name, std::string_view argument = {});
  void restore_switches() { env_.switches.restore(first_switches_); }

  HostMemory& memory() { return env_.memory; }
  Counters& counters() { return env_.counters; }
  [[nodiscard]] const Switches& switches() const { return env_.switches; }
  [[nodiscard]] const Violations& violations() const { return env_.violations; }

 private:
  enum class Health : uint8_t { well, hung, vanished };

  bool word_access(Space space, uint64_t offset, size_t size);
  void reset_chip();
  void set_health(Health health);

  Environment env_;
  Switches first_switches_;
  MacAddress mac_;
  PciConfig config_;
  BadWire outgoing_;
  BadWire incoming_;
  std::array<bool, 2> link_up_{true, true};
  InterruptMode interrupt_mode_ = InterruptMode::intx;
  Health health_ = Health::well;
  std::unique_ptr<Chip> chip_;
};

}  // namespace t3emu
