// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "rdma/request.h"

namespace t3emu {

// In the order of the permission bits of a TPT entry.
enum class Access : uint8_t { local_read, local_write, remote_read, remote_write };

// The description of one STag, as it lies in card memory.
struct TptEntry {
  static constexpr size_t size = 32;
  enum class Type : uint8_t { region, shared_region, window, relaxed_window };

  [[nodiscard]] bool allocated() const { return field(0, 31, 31) != 0; }
  [[nodiscard]] uint32_t key() const { return field(0, 30, 23); }
  [[nodiscard]] bool valid() const { return allocated() && field(0, 22, 22) != 0; }
  [[nodiscard]] Type type() const { return static_cast<Type>(field(0, 21, 20)); }
  [[nodiscard]] uint32_t pdid() const { return field(0, 19, 0); }
  [[nodiscard]] bool permits(Access access) const {
    return bit(be32(bytes, 4), 31 - static_cast<unsigned>(access));
  }
  [[nodiscard]] bool refuses_remote_invalidation() const { return field(4, 27, 27) != 0; }
  [[nodiscard]] bool by_address() const { return field(4, 26, 26) != 0; }
  [[nodiscard]] bool permits_windows() const { return field(4, 25, 25) != 0; }
  [[nodiscard]] unsigned page_code() const { return field(4, 24, 20); }
  [[nodiscard]] uint32_t qpid() const { return field(4, 19, 0); }
  [[nodiscard]] uint32_t pbl_index() const { return field(8, 28, 0); }
  [[nodiscard]] uint32_t length() const { return be32(bytes, 12); }
  [[nodiscard]] uint64_t start() const { return be64(bytes, 16); }
  // In a region the number of windows bound to it; in a window its region's index.
  [[nodiscard]] uint32_t link() const { return field(24, 23, 0); }
  // The entry holds a quarter of the size, rounded down.
  [[nodiscard]] size_t most_pages() const { return (size_t{4} * field(28, 19, 0)) + 3; }

  [[nodiscard]] bool matches(uint32_t stag) const { return valid() && key() == bits(stag, 7, 0); }
  [[nodiscard]] bool contains(uint64_t offset, uint64_t count) const {
    return offset >= start() && offset - start() <= length() &&
           count <= length() - (offset - start());
  }
  [[nodiscard]] uint64_t page_size() const {
    return uint64_t{1} << (base_page_shift + page_code());
  }

  void invalidate() { set(0, 22, 22, 0); }
  void set_link(uint32_t value) { set(24, 23, 0, value); }
  void set_pbl_index(uint32_t value) { set(8, 28, 0, value); }

  void make_valid(const Registration& registration, uint32_t bound_qpid) {
    set(0, 30, 22, bits(registration.stag, 7, 0) << 1 | 1);
    put_be32(bytes, 4,
             bits(registration.permissions, 3, 0) << 28 | 1U << 26 |
                 bit_if(bit(registration.permissions, 4), 25) | registration.page_code << 20 |
                 bound_qpid);
    put_be32(bytes, 12, registration.length);
    put_be64(bytes, 16, registration.start);
  }

  std::array<uint8_t, size> bytes{};

 private:
  [[nodiscard]] uint32_t field(size_t at, unsigned high, unsigned low) const {
    return bits(be32(bytes, at), high, low);
  }
  void set(size_t at, unsigned high, unsigned low, uint32_t value) {
    put_be32(bytes, at,
             be32(bytes, at) ^ (field(at, high, low) ^ bits(value, high - low, 0)) << low);
  }
};

}  // namespace t3emu
