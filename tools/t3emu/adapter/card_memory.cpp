// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/card_memory.h"

namespace t3emu {

void CardMemory::read(uint64_t address, MutableBytes target) const {
  while (!target.empty()) {
    const std::vector<uint8_t>& page = pages_.at(address / page_size);
    const size_t count = std::min(target.size(), page_size - (address % page_size));
    if (page.empty())
      std::fill_n(target.begin(), count, 0);
    else
      put_bytes(target, 0, Bytes(page).subspan(address % page_size, count));
    target = target.subspan(count);
    address += count;
  }
}

void CardMemory::write(uint64_t address, Bytes source) {
  while (!source.empty()) {
    std::vector<uint8_t>& page = pages_.at(address / page_size);
    const size_t count = std::min(source.size(), page_size - (address % page_size));
    page.resize(page_size);
    put_bytes(page, address % page_size, source.first(count));
    source = source.subspan(count);
    address += count;
  }
}

// A narrow memory gives a flit in 2, 4 or 8 parts, each at the top of BD_DATA1.
uint64_t CardMemory::read_back_door() const {
  const unsigned width = bits(registers_[reg::mc7_pmrx], 9, 8);
  const uint64_t step = registers_[reg::mc7_pmrx + reg::mc7_bd_addr] / flit_size;
  const uint64_t address = (step >> width) * flit_size;
  if (address >= size()) return 0;
  std::array<uint8_t, flit_size> flit{};
  read(address, flit);
  const unsigned part_bits = 64U >> width;
  const uint64_t part = step % (1U << width);
  return be64(flit, 0) << (part * part_bits) >> (64 - part_bits) << (64 - part_bits);
}

CardRegion CardMemory::region(uint32_t lower_limit) const {
  const uint64_t base = registers_[lower_limit];
  const uint64_t last = registers_[lower_limit + 4];
  if (last <= base || last >= size()) return {};
  return {.base = base, .size = last + 1 - base};
}

}  // namespace t3emu
