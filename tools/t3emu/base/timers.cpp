// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/timers.h"

namespace t3emu {

std::optional<Nanoseconds> Timers::next_deadline() const {
  if (heap_.empty()) return std::nullopt;
  return std::max(now_, heap_.front()->deadline_);
}

void Timers::run(unsigned limit) {
  for (; limit > 0 && !heap_.empty() && heap_.front()->deadline_ <= now_; --limit) {
    Timer& timer = *heap_.front();
    remove(timer);
    timer.action_();
  }
}

void Timers::insert(Timer& timer, Nanoseconds deadline) {
  timer.deadline_ = deadline;
  timer.order_ = starts_++;
  if (!timer.running()) {
    timer.position_ = heap_.size();
    heap_.push_back(&timer);
  }
  settle(timer, timer.position_);
}

void Timers::remove(Timer& timer) {
  Timer& last = *heap_.back();
  heap_.pop_back();
  if (&last != &timer) settle(last, timer.position_);
  timer.position_ = Timer::stopped;
}

// Moves the hole at `position` up or down until `timer` belongs in it.
void Timers::settle(Timer& timer, size_t position) {
  while (position > 0 && timer.before(*heap_[(position - 1) / 2])) {
    place(*heap_[(position - 1) / 2], position);
    position = (position - 1) / 2;
  }
  for (size_t child = (2 * position) + 1; child < heap_.size(); child = (2 * position) + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1]->before(*heap_[child])) ++child;
    if (!heap_[child]->before(timer)) break;
    place(*heap_[child], position);
    position = child;
  }
  place(timer, position);
}

void Timers::place(Timer& timer, size_t position) {
  heap_[position] = &timer;
  timer.position_ = position;
}

void Timer::restart(Nanoseconds delay) { timers_.insert(*this, timers_.now() + delay); }

void Timer::start(Nanoseconds delay) {
  if (!running()) restart(delay);
}

void Timer::start_first() {
  if (!running() || deadline_ >= 0) timers_.insert(*this, -1);
}

void Timer::stop() {
  if (running()) timers_.remove(*this);
}

}  // namespace t3emu
