// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/bytes.h"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace t3verbs {

Bytes pattern(uint64_t seed, size_t length) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  constexpr uint64_t kNoZeroBytes = 0x0101010101010101;
  Bytes bytes(length + sizeof(uint64_t));
  uint64_t state = (seed + 1) * kOddMultiplier;
  for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
    state = (state ^ (state >> 29U) ^ at) * kOddMultiplier;
    const uint64_t word = htobe64(state | kNoZeroBytes);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(length);
  return bytes;
}

void expect_bytes(ByteView actual, ByteView expected, Where where) {
  if (actual.size() != expected.size()) {
    fail("got " + std::to_string(actual.size()) + " bytes, expected " +
             std::to_string(expected.size()),
         where);
  }
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) {
    return;
  }
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  fail("byte " + std::to_string(got - actual.begin()) + " of " + std::to_string(actual.size()) +
           " is " + std::to_string(*got) + ", expected " + std::to_string(*wanted),
       where);
}

void expect_untouched(ByteView actual, Where where) {
  expect_bytes(actual, Bytes(actual.size()), where);
}

void append(Bytes& bytes, ByteView more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

void append_be(Bytes& bytes, uint64_t value, size_t width) {
  for (size_t left = width; left > 0; --left) {
    bytes.push_back(static_cast<uint8_t>(value >> (8 * (left - 1))));
  }
}

uint64_t read_be(ByteView bytes, size_t offset, size_t width) {
  if (offset + width > bytes.size()) {
    fail("a message of " + std::to_string(bytes.size()) + " bytes is too short");
  }
  uint64_t value = 0;
  for (const uint8_t byte : bytes.subspan(offset, width)) {
    value = (value << 8U) | byte;
  }
  return value;
}

}  // namespace t3verbs
