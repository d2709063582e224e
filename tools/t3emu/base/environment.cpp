// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/environment.h"

namespace t3emu {

bool Environment::dma_read(uint64_t address, MutableBytes target, std::string_view what) {
  if (memory.read(address, target)) return true;
  std::fill(target.begin(), target.end(), 0xff);
  violate(Violation::dma_unmapped, "read of {} bytes of {} at {:#x}", target.size(), what, address);
  return false;
}

bool Environment::dma_write(uint64_t address, Bytes source, std::string_view what) {
  if (memory.write(address, source)) return true;
  violate(Violation::dma_unmapped, "write of {} bytes of {} at {:#x}", source.size(), what,
          address);
  return false;
}

void Environment::report(Violation violation, fmt::string_view format, fmt::format_args args) {
  constexpr uint64_t logged_per_kind = 20;
  const std::string detail = fmt::vformat(format, args);
  const uint64_t count = violations.record(violation, detail);
  if (count <= logged_per_kind)
    platform.log(fmt::format("violation: {}: {}{}", name_of(violation), detail,
                             count == logged_per_kind ? " (further ones are only counted)" : ""));
  if (violation == Violation::dma_unmapped && count == 1 && memory.empty())
    platform.log("no guest memory is mapped: does QEMU have a memory-backend-memfd?");
}

}  // namespace t3emu
