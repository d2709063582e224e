// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What every block of the card shares, and what outlives a reset.
#pragma once

#include "base/counters.h"
#include "base/host_memory.h"
#include "base/platform.h"
#include "base/random.h"
#include "base/switches.h"
#include "base/timers.h"
#include "base/violations.h"

#include <fmt/core.h>

namespace t3emu {

struct Environment : Pinned {
  // `salt` keeps two cards with one seed from making the same choices.
  Environment(Platform& outside, Switches initial, uint64_t salt)
      : platform(outside),
        switches(std::move(initial)),
        random(Random(switches.seed).next() ^ salt) {}

  template <typename... Args>
  void violate(Violation violation, fmt::format_string<const Args&...> format,
               const Args&... args) {
    report(violation, format, fmt::make_format_args(args...));
  }

  // As on a real bus, a failed read gives all ones and a failed write vanishes. `what` names the
  // object.
  bool dma_read(uint64_t address, MutableBytes target, std::string_view what);
  bool dma_write(uint64_t address, Bytes source, std::string_view what);

  // The value of a field that has no known meaning.
  uint32_t junk() { return switches.junk ? random.word() : 0; }

  Platform& platform;
  Switches switches;
  Counters counters;
  Violations violations;
  Timers timers;
  HostMemory memory;
  Random random;
  // While false, nothing may touch host memory. Each block keeps its work until its resume().
  bool dma_enabled = false;

 private:
  void report(Violation violation, fmt::string_view format, fmt::format_args args);
};

}  // namespace t3emu
