// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/interrupts.h"

namespace t3emu {

Interrupts::Interrupts(Environment& env, Registers& registers)
    : env_(env), registers_(registers), repeat_timer_(env.timers, [this] { send_slow(); }) {}

void Interrupts::set_mode(InterruptMode mode) {
  mode_ = mode;
  drive_line();
}

void Interrupts::signal_responses(unsigned queue, unsigned vector, bool enabled) {
  if (mode_ == InterruptMode::intx) {
    queues_pending_ |= 1U << queue;
    drive_line();
  } else if (enabled) {
    send(mode_ == InterruptMode::msix ? vector : 0);
  }
}

void Interrupts::raise(SgeCause cause) {
  registers_.at(reg::sg_int_cause) |= 1U << static_cast<unsigned>(cause);
  update(false);
}

void Interrupts::update(bool acknowledged) {
  if ((registers_[reg::sg_int_cause] & registers_[reg::sg_int_enable]) != 0)
    registers_.at(reg::pl_int_cause0) |= 1U;
  const bool was_pending = slow_pending_;
  slow_pending_ = (registers_[reg::pl_int_cause0] & registers_[reg::pl_int_enable0]) != 0;
  if (!was_pending || acknowledged) send_slow();
  drive_line();
}

uint32_t Interrupts::take_line_status() {
  const uint32_t status = std::exchange(queues_pending_, 0) | bit_if(slow_pending_, 31);
  drive_line();
  return status;
}

void Interrupts::send(unsigned vector) {
  ++env_.counters.interrupts;
  env_.platform.send_interrupt(vector);
}

void Interrupts::send_slow() {
  if (!slow_pending_ || mode_ == InterruptMode::intx) return;
  send(0);
  // cxgb3's MSI handler looks at slow causes only when it finds no response.
  if (mode_ == InterruptMode::msi) repeat_timer_.restart(millisecond);
}

void Interrupts::drive_line() {
  const bool high = mode_ == InterruptMode::intx && (queues_pending_ != 0 || slow_pending_);
  if (high == line_) return;
  line_ = high;
  env_.counters.interrupts += high ? 1 : 0;
  env_.platform.set_interrupt_line(high);
}

}  // namespace t3emu
