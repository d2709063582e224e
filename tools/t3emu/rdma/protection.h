// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/card_memory.h"
#include "rdma/tpt_entry.h"

#include <unordered_map>

namespace t3emu {

// The start of a buffer once its STag is out of the way.
struct Place {
  bool direct = false;  // `offset` is then a host address
  uint32_t pbl_index = 0;
  unsigned page_code = 0;
  uint64_t offset = 0;  // from the start of that page; may lie pages further on
};

// The TPT and the page lists: every check on an STag, and every access through one.
// Nothing is cached, so a write through the control QP holds from the next access on.
class Protection {
 public:
  Protection(Environment& env, CardMemory& memory) : env_(env), memory_(memory) {}

  // A free entry if the index is out of range.
  [[nodiscard]] TptEntry entry(uint32_t index) const;
  // From the control QP. True if it registers an entry that was already allocated.
  bool host_write(uint32_t index, const TptEntry& written);

  Status resolve(const RdmaInit& qp, const Segment& segment, Access access, Place& place) const;
  Status read(const Place& place, MutableBytes target);
  Status write(const Place& place, Bytes source);
  Status write_pages(uint32_t pbl_index, Bytes pages);

  Status fast_register(const RdmaInit& qp, const Registration& registration, Bytes pages);
  Status bind(const RdmaInit& qp, uint32_t region_stag, const Registration& window,
              uint32_t pbl_index);
  Status invalidate(const RdmaInit& qp, uint32_t stag, bool by_peer);

 private:
  // How the host made an entry valid.
  enum class Origin : uint8_t { at_once, in_place };

  Status check(const RdmaInit& qp, const TptEntry& found, const Segment& segment,
               Access access) const;
  template <typename Span, typename Move>
  Status transfer(Place place, Span bytes, Move move);
  void store(uint32_t index, const TptEntry& updated);
  void count_window(const TptEntry& window, int change);

  Environment& env_;
  CardMemory& memory_;
  std::unordered_map<uint32_t, Origin> origins_;
};

}  // namespace t3emu
