// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/host_memory.h"

#include <atomic>
#include <cstring>

namespace t3emu {
namespace {

// A driver may act on the end of a write the moment it sees it, and overwrite it. A plain copy
// stores in any order, and some bytes twice, which a bus never does.
template <typename End>
void store_end_last(MutableBytes target, Bytes source) {
  const size_t body = source.size() - sizeof(End);
  End end{};
  std::memcpy(&end, source.subspan(body).data(), sizeof(End));
  put_bytes(target, 0, source.first(body));
  std::atomic_ref(*reinterpret_cast<End*>(target.subspan(body).data()))
      .store(end, std::memory_order_release);
}

bool ends_with_word(Bytes bytes) {
  return bytes.size() >= sizeof(uint32_t) &&
         (reinterpret_cast<uintptr_t>(bytes.data()) + bytes.size()) % sizeof(uint32_t) == 0;
}

}  // namespace

void HostMemory::map(uint64_t address, MutableBytes bytes, bool readable, bool writable,
                     std::shared_ptr<void> owner) {
  if (bytes.empty()) return;
  unmap(address, bytes.size());
  ranges_[address] = {.address = address,
                      .bytes = bytes,
                      .readable = readable,
                      .writable = writable,
                      .owner = std::move(owner)};
}

void HostMemory::unmap(uint64_t address, uint64_t size) {
  if (size == 0) return;
  const uint64_t last = address + std::min(size - 1, UINT64_MAX - address);
  const Range* first = find(address);
  auto next = ranges_.lower_bound(first != nullptr ? first->address : address);
  recent_ = nullptr;
  while (next != ranges_.end() && next->first <= last) {
    const Range range = std::move(next->second);
    next = ranges_.erase(next);
    if (range.address < address) {
      Range& head = ranges_[range.address] = range;
      head.bytes = range.bytes.first(address - range.address);
    }
    if (last - range.address < range.bytes.size() - 1) {
      Range& tail = ranges_[last + 1] = range;
      tail.address = last + 1;
      tail.bytes = range.bytes.subspan(tail.address - range.address);
    }
  }
}

void HostMemory::unmap_all() {
  ranges_.clear();
  recent_ = nullptr;
}

bool HostMemory::read(uint64_t address, MutableBytes target) {
  while (!target.empty()) {
    const Bytes piece = contiguous(address, target.size(), false);
    if (piece.empty()) return false;
    put_bytes(target, 0, piece);
    target = target.subspan(piece.size());
    address += piece.size();
  }
  return true;
}

bool HostMemory::write(uint64_t address, Bytes source) {
  while (!source.empty()) {
    const MutableBytes piece = contiguous(address, source.size(), true);
    if (piece.empty()) return false;
    if (ends_with_word(piece))
      store_end_last<uint32_t>(piece, source.first(piece.size()));
    else
      store_end_last<uint8_t>(piece, source.first(piece.size()));
    source = source.subspan(piece.size());
    address += piece.size();
  }
  return true;
}

const HostMemory::Range* HostMemory::find(uint64_t address) {
  if (recent_ != nullptr && address - recent_->address < recent_->bytes.size()) return recent_;
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return nullptr;
  const Range& range = std::prev(after)->second;
  if (address - range.address >= range.bytes.size()) return nullptr;
  recent_ = &range;
  return recent_;
}

MutableBytes HostMemory::contiguous(uint64_t address, size_t size, bool writing) {
  const Range* range = find(address);
  if (range == nullptr || !(writing ? range->writable : range->readable)) return {};
  const MutableBytes rest = range->bytes.subspan(address - range->address);
  return rest.first(std::min(size, rest.size()));
}

}  // namespace t3emu
