// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <span>

#include "calls/rig.h"

namespace t3bench {

// Requests or completions in one round of a case.
constexpr int kRound = 256;

using Round = void (*)(Rig& rig);

struct Case {
  const char* key;
  Round prepare;
  Round classic;
  Round extended;  // null where the extended interface has no such call
  bool has_chains = false;
};

std::span<const Case> cases();

}  // namespace t3bench
