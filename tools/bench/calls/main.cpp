// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// t3bench-calls PROVIDER: runs every case in every variant. It prints "VARIANT/CASE NANOSECONDS"
// for each, or, under callgrind, dumps a part named "VARIANT/CASE OPERATIONS".
#include <valgrind/callgrind.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>

#include "calls/cases.h"

extern "C" {
#include "calls/fake_kernel.h"
}

namespace t3bench {
namespace {

// Whole laps of every ring, so that wrapping has its true share.
constexpr int kCountedRounds = 16;
constexpr int kTimedRounds = 2001;

struct Variant {
  const char* name;
  bool extended;
  Rig::Options rig;
};

constexpr auto kVariants = std::to_array<Variant>({
    {"classic", false, {.depth = kRound}},
    {"unlocked", false, {.depth = kRound, .single_threaded = true}},
    {"extended", true, {.depth = kRound}},
    {"extended_unlocked", true, {.depth = kRound, .single_threaded = true}},
    {"1000_qps", false, {.qps = 1000, .depth = 16}},
});

void count(Rig& rig, Round prepare, Round round, const std::string& name) {
  for (int i = 0; i < kCountedRounds; ++i) {
    prepare(rig);
    CALLGRIND_TOGGLE_COLLECT;
    round(rig);
    CALLGRIND_TOGGLE_COLLECT;
    rig.drain();
  }
  const std::string label = name + " " + std::to_string(kCountedRounds * kRound);
  CALLGRIND_DUMP_STATS_AT(label.c_str());
}

void time(Rig& rig, Round prepare, Round round, const std::string& name) {
  using Clock = std::chrono::steady_clock;
  std::array<std::chrono::duration<double, std::nano>, kTimedRounds> times{};
  for (auto& taken : times) {
    prepare(rig);
    const Clock::time_point start = Clock::now();
    round(rig);
    taken = Clock::now() - start;
    rig.drain();
  }
  std::ranges::sort(times);
  std::printf("%s %.2f\n", name.c_str(), times[times.size() / 2].count() / kRound);
}

void run(ibv_context* context) {
  for (const Variant& variant : kVariants) {
    Rig rig(context, variant.rig);
    for (const Case& one : cases()) {
      const Round round = variant.extended ? one.extended : one.classic;
      if (round == nullptr || (one.has_chains && variant.rig.qps > 1)) continue;
      const auto measure = RUNNING_ON_VALGRIND ? count : time;
      measure(rig, one.prepare, round, std::string(variant.name) + "/" + one.key);
    }
  }
}

}  // namespace
}  // namespace t3bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s PROVIDER\n", argv[0]);
    return 2;
  }
  try {
    ibv_context* context = fake_open(argv[1]);
    if (context == nullptr) return 1;
    t3bench::run(context);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}
