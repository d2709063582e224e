// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "testbed/verbs.h"

#include <cstdio>
#include <cstdlib>

namespace t3emu::testbed {

// The fuzzer's bytes as a series of choices. Past the end, every choice is 0.
class Input {
 public:
  Input(const uint8_t* data, size_t size) : rest_(data, size) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  Data bytes(size_t count) {
    Data taken = join({rest_.first(std::min(count, rest_.size()))});
    rest_ = rest_.subspan(taken.size());
    taken.resize(count);
    return taken;
  }

  uint8_t byte() { return bytes(1)[0]; }
  uint32_t word() { return be32(bytes(4), 0); }

  // One of the sound `examples` with a few bytes changed, which reaches far deeper than noise.
  Data mutation(const std::vector<Data>& examples) {
    Data chosen = examples.at(byte() % examples.size());
    for (unsigned changes = byte() % 4; changes > 0; --changes) {
      const size_t at = byte() % chosen.size();
      chosen[at] ^= byte();
    }
    return chosen;
  }

 private:
  Bytes rest_;
};

inline void require(bool condition, std::string_view what) {
  if (condition) return;
  fmt::print(stderr, "broken: {}\n", what);
  std::abort();
}

// Bounded, since hostile input can give a card work without end.
inline void advance(Pair& pair, Nanoseconds duration) {
  pair.now += duration;
  for (int turns = 0; turns < 6 && pair.turn(); ++turns) {
  }
}

}  // namespace t3emu::testbed
