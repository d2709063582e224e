// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/reassembly.h"

namespace t3emu {

void Reassembly::insert(uint64_t position, Bytes data) {
  constexpr size_t most_runs = 1024;
  const auto extend = [](auto run, uint64_t start, Bytes more) {
    const uint64_t known = run->first + run->second.size() - start;
    if (known < more.size())
      run->second.insert(run->second.end(), more.begin() + static_cast<ptrdiff_t>(known),
                         more.end());
  };

  auto next = runs_.upper_bound(position);
  auto run = next == runs_.begin() ? runs_.end() : std::prev(next);
  if (run == runs_.end() || run->first + run->second.size() < position) {
    if (data.empty() || runs_.size() >= most_runs) return;
    run = runs_.try_emplace(next, position);
  }
  extend(run, position, data);
  for (; next != runs_.end() && next->first <= run->first + run->second.size();
       next = runs_.erase(next))
    extend(run, next->first, next->second);
}

std::vector<uint8_t> Reassembly::take(uint64_t position) {
  while (!runs_.empty() && runs_.begin()->first <= position) {
    const uint64_t known = position - runs_.begin()->first;
    std::vector<uint8_t> run = std::move(runs_.begin()->second);
    runs_.erase(runs_.begin());
    if (known < run.size()) {
      run.erase(run.begin(), run.begin() + static_cast<ptrdiff_t>(known));
      return run;
    }
  }
  return {};
}

void Reassembly::fill_sacks(uint32_t origin, TcpSegment& segment) const {
  for (auto run = runs_.begin(); run != runs_.end() && segment.sack_count < segment.sacks.size();
       ++run) {
    const auto begin = static_cast<uint32_t>(origin + run->first);
    segment.sacks.at(segment.sack_count++) = {
        .begin = begin, .end = static_cast<uint32_t>(begin + run->second.size())};
  }
}

}  // namespace t3emu
