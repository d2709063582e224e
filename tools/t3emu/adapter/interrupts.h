// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/registers.h"
#include "base/environment.h"

namespace t3emu {

// Bits of SG_INT_CAUSE.
enum class SgeCause : uint8_t {
  doorbells_empty = 4,
  doorbells_full = 5,
  doorbell_dropped = 10,
  parity_error = 16
};

// Data and slow interrupts, by MSI-X, MSI or the INTx line.
class Interrupts {
 public:
  Interrupts(Environment& env, Registers& registers);

  void set_mode(InterruptMode mode);
  void signal_responses(unsigned queue, unsigned vector, bool enabled);
  void raise(SgeCause cause);
  // After the host has written a cause or an enable register.
  void update(bool acknowledged);
  // SG_DATA_INTR. Reading it clears the queues' bits.
  uint32_t take_line_status();

 private:
  void send(unsigned vector);
  void send_slow();
  void drive_line();

  Environment& env_;
  Registers& registers_;
  InterruptMode mode_ = InterruptMode::intx;
  uint32_t queues_pending_ = 0;
  bool slow_pending_ = false;
  bool line_ = false;
  Timer repeat_timer_;
};

}  // namespace t3emu
