// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Sending, and sending again.
#include "net/tcp.h"

namespace t3emu {
namespace {

constexpr Nanoseconds initial_timeout = 3 * second;
constexpr Nanoseconds shortest_timeout = 250 * millisecond;
constexpr Nanoseconds longest_timeout = 64 * second;
constexpr Nanoseconds shortest_persist = 5 * second;
constexpr unsigned syn_retries = 6;
constexpr unsigned data_retries = 15;
constexpr unsigned persist_retries = 8;
constexpr unsigned retries_before_advice = 4;
constexpr unsigned most_probes = 6;
// Bounds a connection's memory when the peer offers a huge window.
constexpr uint32_t largest_flight = 1U << 20;

Nanoseconds backed_off(Nanoseconds timeout, unsigned doublings) {
  return std::min(std::min(timeout, longest_timeout) << std::min(doublings, 16U), longest_timeout);
}

bool is_time_for_advice(const Switches& switches, unsigned retries) {
  return switches.repeat_advice ? retries >= retries_before_advice
                                : retries == retries_before_advice;
}

}  // namespace

void Tcp::emit(uint8_t flags, uint32_t sequence, Bytes payload) {
  TcpSegment segment;
  segment.sequence = sequence;
  segment.flags = flags;
  segment.payload = payload;
  if (segment.has(tcp_ack)) {
    segment.acknowledged = next_expected();
    ack_timer_.stop();
  }
  const unsigned shift =
      agreement_.window_scaling && !segment.has(tcp_syn) ? settings_.window_shift : 0;
  segment.window = static_cast<uint16_t>(std::min<uint32_t>(receive_window_ >> shift, UINT16_MAX));
  segment.has_timestamp = agreement_.timestamps;
  segment.timestamp = static_cast<uint32_t>(env_.timers.now() / millisecond) + 1;
  segment.timestamp_echo = peer_timestamp_;
  if (segment.has(tcp_syn)) {
    segment.mss = settings_.mss;
    segment.sack_permitted = agreement_.sack;
    if (agreement_.window_scaling) segment.window_shift = settings_.window_shift;
  } else if (agreement_.sack && flags == tcp_ack) {
    reassembly_.fill_sacks(first_received(), segment);
  }
  ++env_.counters.tcp_segments_sent;
  owner_.emit(segment);
}

void Tcp::emit_syn() {
  emit(state_ == State::syn_sent ? tcp_syn : tcp_syn | tcp_ack, initial_sent_);
}

void Tcp::emit_reset(uint32_t sequence) {
  ++env_.counters.tcp_resets_sent;
  emit(tcp_rst, sequence);
}

void Tcp::send(Buffer data) {
  if (state_ != State::established || fin_queued_ || data.size() == 0) return;
  queued_end_ += static_cast<uint32_t>(data.size());
  unsent_.push_back(std::move(data));
  transmit();
}

void Tcp::transmit() {
  if (state_ != State::established) return;
  while (!unsent_.empty() && transmit_next()) {
  }
  if (unsent_.empty() && fin_queued_ && !fin_sent_) {
    fin_sent_ = true;
    emit(tcp_fin | tcp_ack, snd_nxt_++);
  }
  watch_flight();
  if (!unsent_.empty() && in_flight_.empty() && send_window_ == 0) {
    persist_timer_.start(scaled(backed_off(shortest_persist, persists_)));
  } else {
    persist_timer_.stop();
    persists_ = 0;
  }
}

bool Tcp::transmit_next() {
  const uint32_t window = std::min(send_window_, largest_flight);
  const size_t room = window - std::min(window, snd_nxt_ - snd_una_);
  size_t size = std::min(unsent_.front().size(), segment_size_);
  // Cut to the window only if no acknowledgement is coming that could widen it.
  if (room < size && (room == 0 || !in_flight_.empty())) return false;
  if (!owner_.may_emit_data()) return false;
  size = std::min(size, room);
  if (size == unsent_.front().size()) {
    in_flight_.push_back(std::move(unsent_.front()));
    unsent_.pop_front();
  } else {
    in_flight_.emplace_back(unsent_.front().bytes().first(size));
    unsent_.front().drop_front(size);
  }
  emit(tcp_ack | tcp_psh, snd_nxt_, in_flight_.back().bytes());
  snd_nxt_ += static_cast<uint32_t>(size);
  if (!timed_sequence_) {
    timed_sequence_ = snd_nxt_;
    timed_since_ = env_.timers.now();
  }
  return true;
}

void Tcp::retransmit() {
  ++env_.counters.tcp_retransmissions;
  timed_sequence_.reset();
  lossy_ = true;
  if (state_ != State::established) {
    emit_syn();
    return;
  }
  front_retransmitted_ = true;
  if (in_flight_.empty())
    emit(tcp_fin | tcp_ack, snd_una_);
  else
    emit(tcp_ack | tcp_psh, snd_una_, in_flight_.front().bytes());
}

// Probes repair a lost tail or a lost retransmission within a few round trips. They start only once
// the connection has lost something, so that a capture of a clean wire shows no segment twice.
void Tcp::watch_flight() {
  if (snd_una_ == snd_nxt_) return;
  retransmit_timer_.start(retransmit_timeout());
  if (lossy_ && probes_ < most_probes) probe_timer_.start(probe_timeout());
}

void Tcp::on_probe_timer() {
  ++probes_;
  if (!agreement_.sack) recovery_end_ = snd_nxt_;
  retransmit();
  watch_flight();
}

void Tcp::on_retransmit_timer() {
  const bool opening = state_ != State::established;
  ++env_.counters.tcp_timeouts;
  if (retries_++ >= (opening ? syn_retries : data_retries)) {
    fail(state_ == State::syn_sent ? TcpFailure::connect_timeout : TcpFailure::transmit_timeout);
    return;
  }
  if (!opening) recovery_end_ = snd_nxt_;
  retransmit();
  retransmit_timer_.restart(retransmit_timeout());
  if (!opening && is_time_for_advice(env_.switches, retries_)) owner_.on_retries_failing(false);
}

void Tcp::on_persist_timer() {
  if (unanswered_++ >= persist_retries) {
    fail(TcpFailure::persist_timeout);
    return;
  }
  emit(tcp_ack, snd_una_ - 1);
  persist_timer_.restart(scaled(backed_off(shortest_persist, ++persists_)));
  if (is_time_for_advice(env_.switches, unanswered_)) owner_.on_retries_failing(true);
}

Nanoseconds Tcp::retransmit_timeout() const {
  const Nanoseconds base = smoothed_rtt_
                               ? std::max(*smoothed_rtt_ + (4 * rtt_variation_), shortest_timeout)
                               : initial_timeout;
  return scaled(backed_off(base, retries_));
}

Nanoseconds Tcp::probe_timeout() const {
  return backed_off((2 * smoothed_rtt_.value_or(shortest_timeout)) + millisecond, probes_);
}

}  // namespace t3emu
