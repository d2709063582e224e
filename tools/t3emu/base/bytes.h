// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Byte ranges, byte order and bit fields. Callers check lengths first.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace t3emu {

using Bytes = std::span<const uint8_t>;
using MutableBytes = std::span<uint8_t>;

constexpr size_t flit_size = 8;
constexpr size_t kibibyte = 1024;
constexpr size_t mebibyte = 1024 * kibibyte;

constexpr uint32_t bits(uint64_t value, unsigned high, unsigned low) {
  return static_cast<uint32_t>((value >> low) & ((uint64_t{2} << (high - low)) - 1));
}

constexpr bool bit(uint64_t value, unsigned position) { return ((value >> position) & 1U) != 0; }

constexpr uint32_t bit_if(bool condition, unsigned position) {
  return condition ? 1U << position : 0U;
}

inline uint16_t be16(Bytes bytes, size_t at) {
  return static_cast<uint16_t>(bytes[at] << 8 | bytes[at + 1]);
}
inline uint32_t be32(Bytes bytes, size_t at) {
  return uint32_t{be16(bytes, at)} << 16 | be16(bytes, at + 2);
}
inline uint64_t be64(Bytes bytes, size_t at) {
  return uint64_t{be32(bytes, at)} << 32 | be32(bytes, at + 4);
}

inline uint16_t le16(Bytes bytes, size_t at) {
  return static_cast<uint16_t>(bytes[at + 1] << 8 | bytes[at]);
}
inline uint32_t le32(Bytes bytes, size_t at) {
  return uint32_t{le16(bytes, at + 2)} << 16 | le16(bytes, at);
}
inline uint64_t le64(Bytes bytes, size_t at) {
  return uint64_t{le32(bytes, at + 4)} << 32 | le32(bytes, at);
}

inline void put_be16(MutableBytes bytes, size_t at, uint64_t value) {
  bytes[at] = static_cast<uint8_t>(value >> 8);
  bytes[at + 1] = static_cast<uint8_t>(value);
}

inline void put_be32(MutableBytes bytes, size_t at, uint64_t value) {
  put_be16(bytes, at, value >> 16);
  put_be16(bytes, at + 2, value);
}

inline void put_be64(MutableBytes bytes, size_t at, uint64_t value) {
  put_be32(bytes, at, value >> 32);
  put_be32(bytes, at + 4, value);
}

inline void put_le16(MutableBytes bytes, size_t at, uint64_t value) {
  bytes[at] = static_cast<uint8_t>(value);
  bytes[at + 1] = static_cast<uint8_t>(value >> 8);
}

inline void put_le32(MutableBytes bytes, size_t at, uint64_t value) {
  put_le16(bytes, at, value);
  put_le16(bytes, at + 2, value >> 16);
}

inline void put_le64(MutableBytes bytes, size_t at, uint64_t value) {
  put_le32(bytes, at, value);
  put_le32(bytes, at + 4, value >> 32);
}

inline void put_bytes(MutableBytes bytes, size_t at, Bytes source) {
  std::copy(source.begin(), source.end(), bytes.subspan(at, source.size()).begin());
}

// Owned bytes that, unlike a vector's, are not zeroed first: every payload byte passes through one.
class Buffer {
 public:
  explicit Buffer(size_t size)
      : storage_(std::make_unique_for_overwrite<Storage>(size)), bytes_(storage_.get(), size) {}
  explicit Buffer(Bytes source) : Buffer(source.size()) { put_bytes(bytes_, 0, source); }

  [[nodiscard]] MutableBytes bytes() { return bytes_; }
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  void drop_front(size_t count) { bytes_ = bytes_.subspan(count); }

 private:
  using Storage = uint8_t[];
  std::unique_ptr<Storage> storage_;
  MutableBytes bytes_;
};

// Base of objects that others point at.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned(Pinned&&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  Pinned& operator=(Pinned&&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace t3emu
