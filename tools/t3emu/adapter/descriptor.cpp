// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/descriptor.h"

#include <atomic>

namespace t3emu {

bool fetch_descriptor(Environment& env, uint64_t address, bool generation, Descriptor& descriptor,
                      std::string_view ring) {
  if (!env.dma_read(address, descriptor, ring) || WrHeader(descriptor).generation() != generation ||
      bit(descriptor.back(), 0) != generation)
    return false;
  // The first copy may have raced with the host's stores.
  std::atomic_thread_fence(std::memory_order_acquire);
  return env.dma_read(address, descriptor, ring);
}

bool WorkRequest::read_payload(Environment& env, size_t head_size, size_t length,
                               std::vector<uint8_t>& payload) const {
  constexpr size_t longest = 256 * kibibyte;
  if (!header().gathered()) {
    if (bytes.size() < head_size + length) return false;
    const Bytes data = bytes.subspan(head_size, length);
    payload.assign(data.begin(), data.end());
    return true;
  }
  uint64_t total = 0;
  for (const Fragment& fragment : fragments) total += fragment.length;
  if (bytes.size() != head_size || total != length || length > longest) return false;
  payload.resize(length);
  MutableBytes rest = payload;
  for (const Fragment& fragment : fragments) {
    env.dma_read(fragment.address, rest.first(fragment.length), "a transmit buffer");
    rest = rest.subspan(fragment.length);
  }
  return true;
}

}  // namespace t3emu
