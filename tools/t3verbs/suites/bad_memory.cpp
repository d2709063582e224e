// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suites/bad_memory.h"

#include <algorithm>

namespace t3verbs {
namespace {

// The region is the middle of a page.
constexpr size_t kSize = 4 * kKiB;
constexpr size_t kStart = 1000;
constexpr size_t kEnd = 2000;
constexpr uint64_t kContent = 77;

unsigned access_for(Fault fault, ibv_access_flags needed) {
  if (fault != Fault::kNoPermission) return kAllAccess;
  return needed == IBV_ACCESS_LOCAL_WRITE ? unsigned{IBV_ACCESS_REMOTE_READ}
                                          : kAllAccess & ~unsigned{needed};
}

}  // namespace

Victim::Victim(ibv_pd* pd, const BadMemory& bad, ibv_access_flags needed)
    : fault_(bad.fault),
      other_pd_(fault_ == Fault::kOtherPd ? checked(ibv_alloc_pd(pd->context), "ibv_alloc_pd")
                                          : nullptr),
      region_(other_pd_ ? other_pd_.get() : pd, Memory(kSize), kStart, kEnd - kStart,
              access_for(fault_, needed)),
      reference_(region_.remote(kStart)) {
  region_.put(0, pattern(kContent, kSize));
  switch (fault_) {
    case Fault::kWrongKey:
      reference_.key ^= 1U;
      break;
    case Fault::kKeyZero:
      reference_.key = 0;
      break;
    case Fault::kDeregistered:
      region_.deregister();
      break;
    case Fault::kBeforeStart:
      reference_ = region_.remote(kStart - 1);
      break;
    case Fault::kPastEnd:
      reference_ = region_.remote(kEnd - kLength + 1);
      break;
    case Fault::kUpperAddressBits:
      reference_.address ^= uint64_t{1} << 32U;
      break;
    case Fault::kOtherPd:
    case Fault::kNoPermission:
      break;
  }
}

void Victim::expect_intact(Where where) const {
  Bytes expected = pattern(kContent, kSize);
  if (fault_ == Fault::kBeforeStart || fault_ == Fault::kPastEnd) {
    std::ranges::copy(region_.view(kStart, kEnd - kStart), expected.begin() + kStart);
  }
  expect_bytes(region_.view(), expected, where);
}

}  // namespace t3verbs
