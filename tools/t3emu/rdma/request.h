// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The RDMA work requests, decoded.
#pragma once

#include "adapter/descriptor.h"
#include "rdma/cqe.h"

namespace t3emu {

constexpr size_t most_segments = 4;
constexpr unsigned base_page_shift = 12;
constexpr unsigned largest_page_code = 15;

struct Segment {
  uint32_t stag = 0;
  uint32_t length = 0;
  uint64_t offset = 0;
  bool operator==(const Segment&) const = default;
};

// What a fast-register or bind request makes of a TPT entry.
struct Registration {
  uint32_t stag = 0;
  uint32_t length = 0;
  uint64_t start = 0;
  unsigned page_code = 0;
  unsigned permissions = 0;
};

// A request of a QP's ring. Each accessor is for the opcodes that have the field, and trusts
// defect().
class RingRequest {
 public:
  explicit RingRequest(const Descriptor& slot) : slot_(slot) {}

  // Empty if the request is sound. `privileged` is true for a kernel QP.
  [[nodiscard]] std::string_view defect(bool privileged) const;

  [[nodiscard]] WrOpcode opcode() const { return WrHeader(slot_).opcode(); }
  [[nodiscard]] bool has(uint8_t flag) const { return (WrHeader(slot_).rdma_flags() & flag) != 0; }
  [[nodiscard]] Operation operation() const;
  [[nodiscard]] uint64_t cookie() const { return be64(slot_, 8); }
  // Whether a send-side request uses or changes the TPT entry.
  [[nodiscard]] bool names(uint32_t stag_index) const;

  // Send, write and read. A send has an STag only if it invalidates.
  [[nodiscard]] Segment remote() const;
  [[nodiscard]] Bytes inline_data() const {
    return Bytes(slot_).subspan(segments_at(), remote().length);
  }
  [[nodiscard]] bool invalidates_sink() const { return slot_[17] != 0; }

  // Those three, and receive.
  [[nodiscard]] size_t segment_count() const;
  [[nodiscard]] Segment segment(size_t index) const;
  [[nodiscard]] unsigned receive_page_code(size_t index) const { return slot_.at(16 + index); }
  [[nodiscard]] uint32_t receive_pbl_index(size_t index) const {
    return be32(slot_, 88 + (4 * index));
  }

  // Fast-register, bind and local invalidate. For a bind, stag() is the region's.
  [[nodiscard]] uint32_t stag() const { return be32(slot_, opcode() == WrOpcode::bind ? 20 : 16); }
  [[nodiscard]] Registration registration() const;
  [[nodiscard]] Bytes pages() const { return Bytes(slot_).subspan(40, flit_size * slot_[32]); }
  [[nodiscard]] uint32_t window_pbl_index() const { return be32(slot_, 40); }

 private:
  [[nodiscard]] size_t flits() const { return WrHeader(slot_).flits(); }
  [[nodiscard]] size_t segments_at() const;
  [[nodiscard]] std::string_view send_defect() const;
  [[nodiscard]] std::string_view payload_defect() const;
  [[nodiscard]] std::string_view read_defect(bool privileged) const;
  [[nodiscard]] std::string_view receive_defect(bool privileged) const;
  [[nodiscard]] std::string_view fast_register_defect(bool privileged) const;

  Descriptor slot_;
};

struct RdmaInit {
  static constexpr size_t size = 72;

  // From the whole request, header included.
  explicit RdmaInit(Bytes request);
  [[nodiscard]] std::string_view defect() const;

  [[nodiscard]] bool receive_markers() const { return bit(mpa, 0); }
  [[nodiscard]] bool transmit_markers() const { return bit(mpa, 1); }
  [[nodiscard]] bool crc() const { return bit(mpa, 2); }
  [[nodiscard]] bool allows_reads() const { return bit(capabilities, 0); }
  [[nodiscard]] bool allows_writes() const { return bit(capabilities, 1); }
  [[nodiscard]] bool allows_bind() const { return bit(capabilities, 2); }
  [[nodiscard]] bool privileged() const { return bit(capabilities, 3); }
  [[nodiscard]] bool initiator() const { return bit(flags, 0); }
  [[nodiscard]] bool ready_to_receive() const { return bits(flags, 3, 2) != 0; }
  [[nodiscard]] unsigned channel() const { return bits(flags, 5, 4); }

  uint32_t qpid;
  uint32_t pdid;
  uint32_t send_cq;
  uint32_t receive_cq;
  uint32_t rqt_offset;
  uint32_t rqt_entries;
  uint8_t mpa;
  uint8_t capabilities;
  uint16_t segment_size;
  uint16_t flags;
  uint16_t posted_receives;
  uint32_t ord;
  uint32_t ird;
  uint64_t ring_address;
  uint32_t ring_slots;
  uint32_t first_sequence;
};

}  // namespace t3emu
