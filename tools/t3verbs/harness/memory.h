// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Anonymous memory, and its registration.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "harness/bytes.h"
#include "harness/handles.h"

namespace t3verbs {

constexpr unsigned kAllAccess =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;

// A place in the other host's memory.
struct Remote {
  uint64_t address = 0;
  uint32_t key = 0;

  [[nodiscard]] Remote at(int64_t offset) const {
    return {address + static_cast<uint64_t>(offset), key};
  }
};

// Starts zeroed and page aligned.
class Memory {
 public:
  explicit Memory(size_t size, int extra_mmap_flags = 0);

  [[nodiscard]] uint8_t* data() const { return mapping_.get(); }
  [[nodiscard]] size_t size() const { return mapping_.get_deleter().size; }
  [[nodiscard]] uint64_t address(size_t offset = 0) const;
  [[nodiscard]] ByteView view(size_t offset, size_t length) const;
  [[nodiscard]] ByteView view() const { return view(0, size()); }
  void put(size_t offset, ByteView bytes) const;
  void clear() const;

 private:
  struct Unmap {
    size_t size;
    void operator()(uint8_t* start) const;
  };
  std::unique_ptr<uint8_t, Unmap> mapping_;
};

// Memory of which all or a part is registered. Offsets count from the start of the memory.
class Region : public Memory {
 public:
  Region(ibv_pd* pd, size_t size, unsigned access = kAllAccess);
  Region(ibv_pd* pd, Memory memory, size_t offset, size_t length, unsigned access = kAllAccess);

  [[nodiscard]] ibv_sge segment(size_t offset, size_t length) const;
  // Fills the segment with pattern(seed, length) first.
  [[nodiscard]] ibv_sge filled(size_t offset, size_t length, uint64_t seed) const;
  void expect_pattern(size_t offset, size_t length, uint64_t seed,
                      Where where = Where::current()) const;
  [[nodiscard]] Remote remote(size_t offset = 0) const { return {address(offset), rkey_}; }

  // The memory stays, and so do the keys, now stale.
  void deregister() { mr_.reset(); }

 private:
  void register_range(ibv_pd* pd, size_t offset, size_t length, unsigned access);

  Owned<ibv_mr> mr_;
  uint32_t lkey_ = 0;
  uint32_t rkey_ = 0;
};

}  // namespace t3verbs
