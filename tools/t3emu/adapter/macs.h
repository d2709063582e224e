// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/registers.h"
#include "net/bad_wire.h"
#include "net/packet.h"

namespace t3emu {

constexpr unsigned most_ports = 2;

// The ports' MACs: enables, address filters, link state and statistics.
class Macs {
 public:
  using Links = std::array<bool, most_ports>;

  Macs(Environment& env, const Registers& registers, BadWire& wire, const Links& link_up)
      : env_(env), registers_(registers), wire_(wire), link_up_(link_up) {}

  // For an offset in a MAC's block. Nothing if the register is plain storage.
  std::optional<uint32_t> read(uint32_t offset);
  void written(uint32_t offset, uint32_t value);

  void send(unsigned port, Bytes head, Bytes tail = {});
  bool accept(unsigned port, Bytes frame);

 private:
  static constexpr unsigned exact_filters = 8;

  struct Statistics {
    uint64_t tx_bytes = 0;
    uint64_t tx_frames = 0;
    uint64_t rx_bytes = 0;
    uint64_t rx_frames = 0;
    uint64_t rx_too_long = 0;
  };

  struct Port {
    std::array<bool, exact_filters> filter_enabled{};
    Statistics statistics;
  };

  [[nodiscard]] uint32_t setting(unsigned port, uint32_t offset) const {
    return registers_[offset + (port * reg::xgm_stride)];
  }
  [[nodiscard]] bool wants(unsigned port, const MacAddress& destination) const;

  Environment& env_;
  const Registers& registers_;
  BadWire& wire_;
  const Links& link_up_;
  std::array<Port, most_ports> ports_;
};

}  // namespace t3emu
