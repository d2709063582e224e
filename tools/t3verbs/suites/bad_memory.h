// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ways in which a key and an address can be wrong.
#pragma once

#include <array>
#include <cstdint>

#include "harness/memory.h"

namespace t3verbs {

enum class Fault : uint8_t {
  kWrongKey,
  kKeyZero,
  kDeregistered,
  kOtherPd,
  kNoPermission,
  kBeforeStart,
  kPastEnd,
  kUpperAddressBits,
};

struct BadMemory {
  const char* name;
  Fault fault;
};

constexpr auto kBadMemory = std::to_array<BadMemory>({
    {"WrongKey", Fault::kWrongKey},
    {"KeyZero", Fault::kKeyZero},
    {"Deregistered", Fault::kDeregistered},
    {"OtherPd", Fault::kOtherPd},
    {"NoPermission", Fault::kNoPermission},
    {"BeforeStart", Fault::kBeforeStart},
    {"PastEnd", Fault::kPastEnd},
    {"UpperAddressBits", Fault::kUpperAddressBits},
});

// Memory with a known content, and a reference to it that has one fault.
class Victim {
 public:
  static constexpr size_t kLength = 16;

  // `needed` is the access flag that the operation needs.
  Victim(ibv_pd* pd, const BadMemory& bad, ibv_access_flags needed);

  [[nodiscard]] Remote remote() const { return reference_; }
  [[nodiscard]] ibv_sge segment() const { return {reference_.address, kLength, reference_.key}; }
  // Apart from the bytes of a request that do lie within the region.
  void expect_intact(Where where = Where::current()) const;

 private:
  Fault fault_;
  Owned<ibv_pd> other_pd_;
  Region region_;
  Remote reference_;
};

}  // namespace t3verbs
