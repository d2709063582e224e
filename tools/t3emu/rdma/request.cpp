// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/request.h"

#include <bit>

namespace t3emu {
namespace {

constexpr size_t segment_size_in_slot = 16;
constexpr size_t longest_inline = 64;
constexpr size_t most_fast_register_pages = 10;
constexpr std::string_view wrong_length = "the length in the header does not fit the request";
constexpr std::string_view wrong_operation = "the operation or a reserved field is wrong";
constexpr std::string_view too_many_segments = "more than 4 segments";

}  // namespace

std::string_view RingRequest::defect(bool privileged) const {
  if (!WrHeader(slot_).plain_rdma() || WrHeader(slot_).tid() != 0 ||
      be64(slot_, descriptor_size - flit_size) > 1)
    return "it is not one whole slot, or has reserved header bits set";
  if (has(wr_notify)) return "the NOTIFY flag in a ring";
  switch (opcode()) {
    case WrOpcode::send:
      return send_defect();
    case WrOpcode::write:
      return be32(slot_, 16) != 0 ? wrong_operation : payload_defect();
    case WrOpcode::read:
      return read_defect(privileged);
    case WrOpcode::receive:
      return receive_defect(privileged);
    case WrOpcode::fast_register:
      return fast_register_defect(privileged);
    case WrOpcode::local_invalidate:
      if (be32(slot_, 20) != 0) return wrong_operation;
      return flits() != 3 ? wrong_length : "";
    case WrOpcode::bind:
      if (bits(be32(slot_, 16), 31, 2) != 0x40 || registration().page_code > largest_page_code)
        return "a bind's addressing, permissions or page size";
      return flits() != 6 ? wrong_length : "";
    default:
      return "the opcode does not belong in a QP's ring";
  }
}

std::string_view RingRequest::send_defect() const {
  if (!is_send(static_cast<Operation>(slot_[16])) || bits(be32(slot_, 16), 23, 0) != 0 ||
      (!invalidates(operation()) && remote().stag != 0))
    return wrong_operation;
  return is_solicited(operation()) != has(wr_solicited)
             ? "the SOLICITED flag and the operation disagree"
             : payload_defect();
}

std::string_view RingRequest::payload_defect() const {
  const size_t length = remote().length;
  if (segment_count() > most_segments) return too_many_segments;
  if (segment_count() == 0 && length > longest_inline) return "more than 64 bytes of inline data";
  uint64_t total = 0;
  for (size_t i = 0; i < segment_count(); ++i) total += segment(i).length;
  if (segment_count() > 0 && total != length)
    return "the payload length is not the sum of the segments";
  const size_t used =
      segments_at() + (segment_count() == 0 ? length : segment_count() * segment_size_in_slot);
  return flits() != (used + flit_size - 1) / flit_size ? wrong_length : "";
}

std::string_view RingRequest::read_defect(bool privileged) const {
  if (has(wr_completion | wr_read_fence | wr_local_fence)) return "COMPLETION or a fence on a read";
  if (slot_[16] != static_cast<uint8_t>(Operation::read_request) ||
      slot_[17] > (privileged ? 1 : 0) || be16(slot_, 18) != 0)
    return wrong_operation;
  return flits() != 6 ? wrong_length : "";
}

std::string_view RingRequest::receive_defect(bool privileged) const {
  constexpr uint32_t longest_stag0_segment = 1U << (base_page_shift + largest_page_code);
  if (flits() != 13 || WrHeader(slot_).rdma_flags() != wr_completion)
    return "a receive must have 13 flits and the COMPLETION flag alone";
  if (segment_count() > most_segments) return too_many_segments;
  for (size_t i = segment_count(); i < most_segments; ++i) {
    if (segment(i) != Segment{} || (privileged && receive_pbl_index(i) != 0))
      return "an unused segment of a receive is not zero";
  }
  for (size_t i = 0; privileged && i < segment_count(); ++i) {
    const bool direct = segment(i).stag == 0;
    if (direct != (segment(0).stag == 0)) return "a receive mixes STag 0 with other STags";
    if (receive_page_code(i) > largest_page_code) return "a page size above 128 MiB";
    if (direct
            ? receive_page_code(i) != largest_page_code || segment(i).length > longest_stag0_segment
            : segment(i).offset >> (base_page_shift + receive_page_code(i)) != 0)
      return "a receive segment is in neither the translated nor the STag 0 form";
  }
  return "";
}

std::string_view RingRequest::fast_register_defect(bool privileged) const {
  if (!privileged) return "fast-register on a QP without the capability";
  if (slot_[32] > most_fast_register_pages) return "more than 10 pages";
  if (!bit(be32(slot_, 32), 8) || registration().page_code > largest_page_code)
    return "a zero-based region, or a page size above 128 MiB";
  return flits() != size_t{5} + slot_[32] ? wrong_length : "";
}

Operation RingRequest::operation() const {
  switch (opcode()) {
    case WrOpcode::write:
      return Operation::write;
    case WrOpcode::read:
      return Operation::read_request;
    case WrOpcode::bind:
      return Operation::bind;
    case WrOpcode::fast_register:
      return Operation::fast_register;
    case WrOpcode::local_invalidate:
      return Operation::local_invalidate;
    default:
      return is_send(static_cast<Operation>(slot_[16])) ? static_cast<Operation>(slot_[16])
                                                        : Operation::send;
  }
}

bool RingRequest::names(uint32_t stag_index) const {
  if (opcode() == WrOpcode::fast_register || opcode() == WrOpcode::local_invalidate ||
      opcode() == WrOpcode::bind)
    return stag() >> 8 == stag_index;
  for (size_t i = 0; opcode() != WrOpcode::receive && i < std::min(segment_count(), most_segments);
       ++i) {
    if (segment(i).stag >> 8 == stag_index) return true;
  }
  return false;
}

Segment RingRequest::remote() const {
  if (opcode() == WrOpcode::send)
    return {.stag = be32(slot_, 20), .length = be32(slot_, 24), .offset = 0};
  return {.stag = be32(slot_, 20),
          .length = be32(slot_, opcode() == WrOpcode::read ? 36 : 32),
          .offset = be64(slot_, 24)};
}

size_t RingRequest::segments_at() const {
  if (opcode() == WrOpcode::receive) return 24;
  return opcode() == WrOpcode::write ? 40 : 32;
}

size_t RingRequest::segment_count() const {
  return opcode() == WrOpcode::read ? 1 : be32(slot_, segments_at() - 4);
}

Segment RingRequest::segment(size_t index) const {
  const size_t at = segments_at() + (index * segment_size_in_slot);
  return {.stag = be32(slot_, at), .length = be32(slot_, at + 4), .offset = be64(slot_, at + 8)};
}

Registration RingRequest::registration() const {
  if (opcode() == WrOpcode::bind)
    return {.stag = be32(slot_, 24),
            .length = be32(slot_, 28),
            .start = be64(slot_, 32),
            .page_code = slot_[47],
            .permissions = slot_[19]};
  return {.stag = stag(),
          .length = be32(slot_, 20),
          .start = be64(slot_, 24),
          .page_code = bits(slot_[33], 4, 0),
          .permissions = slot_[35]};
}

RdmaInit::RdmaInit(Bytes request)
    : qpid(be32(request, 16)),
      pdid(be32(request, 20)),
      send_cq(be32(request, 24)),
      receive_cq(be32(request, 28)),
      rqt_offset(be32(request, 32)),
      rqt_entries(be32(request, 36)),
      mpa(request[40]),
      capabilities(request[41]),
      segment_size(be16(request, 42)),
      flags(be16(request, 44)),
      posted_receives(be16(request, 46)),
      ord(be32(request, 48)),
      ird(be32(request, 52)),
      ring_address(be64(request, 56)),
      ring_slots(be32(request, 64)),
      first_sequence(be32(request, 68)) {}

std::string_view RdmaInit::defect() const {
  constexpr uint32_t first_qpid = 16;
  constexpr uint32_t last_qpid = 65526;
  constexpr uint32_t deepest_reads = 8;
  if (qpid < first_qpid || qpid > last_qpid) return "the QPID is reserved or too large";
  if ((pdid | send_cq | receive_cq) > UINT16_MAX || send_cq == 0 || receive_cq == 0)
    return "a PDID or CQID is reserved or too large";
  if (!std::has_single_bit(rqt_entries) || rqt_entries < 16 || rqt_entries > 1024)
    return "the RQT size is not a power of two from 16 to 1024";
  if (posted_receives >= rqt_entries) return "more receives are announced than the RQT holds";
  if (bits(mpa, 7, 3) != 1) return "the IETF bit is clear, or unknown MPA bits are set";
  if (bits(capabilities, 7, 3) != 0 && bits(capabilities, 7, 3) != 3)
    return "the fast-register and STag 0 capabilities differ, or unknown ones are set";
  if ((flags & ~0x35U) != 0)
    return "the privileged bit, an RTR type other than read, or an unknown flag";
  if (ord > deepest_reads || ird > deepest_reads) return "ORD or IRD is above 8";
  if (ready_to_receive() && (initiator() ? ord : ird) == 0)
    return "the ready-to-receive read needs a read depth of at least 1";
  if (ring_address % (4 * kibibyte) != 0 || !std::has_single_bit(ring_slots) ||
      ring_slots > UINT16_MAX)
    return "the ring is not aligned to 4 KiB, or its size is not a power of two below 65536";
  return "";
}

}  // namespace t3emu
