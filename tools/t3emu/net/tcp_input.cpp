// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Segments of a synchronised connection.
#include "net/tcp.h"

#include <cstdlib>

namespace t3emu {

// Deals with resets, SYNs and segments outside the window. True if the segment is to be processed.
bool Tcp::screen(const TcpSegment& segment) {
  const int64_t start = static_cast<int32_t>(segment.sequence - next_expected());
  const int64_t end =
      start + static_cast<int64_t>(segment.payload.size()) + (segment.has(tcp_fin) ? 1 : 0);
  // One past the window is where a peer's ACKs lie after it has filled the window and sent its FIN.
  const bool in_window = start >= 0 && start <= int64_t{receive_window_} + 1;

  if (segment.has(tcp_rst)) {
    if (in_window) fail(TcpFailure::reset);
    return false;
  }
  if (segment.has(tcp_syn) && in_window) {
    fail(TcpFailure::bad_syn);
    return false;
  }
  if (segment.has(tcp_syn) || (!in_window && (start > 0 || end <= 0))) {
    if (state_ == State::syn_received)
      emit_syn();
    else
      acknowledge();
    return false;
  }
  if (!segment.has(tcp_ack)) return false;
  if (state_ == State::established && sequence_before(snd_nxt_, segment.acknowledged)) {
    acknowledge();
    return false;
  }
  if (segment.has_timestamp && start <= 0 && !sequence_before(segment.timestamp, peer_timestamp_))
    peer_timestamp_ = segment.timestamp;
  last_heard_ = env_.timers.now();
  unanswered_ = 0;
  return true;
}

void Tcp::take_acknowledgement(const TcpSegment& segment) {
  if (sequence_before(segment.acknowledged, snd_una_)) return;
  const bool advanced = segment.acknowledged != snd_una_;
  const uint32_t window = uint32_t{segment.window} << agreement_.peer_window_shift;
  const bool duplicate =
      !advanced && segment.payload.empty() && !segment.has(tcp_fin) && window == send_window_;
  const bool was_blocked = !wants_data();

  if (advanced || !sequence_before(segment.sequence, window_sequence_)) {
    send_window_ = window;
    window_sequence_ = segment.sequence;
  }
  if (advanced) advance_unacknowledged(segment.acknowledged);
  recover(segment, advanced, duplicate);
  if (was_blocked) transmit();
  if (advanced || (was_blocked && wants_data())) owner_.on_send_progress();
  if (advanced && fin_acknowledged()) owner_.on_fin_acknowledged();
}

void Tcp::advance_unacknowledged(uint32_t acknowledged) {
  size_t count = acknowledged - snd_una_;
  snd_una_ = acknowledged;
  for (; !in_flight_.empty() && count >= in_flight_.front().size(); in_flight_.pop_front())
    count -= in_flight_.front().size();
  if (!in_flight_.empty()) in_flight_.front().drop_front(count);

  sample_round_trip();
  retries_ = 0;
  probes_ = 0;
  duplicate_acks_ = 0;
  front_retransmitted_ = false;
  if (recovery_end_ && !sequence_before(snd_una_, *recovery_end_)) recovery_end_.reset();
  retransmit_timer_.stop();
  probe_timer_.stop();
  watch_flight();
}

// Fast retransmit. A selective acknowledgement proves a gap; without them this is NewReno's rule.
void Tcp::recover(const TcpSegment& segment, bool advanced, bool duplicate) {
  constexpr unsigned duplicate_threshold = 3;
  if (snd_una_ == snd_nxt_ || front_retransmitted_) return;
  bool gap = advanced && recovery_end_;
  if (agreement_.sack) {
    for (size_t i = 0; i < segment.sack_count; ++i)
      gap = gap || sequence_before(snd_una_, segment.sacks.at(i).begin);
  } else if (duplicate && ++duplicate_acks_ >= duplicate_threshold) {
    gap = true;
    recovery_end_ = snd_nxt_;
  }
  if (!gap) return;
  retransmit();
  probe_timer_.restart(probe_timeout());
}

void Tcp::take_data(const TcpSegment& segment) {
  if (segment.payload.empty() && !segment.has(tcp_fin)) return;
  const int64_t start = static_cast<int32_t>(segment.sequence - next_expected());
  if (fin_received_ || start > int64_t{receive_window_}) {
    acknowledge();
    return;
  }
  Bytes data = segment.payload.subspan(
      std::min(segment.payload.size(), static_cast<size_t>(std::max<int64_t>(-start, 0))));
  const auto offset = static_cast<size_t>(std::max<int64_t>(start, 0));
  if (data.size() > receive_window_ - offset)
    data = data.first(receive_window_ - offset);
  else if (segment.has(tcp_fin))
    fin_position_ = received_ + offset + data.size();

  const bool had_gap = offset > 0 || !reassembly_.empty();
  if (offset > 0) {
    reassembly_.insert(received_ + offset, data);
  } else {
    deliver(data);
    if (had_gap) deliver(reassembly_.take(received_));
  }
  fin_received_ = fin_position_ == received_;
  if (had_gap || fin_received_)
    acknowledge();
  else
    ack_timer_.start();  // once for a whole batch of frames
  if (fin_received_) owner_.on_peer_fin();
}

void Tcp::deliver(Bytes data) {
  if (data.empty()) return;
  received_ += data.size();
  if (!window_stays_open_)
    receive_window_ -= std::min(receive_window_, static_cast<uint32_t>(data.size()));
  owner_.on_data(data);
}

// RFC 6298, on one segment at a time.
void Tcp::sample_round_trip() {
  if (!timed_sequence_ || sequence_before(snd_una_, *timed_sequence_)) return;
  timed_sequence_.reset();
  const Nanoseconds sample = env_.timers.now() - timed_since_;
  const Nanoseconds previous = smoothed_rtt_.value_or(sample);
  rtt_variation_ =
      smoothed_rtt_ ? ((3 * rtt_variation_) + std::abs(previous - sample)) / 4 : sample / 2;
  smoothed_rtt_ = ((7 * previous) + sample) / 8;
}

}  // namespace t3emu
