// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Ethernet, IPv4 and TCP headers: checked parsing, and emitting.
#pragma once

#include "base/bytes.h"

#include <optional>

namespace t3emu {

using MacAddress = std::array<uint8_t, 6>;

constexpr size_t ethernet_header_size = 14;
constexpr size_t ethernet_type_offset = 12;
constexpr size_t vlan_tag_size = 4;
constexpr size_t shortest_frame = 60;
constexpr size_t ip_header_size = 20;
constexpr size_t tcp_header_size = 20;
constexpr size_t tcp_timestamp_size = 12;
constexpr uint16_t ethernet_type_vlan = 0x8100;
constexpr uint8_t protocol_tcp = 6;
constexpr uint8_t protocol_udp = 17;

MacAddress mac_at(Bytes bytes, size_t at);
std::optional<uint16_t> vlan_tag_of(Bytes frame);

// The one's complement sum. Every part but the last must have an even length.
class Checksum {
 public:
  Checksum& add(Bytes bytes);
  Checksum& add_pseudo_header(Bytes ip_header, size_t length);
  // What goes into the header; 0 over data that includes a correct checksum.
  [[nodiscard]] uint16_t value() const;

 private:
  uint64_t sum_ = 0;  // of words in the CPU's byte order
};

// Where the parts of an IPv4 packet lie in a frame.
struct IpLayout {
  size_t header = 0;
  size_t payload = 0;
  size_t end = 0;
  uint8_t protocol = 0;
  bool fragment = false;
};

// Checks version and header length. `end` is as the header claims, and may lie outside the frame.
std::optional<IpLayout> locate_ip(Bytes frame);

struct Endpoint {
  uint32_t address = 0;
  uint16_t port = 0;
  auto operator<=>(const Endpoint&) const = default;
};

constexpr uint8_t tcp_fin = 0x01;
constexpr uint8_t tcp_syn = 0x02;
constexpr uint8_t tcp_rst = 0x04;
constexpr uint8_t tcp_psh = 0x08;
constexpr uint8_t tcp_ack = 0x10;

struct SackBlock {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct TcpSegment {
  [[nodiscard]] bool has(uint8_t flag) const { return (flags & flag) != 0; }

  uint32_t sequence = 0;
  uint32_t acknowledged = 0;
  uint8_t flags = 0;
  uint16_t window = 0;
  uint16_t mss = 0;  // 0 if absent
  std::optional<uint8_t> window_shift;
  bool sack_permitted = false;
  bool has_timestamp = false;
  uint32_t timestamp = 0;
  uint32_t timestamp_echo = 0;
  std::array<SackBlock, 3> sacks{};
  size_t sack_count = 0;
  Bytes payload;
};

// Everything about a TCP frame that lies outside the segment.
struct Envelope {
  MacAddress destination_mac{};
  MacAddress source_mac{};
  std::optional<uint16_t> vlan_tag;
  uint8_t tos = 0;
  uint16_t ip_id = 0;
  Endpoint source;
  Endpoint destination;
};

struct TcpFrame {
  Envelope envelope;
  TcpSegment segment;
  bool checksum_good = false;
};

// Nothing unless the frame is an unfragmented IPv4 TCP packet with sound headers.
std::optional<TcpFrame> parse_tcp_frame(Bytes frame);

using HeaderSpace = std::array<uint8_t, 128>;
// Returns the headers that go in front of the segment's payload.
Bytes emit_tcp_headers(HeaderSpace& space, const Envelope& envelope, const TcpSegment& segment);

}  // namespace t3emu
