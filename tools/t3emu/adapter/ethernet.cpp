// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/ethernet.h"

namespace t3emu {
namespace {

constexpr uint8_t cpl_tx_pkt = 0x0e;
constexpr uint8_t cpl_tx_pkt_lso = 0x16;
constexpr size_t plain_head_size = 16;
constexpr size_t lso_head_size = 24;
constexpr size_t longest_frame = 16383;
constexpr unsigned insert_tag_bit = 22;
constexpr unsigned no_transport_checksum_bit = 21;
constexpr unsigned no_ip_checksum_bit = 20;

void fill_ip_checksum(MutableBytes frame, const IpLayout& ip) {
  const MutableBytes header = frame.subspan(ip.header, ip.payload - ip.header);
  put_be16(header, 10, 0);
  put_be16(header, 10, Checksum().add(header).value());
}

// The transport packet is `head`, which holds its header, followed by `tail`.
bool fill_transport_checksum(Bytes ip_header, MutableBytes head, Bytes tail) {
  const uint8_t protocol = ip_header[9];
  const size_t field = protocol == protocol_tcp ? 16 : 6;
  if ((protocol != protocol_tcp && protocol != protocol_udp) || head.size() < field + 2)
    return false;
  put_be16(head, field, 0);
  const uint16_t sum = Checksum()
                           .add_pseudo_header(ip_header, head.size() + tail.size())
                           .add(head)
                           .add(tail)
                           .value();
  put_be16(head, field, sum == 0 && protocol == protocol_udp ? 0xffff : sum);
  return true;
}

}  // namespace

void Ethernet::transmit(const WorkRequest& request) {
  bool sound =
      request.header().opcode() == WrOpcode::ethernet && request.bytes.size() >= plain_head_size;
  if (sound) {
    const uint32_t control = be32(request.bytes, 8);
    const bool segmented = bits(control, 31, 24) == cpl_tx_pkt_lso;
    sound =
        (segmented || bits(control, 31, 24) == cpl_tx_pkt) &&
        bits(control, 19, 16) < env_.switches.ports() &&
        request.read_payload(env_, segmented ? lso_head_size : plain_head_size,
                             bits(be32(request.bytes, 12), 30, 0), frame_) &&
        frame_.size() >= ethernet_header_size &&
        (segmented ? transmit_segments(control, be32(request.bytes, 20)) : transmit_plain(control));
  }
  if (!sound)
    env_.violate(Violation::malformed_wr, "Ethernet request with header {:016x}",
                 request.header().value());
}

bool Ethernet::transmit_plain(uint32_t control) {
  if (frame_.size() > longest_frame) return false;
  const MutableBytes frame = frame_;
  if (const auto ip = locate_ip(frame); ip && ip->end >= ip->payload && ip->end <= frame.size()) {
    if (!bit(control, no_ip_checksum_bit)) fill_ip_checksum(frame, *ip);
    if (!bit(control, no_transport_checksum_bit))
      fill_transport_checksum(frame.subspan(ip->header),
                              frame.subspan(ip->payload, ip->end - ip->payload), {});
  }
  send(control, frame.first(ethernet_header_size), frame.subspan(ethernet_header_size));
  return true;
}

bool Ethernet::transmit_segments(uint32_t control, uint32_t geometry) {
  const size_t mss = bits(geometry, 13, 0);
  const size_t tcp_size = size_t{4} * bits(geometry, 19, 16);
  const auto ip = locate_ip(frame_);
  if (!ip || ip->protocol != protocol_tcp ||
      ip->payload - ip->header != size_t{4} * bits(geometry, 23, 20) || mss == 0 ||
      tcp_size < tcp_header_size || ip->payload + tcp_size > frame_.size())
    return false;

  const MutableBytes head = MutableBytes(frame_).first(ip->payload + tcp_size);
  const MutableBytes tcp = head.subspan(ip->payload);
  const uint8_t flags = tcp[13];
  for (Bytes rest = Bytes(frame_).subspan(head.size()); !rest.empty();) {
    const Bytes payload = rest.first(std::min(mss, rest.size()));
    rest = rest.subspan(payload.size());
    put_be16(head, ip->header + 2, head.size() - ip->header + payload.size());
    tcp[13] = rest.empty() ? flags : static_cast<uint8_t>(flags & ~(tcp_fin | tcp_psh));
    fill_ip_checksum(head, *ip);
    fill_transport_checksum(head.subspan(ip->header), tcp, payload);
    send(control, head, payload);
    put_be16(head, ip->header + 4, be16(head, ip->header + 4) + 1U);
    put_be32(tcp, 4, be32(tcp, 4) + payload.size());
  }
  return true;
}

void Ethernet::send(uint32_t control, Bytes head, Bytes tail) {
  if (bit(control, insert_tag_bit)) {
    scratch_.resize(head.size() + vlan_tag_size);
    put_bytes(scratch_, 0, head.first(ethernet_type_offset));
    put_be16(scratch_, ethernet_type_offset, ethernet_type_vlan);
    put_be16(scratch_, ethernet_header_size, control);
    put_bytes(scratch_, ethernet_type_offset + vlan_tag_size, head.subspan(ethernet_type_offset));
    head = scratch_;
  }
  macs_.send(bits(control, 19, 16), head, tail);
}

void Ethernet::deliver(unsigned port, Bytes frame, bool checksum_good) {
  constexpr uint8_t cpl_rx_pkt = 0x2b;
  constexpr size_t prefix_size = 10;
  const auto tag =
      bit(registers_[reg::tp_out_config], 12 + port) ? vlan_tag_of(frame) : std::nullopt;
  const Bytes rest = frame.subspan(ethernet_type_offset + (tag ? vlan_tag_size : 0));

  scratch_.resize(prefix_size + ethernet_type_offset + rest.size());
  put_be16(scratch_, 0, 0);
  scratch_[2] = cpl_rx_pkt;
  scratch_[3] = static_cast<uint8_t>(bit_if(tag.has_value(), 6) | bit_if(checksum_good, 4) | port);
  put_be16(scratch_, 4, checksum_good ? 0xffff : 0);
  put_be16(scratch_, 6, tag.value_or(0));
  put_be16(scratch_, 8, scratch_.size() - prefix_size);
  put_bytes(scratch_, prefix_size, frame.first(ethernet_type_offset));
  put_bytes(scratch_, prefix_size + ethernet_type_offset, rest);
  if (!responses_.at(receive_queue_.at(port)).post_frame(scratch_)) {
    ++congestion_drops_.at(port);
    ++env_.counters.frames_dropped;
  }
}

// There is no hash: all of a port's frames go where its first entry says.
void Ethernet::write_rss_map(uint32_t value) {
  constexpr uint32_t entries_per_port = 32;
  const uint32_t entry = bits(value, 31, 16);
  if (entry % entries_per_port == 0 && entry / entries_per_port < most_ports)
    receive_queue_.at(entry / entries_per_port) = bits(value, 2, 0);
}

}  // namespace t3emu
