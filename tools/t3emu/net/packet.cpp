// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/packet.h"

#include <cstring>

namespace t3emu {
namespace {

constexpr uint16_t ethernet_type_ipv4 = 0x0800;

enum TcpOption : uint8_t {
  option_end = 0,
  option_nop = 1,
  option_mss = 2,
  option_window_shift = 3,
  option_sack_permitted = 4,
  option_sack = 5,
  option_timestamp = 8,
};

void parse_option(uint8_t kind, Bytes value, TcpSegment& segment) {
  if (kind == option_mss && value.size() == 2) {
    segment.mss = be16(value, 0);
  } else if (kind == option_window_shift && value.size() == 1) {
    segment.window_shift = std::min<uint8_t>(value[0], 14);
  } else if (kind == option_sack_permitted) {
    segment.sack_permitted = true;
  } else if (kind == option_timestamp && value.size() == 8) {
    segment.has_timestamp = true;
    segment.timestamp = be32(value, 0);
    segment.timestamp_echo = be32(value, 4);
  } else if (kind == option_sack) {
    for (size_t at = 0; at + 8 <= value.size() && segment.sack_count < segment.sacks.size();
         at += 8)
      segment.sacks.at(segment.sack_count++) = {.begin = be32(value, at),
                                                .end = be32(value, at + 4)};
  }
}

void parse_options(Bytes options, TcpSegment& segment) {
  while (!options.empty() && options[0] != option_end) {
    size_t length = 1;
    if (options[0] != option_nop) {
      if (options.size() < 2 || options[1] < 2 || options[1] > options.size()) return;
      length = options[1];
      parse_option(options[0], options.subspan(2, length - 2), segment);
    }
    options = options.subspan(length);
  }
}

// Returns the length of the options, each padded in front to whole words.
size_t emit_options(MutableBytes options, const TcpSegment& segment) {
  size_t at = 0;
  const auto begin = [&](TcpOption kind, size_t value_size) {
    while ((at + 2 + value_size) % 4 != 0) options[at++] = option_nop;
    options[at] = kind;
    options[at + 1] = static_cast<uint8_t>(2 + value_size);
    at += 2 + value_size;
    return options.subspan(at - value_size, value_size);
  };
  if (segment.mss != 0) put_be16(begin(option_mss, 2), 0, segment.mss);
  if (segment.window_shift) begin(option_window_shift, 1)[0] = *segment.window_shift;
  if (segment.sack_permitted) begin(option_sack_permitted, 0);
  if (segment.has_timestamp)
    put_be64(begin(option_timestamp, 8), 0,
             uint64_t{segment.timestamp} << 32 | segment.timestamp_echo);
  if (segment.sack_count > 0) {
    const MutableBytes blocks = begin(option_sack, 8 * segment.sack_count);
    for (size_t i = 0; i < segment.sack_count; ++i)
      put_be64(blocks, 8 * i, uint64_t{segment.sacks.at(i).begin} << 32 | segment.sacks.at(i).end);
  }
  return at;
}

}  // namespace

MacAddress mac_at(Bytes bytes, size_t at) {
  MacAddress address{};
  put_bytes(address, 0, bytes.subspan(at, address.size()));
  return address;
}

std::optional<uint16_t> vlan_tag_of(Bytes frame) {
  if (frame.size() < ethernet_header_size + vlan_tag_size ||
      be16(frame, ethernet_type_offset) != ethernet_type_vlan)
    return std::nullopt;
  return be16(frame, ethernet_header_size);
}

Checksum& Checksum::add(Bytes bytes) {
  // Each lane adds whole 64-bit words, and their upper halves apart; the lower halves' sum is the
  // difference.
  using Lanes = uint64_t __attribute__((vector_size(16)));
  std::array<Lanes, 4> block{};
  Lanes whole{};
  Lanes upper{};
  const auto add_block = [&] {
    whole += (block[0] + block[1]) + (block[2] + block[3]);
    upper += ((block[0] >> 32) + (block[1] >> 32)) + ((block[2] >> 32) + (block[3] >> 32));
  };
  for (; bytes.size() >= sizeof(block); bytes = bytes.subspan(sizeof(block))) {
    for (size_t i = 0; i < block.size(); ++i)
      std::memcpy(&block.at(i), &bytes[i * sizeof(Lanes)], sizeof(Lanes));
    add_block();
  }
  const Lanes halves = whole - (upper << 32) + upper;
  sum_ += halves[0] + halves[1];

  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) {
    uint32_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof(word));
    sum_ += word;
  }
  if (!bytes.empty()) {
    uint32_t word = 0;
    std::memcpy(&word, bytes.data(), bytes.size());
    sum_ += word;
  }
  return *this;
}

Checksum& Checksum::add_pseudo_header(Bytes ip_header, size_t length) {
  std::array<uint8_t, 4> rest{0, ip_header[9]};
  put_be16(rest, 2, length);
  return add(ip_header.subspan(12, 8)).add(rest);
}

uint16_t Checksum::value() const {
  uint64_t sum = sum_;
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  const auto folded = static_cast<uint16_t>(~sum);
  std::array<uint8_t, 2> in_memory{};
  std::memcpy(in_memory.data(), &folded, sizeof(folded));
  return be16(in_memory, 0);
}

std::optional<IpLayout> locate_ip(Bytes frame) {
  const size_t header = ethernet_header_size + (vlan_tag_of(frame) ? vlan_tag_size : 0);
  if (frame.size() < header + ip_header_size || be16(frame, header - 2) != ethernet_type_ipv4 ||
      frame[header] >> 4 != 4)
    return std::nullopt;
  const size_t payload = header + (size_t{4} * bits(frame[header], 3, 0));
  if (payload < header + ip_header_size || payload > frame.size()) return std::nullopt;
  return IpLayout{.header = header,
                  .payload = payload,
                  .end = header + be16(frame, header + 2),
                  .protocol = frame[header + 9],
                  .fragment = bits(be16(frame, header + 6), 13, 0) != 0};
}

std::optional<TcpFrame> parse_tcp_frame(Bytes frame) {
  const auto layout = locate_ip(frame);
  if (!layout || layout->protocol != protocol_tcp || layout->fragment ||
      layout->end > frame.size() || layout->end < layout->payload + tcp_header_size)
    return std::nullopt;
  const Bytes ip = frame.subspan(layout->header, layout->payload - layout->header);
  const Bytes tcp = frame.subspan(layout->payload, layout->end - layout->payload);
  const size_t header_size = size_t{4} * bits(tcp[12], 7, 4);
  if (Checksum().add(ip).value() != 0 || header_size < tcp_header_size || header_size > tcp.size())
    return std::nullopt;

  TcpFrame result;
  result.envelope = {.destination_mac = mac_at(frame, 0),
                     .source_mac = mac_at(frame, 6),
                     .vlan_tag = vlan_tag_of(frame),
                     .tos = ip[1],
                     .ip_id = be16(ip, 4),
                     .source = {.address = be32(ip, 12), .port = be16(tcp, 0)},
                     .destination = {.address = be32(ip, 16), .port = be16(tcp, 2)}};
  result.segment.sequence = be32(tcp, 4);
  result.segment.acknowledged = be32(tcp, 8);
  result.segment.flags = tcp[13];
  result.segment.window = be16(tcp, 14);
  result.segment.payload = tcp.subspan(header_size);
  parse_options(tcp.subspan(tcp_header_size, header_size - tcp_header_size), result.segment);
  result.checksum_good = Checksum().add_pseudo_header(ip, tcp.size()).add(tcp).value() == 0;
  return result;
}

Bytes emit_tcp_headers(HeaderSpace& space, const Envelope& envelope, const TcpSegment& segment) {
  constexpr uint16_t dont_fragment = 0x4000;
  constexpr uint8_t time_to_live = 64;

  put_bytes(space, 0, envelope.destination_mac);
  put_bytes(space, 6, envelope.source_mac);
  size_t link_size = ethernet_header_size;
  if (envelope.vlan_tag) {
    put_be16(space, ethernet_type_offset, ethernet_type_vlan);
    put_be16(space, ethernet_header_size, *envelope.vlan_tag);
    link_size += vlan_tag_size;
  }
  put_be16(space, link_size - 2, ethernet_type_ipv4);

  const MutableBytes ip = MutableBytes(space).subspan(link_size, ip_header_size);
  const MutableBytes tcp = MutableBytes(space).subspan(link_size + ip_header_size);
  const size_t header_size = tcp_header_size + emit_options(tcp.subspan(tcp_header_size), segment);
  const size_t tcp_size = header_size + segment.payload.size();

  ip[0] = 0x45;
  ip[1] = envelope.tos;
  put_be16(ip, 2, ip_header_size + tcp_size);
  put_be16(ip, 4, envelope.ip_id);
  put_be16(ip, 6, dont_fragment);
  ip[8] = time_to_live;
  ip[9] = protocol_tcp;
  put_be16(ip, 10, 0);
  put_be32(ip, 12, envelope.source.address);
  put_be32(ip, 16, envelope.destination.address);
  put_be16(ip, 10, Checksum().add(ip).value());

  put_be16(tcp, 0, envelope.source.port);
  put_be16(tcp, 2, envelope.destination.port);
  put_be32(tcp, 4, segment.sequence);
  put_be32(tcp, 8, segment.acknowledged);
  tcp[12] = static_cast<uint8_t>(header_size / 4 << 4);
  tcp[13] = segment.flags;
  put_be16(tcp, 14, segment.window);
  put_be32(tcp, 16, 0);
  put_be16(tcp, 16,
           Checksum()
               .add_pseudo_header(ip, tcp_size)
               .add(tcp.first(header_size))
               .add(segment.payload)
               .value());
  return Bytes(space).first(link_size + ip_header_size + header_size);
}

}  // namespace t3emu
