// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/macs.h"

namespace t3emu {
namespace {

// The high word always reads 0; any excess is kept for the next read.
uint32_t take_count(uint64_t& count) {
  const auto taken = static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX));
  count -= taken;
  return taken;
}

unsigned hash_of(const MacAddress& address) {
  unsigned hash = 0;
  for (uint64_t rest = uint64_t{le16(address, 4)} << 32 | le32(address, 0); rest != 0; rest >>= 6)
    hash ^= bits(rest, 5, 0);
  return hash;
}

unsigned port_of(uint32_t offset) { return (offset - reg::xgm_tx_ctrl) / reg::xgm_stride; }

}  // namespace

std::optional<uint32_t> Macs::read(uint32_t offset) {
  const unsigned port = port_of(offset);
  Statistics& statistics = ports_.at(port).statistics;
  switch (offset - (port * reg::xgm_stride)) {
    case reg::xgm_serdes_stat0:
      return link_up_.at(port) ? 0 : 1;
    case reg::xgm_stat_tx_byte_low:
      return take_count(statistics.tx_bytes);
    case reg::xgm_stat_tx_frame_low:
      return take_count(statistics.tx_frames);
    case reg::xgm_stat_rx_bytes_low:
      return take_count(statistics.rx_bytes);
    case reg::xgm_stat_rx_frames_low:
      return take_count(statistics.rx_frames);
    case reg::xgm_rx_max_pkt_size_err_cnt:
      return take_count(statistics.rx_too_long);
    default:
      return std::nullopt;
  }
}

void Macs::written(uint32_t offset, uint32_t value) {
  Port& port = ports_.at(port_of(offset));
  offset -= port_of(offset) * reg::xgm_stride;
  const uint32_t filter_word = (offset - reg::xgm_rx_exact_match_low) / 4;
  if (filter_word < 2 * exact_filters)
    port.filter_enabled.at(filter_word / 2) = filter_word % 2 == 1;
  else if (offset == reg::xgm_stat_ctrl && bit(value, 2))
    port.statistics = {};
}

void Macs::send(unsigned port, Bytes head, Bytes tail) {
  constexpr unsigned discard_bit = 21;
  if (port >= env_.switches.ports() || !link_up_.at(port) ||
      !bit(setting(port, reg::xgm_tx_ctrl), 0) ||
      bit(setting(port, reg::xgm_txfifo_cfg), discard_bit))
    return;
  const size_t size = head.size() + tail.size();
  Statistics& statistics = ports_.at(port).statistics;
  statistics.tx_bytes += std::max(size, shortest_frame);
  ++statistics.tx_frames;
  ++env_.counters.frames_sent;
  if (size >= shortest_frame) {
    wire_.carry(port, head, tail);
    return;
  }
  std::array<uint8_t, shortest_frame> padded{};
  put_bytes(padded, 0, head);
  put_bytes(padded, head.size(), tail);
  wire_.carry(port, padded, {});
}

bool Macs::accept(unsigned port, Bytes frame) {
  if (port >= env_.switches.ports() || frame.size() < ethernet_header_size || !link_up_.at(port) ||
      !bit(setting(port, reg::xgm_rx_ctrl), 0) || !wants(port, mac_at(frame, 0)))
    return false;
  Statistics& statistics = ports_.at(port).statistics;
  if (frame.size() > bits(setting(port, reg::xgm_rx_max_pkt_size), 13, 0) +
                         (vlan_tag_of(frame) ? vlan_tag_size : 0)) {
    ++statistics.rx_too_long;
    return false;
  }
  statistics.rx_bytes += frame.size();
  ++statistics.rx_frames;
  ++env_.counters.frames_received;
  return true;
}

bool Macs::wants(unsigned port, const MacAddress& destination) const {
  constexpr MacAddress broadcast{0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
  const uint32_t config = setting(port, reg::xgm_rx_cfg);
  const bool promiscuous = bit(config, 0);
  if (promiscuous) return true;
  if (destination == broadcast) return !bit(config, 1);
  for (unsigned filter = 0; filter < exact_filters; ++filter) {
    const uint32_t low = reg::xgm_rx_exact_match_low + (8 * filter);
    if (ports_.at(port).filter_enabled.at(filter) && setting(port, low) == le32(destination, 0) &&
        bits(setting(port, low + 4), 15, 0) == le16(destination, 4))
      return true;
  }
  const uint64_t groups =
      uint64_t{setting(port, reg::xgm_rx_hash_low + 4)} << 32 | setting(port, reg::xgm_rx_hash_low);
  return bit(config, 2) && bit(destination[0], 0) && bit(groups, hash_of(destination));
}

}  // namespace t3emu
