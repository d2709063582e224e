// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Test data, and big-endian fields in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "harness/failure.h"

namespace t3verbs {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr size_t kGiB = 1024 * kMiB;

// Differs for every seed and position, and holds no zero: a zero means "never written".
Bytes pattern(uint64_t seed, size_t length);

void expect_bytes(ByteView actual, ByteView expected, Where where = Where::current());
void expect_untouched(ByteView actual, Where where = Where::current());

void append(Bytes& bytes, ByteView more);
void append_be(Bytes& bytes, uint64_t value, size_t width);
uint64_t read_be(ByteView bytes, size_t offset, size_t width);

}  // namespace t3verbs
