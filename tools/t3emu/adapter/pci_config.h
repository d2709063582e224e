// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "base/switches.h"
#include "net/packet.h"

namespace t3emu {

// PCI configuration space, and the VPD behind it.
class PciConfig {
 public:
  static constexpr size_t size = 4096;
  static constexpr unsigned vectors = 32;

  PciConfig(const Switches& switches, const MacAddress& mac);

  // The range must lie within `size`.
  void read(size_t offset, MutableBytes target) const;
  void write(size_t offset, Bytes source);
  [[nodiscard]] bool bus_master() const;

 private:
  void define(size_t offset, uint32_t value, uint32_t writable);
  void define_bar(unsigned bar, uint64_t bytes);
  void define_capabilities(InterruptMode interrupts);
  void access_vpd();

  std::array<uint8_t, size> bytes_{};
  std::array<uint8_t, size> writable_{};
  std::vector<uint8_t> vpd_;
};

}  // namespace t3emu
