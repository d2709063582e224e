// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace t3verbs {
namespace {

uint8_t* map_anonymous(size_t size, int extra_flags) {
  void* start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | extra_flags, -1, 0);
  return checked(start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start), "mmap");
}

}  // namespace

Memory::Memory(size_t size, int extra_mmap_flags)
    : mapping_(map_anonymous(size, extra_mmap_flags), Unmap{size}) {}

void Memory::Unmap::operator()(uint8_t* start) const { munmap(start, size); }

uint64_t Memory::address(size_t offset) const {
  return reinterpret_cast<uintptr_t>(data()) + offset;
}

ByteView Memory::view(size_t offset, size_t length) const {
  if (offset + length > size()) {
    fail("the test reads outside its own buffer");
  }
  return {data() + offset, length};
}

void Memory::put(size_t offset, ByteView bytes) const {
  if (offset + bytes.size() > size()) {
    fail("the test writes outside its own buffer");
  }
  std::ranges::copy(bytes, data() + offset);
}

void Memory::clear() const { std::fill_n(data(), size(), 0); }

Region::Region(ibv_pd* pd, size_t size, unsigned access) : Memory(size) {
  register_range(pd, 0, size, access);
}

Region::Region(ibv_pd* pd, Memory memory, size_t offset, size_t length, unsigned access)
    : Memory(std::move(memory)) {
  register_range(pd, offset, length, access);
}

void Region::register_range(ibv_pd* pd, size_t offset, size_t length, unsigned access) {
  mr_.reset(checked(ibv_reg_mr(pd, data() + offset, length, access), "ibv_reg_mr"));
  lkey_ = mr_->lkey;
  rkey_ = mr_->rkey;
}

ibv_sge Region::segment(size_t offset, size_t length) const {
  return {address(offset), static_cast<uint32_t>(length), lkey_};
}

ibv_sge Region::filled(size_t offset, size_t length, uint64_t seed) const {
  put(offset, pattern(seed, length));
  return segment(offset, length);
}

void Region::expect_pattern(size_t offset, size_t length, uint64_t seed, Where where) const {
  expect_bytes(view(offset, length), pattern(seed, length), where);
}

}  // namespace t3verbs
