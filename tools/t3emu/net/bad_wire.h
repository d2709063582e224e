// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "base/environment.h"

namespace t3emu {

// One direction of the cables, with the faults that the switches ask for.
class BadWire {
 public:
  using Deliver = std::function<void(unsigned port, Bytes head, Bytes tail)>;

  BadWire(Environment& env, Direction direction, Deliver deliver);
  void carry(unsigned port, Bytes head, Bytes tail);

 private:
  struct Frame {
    unsigned port;
    std::vector<uint8_t> bytes;
  };

  [[nodiscard]] bool impaired() const;
  void damage(MutableBytes frame);
  void deliver_due();

  Environment& env_;
  Direction direction_;
  Deliver deliver_;
  Random random_;  // its own, so that the faults depend on the frames alone
  std::multimap<Nanoseconds, Frame> in_flight_;
  Timer timer_;
};

}  // namespace t3emu
