// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "net/packet.h"

#include <map>
#include <vector>

namespace t3emu {

// TCP data that arrived ahead of a gap. Positions count bytes from the start of the stream.
// Pieces never overlap, so the receive window bounds the memory.
class Reassembly {
 public:
  void insert(uint64_t position, Bytes data);
  // Removes and returns the bytes that continue the stream at `position`; empty if there is a gap.
  std::vector<uint8_t> take(uint64_t position);
  // Describes the first runs. `origin` is the sequence number of position 0.
  void fill_sacks(uint32_t origin, TcpSegment& segment) const;
  [[nodiscard]] bool empty() const { return runs_.empty(); }
  void clear() { runs_.clear(); }

 private:
  std::map<uint64_t, std::vector<uint8_t>> runs_;
};

}  // namespace t3emu
