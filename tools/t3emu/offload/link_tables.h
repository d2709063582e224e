// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "net/packet.h"

namespace t3emu {

// What the host tells the card about next hops (L2T), its own addresses (SMT) and MTUs.
class LinkTables {
 public:
  static constexpr size_t l2_entries = 2048;

  // Messages start at their CPL opcode.
  void write_l2(Bytes message) {
    constexpr uint32_t untagged = 0xfff;
    const uint32_t params = be32(message, 4);
    const uint32_t vlan = bits(params, 22, 11);
    Hop& hop = hops_.at(bits(params, 10, 0));
    hop = {.address = mac_at(message, 10), .vlan_tag = {}, .port = bits(params, 26, 23)};
    if (vlan != untagged) hop.vlan_tag = static_cast<uint16_t>(bits(params, 29, 27) << 13 | vlan);
  }

  void write_source(Bytes message) { sources_.at(bits(message[5], 7, 4)) = mac_at(message, 18); }

  void write_mtu(uint32_t value) {
    if (bits(value, 31, 24) < mtus_.size())
      mtus_.at(bits(value, 31, 24)) = static_cast<uint16_t>(bits(value, 13, 0));
  }

  // The port that an L2 entry leads through, unless it has no address yet.
  [[nodiscard]] std::optional<unsigned> port_of(unsigned l2_index) const {
    const Hop& hop = hops_.at(l2_index);
    return hop.address == MacAddress{} ? std::nullopt : std::optional(hop.port);
  }

  void address(unsigned l2_index, Envelope& envelope) const {
    const Hop& hop = hops_.at(l2_index);
    envelope.destination_mac = hop.address;
    envelope.source_mac = sources_.at(hop.port);
    envelope.vlan_tag = hop.vlan_tag;
  }

  [[nodiscard]] uint16_t mss(unsigned mtu_index) const {
    constexpr uint16_t smallest_mtu = 88;
    return static_cast<uint16_t>(std::max(mtus_.at(mtu_index), smallest_mtu) - ip_header_size -
                                 tcp_header_size);
  }

  // The largest entry up to `limit` that the peer's MSS allows.
  [[nodiscard]] unsigned mtu_index(unsigned limit, uint16_t peer_mss) const {
    while (limit > 0 && mss(limit) > peer_mss) --limit;
    return limit;
  }

 private:
  struct Hop {
    MacAddress address{};
    std::optional<uint16_t> vlan_tag;
    unsigned port = 0;
  };

  std::array<Hop, l2_entries> hops_{};
  std::array<MacAddress, 16> sources_{};
  std::array<uint16_t, 16> mtus_{};
};

}  // namespace t3emu
