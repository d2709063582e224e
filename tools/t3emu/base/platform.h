// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "base/bytes.h"

#include <string_view>

namespace t3emu {

// What the card is plugged into. No method may call back into the card.
class Platform : Pinned {
 public:
  virtual ~Platform() = default;

  virtual void send_interrupt(unsigned vector) = 0;
  virtual void set_interrupt_line(bool high) = 0;
  // One frame, in two parts so that its payload is copied only once.
  virtual void send_frame(unsigned port, Bytes head, Bytes tail) = 0;
  // After false, the platform calls Card::wire_drained() once there is room again.
  virtual bool wire_has_room(unsigned port) = 0;
  virtual void log(std::string_view line) = 0;
};

}  // namespace t3emu
