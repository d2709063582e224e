// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/registers.h"

#include <vector>

namespace t3emu {

// One of the areas of PMRX that cxgb3 sets aside for RDMA.
struct CardRegion {
  [[nodiscard]] bool holds(uint64_t offset, uint64_t length) const {
    return offset <= size && length <= size - offset;
  }

  uint64_t base = 0;
  uint64_t size = 0;
};

// PMRX, sparse and zero until written. Accesses must lie within a region.
class CardMemory {
 public:
  CardMemory(const Registers& registers, uint64_t size)
      : registers_(registers), pages_(size / page_size) {}

  [[nodiscard]] CardRegion tpt() const { return region(reg::ulptx_tpt_llimit); }
  [[nodiscard]] CardRegion pbl() const { return region(reg::ulptx_pbl_llimit); }
  [[nodiscard]] CardRegion rqt() const { return region(reg::ulprx_rq_llimit); }

  void read(uint64_t address, MutableBytes target) const;
  void write(uint64_t address, Bytes source);
  // The result of a back-door read, as BD_DATA1 and BD_DATA0.
  [[nodiscard]] uint64_t read_back_door() const;

 private:
  static constexpr size_t page_size = 64 * kibibyte;
  [[nodiscard]] uint64_t size() const { return pages_.size() * page_size; }
  [[nodiscard]] CardRegion region(uint32_t lower_limit) const;

  const Registers& registers_;
  std::vector<std::vector<uint8_t>> pages_;
};

}  // namespace t3emu
