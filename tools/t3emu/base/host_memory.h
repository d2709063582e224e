// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The bus addresses that the card may reach.
#pragma once

#include "base/bytes.h"

#include <map>

namespace t3emu {

class HostMemory {
 public:
  // `owner` keeps the bytes alive while any part of the range is mapped. Replaces what it overlaps.
  void map(uint64_t address, MutableBytes bytes, bool readable, bool writable,
           std::shared_ptr<void> owner = {});
  void unmap(uint64_t address, uint64_t size);
  void unmap_all();
  [[nodiscard]] bool empty() const { return ranges_.empty(); }

  // Both stop, and return false, at the first byte that is not mapped for the access.
  bool read(uint64_t address, MutableBytes target);
  bool write(uint64_t address, Bytes source);

 private:
  struct Range {
    uint64_t address = 0;
    MutableBytes bytes;
    bool readable = false;
    bool writable = false;
    std::shared_ptr<void> owner;
  };

  const Range* find(uint64_t address);
  MutableBytes contiguous(uint64_t address, size_t size, bool writing);

  std::map<uint64_t, Range> ranges_;  // by address; a guest IOMMU makes tens of thousands
  const Range* recent_ = nullptr;
};

}  // namespace t3emu
