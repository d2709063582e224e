// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Opening and ending a connection.
#include "net/tcp.h"

namespace t3emu {
namespace {

constexpr uint16_t default_mss = 536;
constexpr uint32_t largest_receive_window = (1U << 27) - 1;
constexpr Nanoseconds keepalive_idle = 7200 * second;
constexpr Nanoseconds keepalive_interval = 75 * second;
constexpr unsigned keepalive_probes = 9;
constexpr Nanoseconds fin_wait_limit = 600 * second;

}  // namespace

Tcp::Tcp(Environment& env, TcpOwner& owner)
    : env_(env),
      owner_(owner),
      retransmit_timer_(env.timers, [this] { on_retransmit_timer(); }),
      probe_timer_(env.timers, [this] { on_probe_timer(); }),
      persist_timer_(env.timers, [this] { on_persist_timer(); }),
      idle_timer_(env.timers, [this] { on_idle_timer(); }),
      ack_timer_(env.timers, [this] { acknowledge(); }) {}

void Tcp::connect(const TcpSettings& settings) {
  agreement_.window_scaling = env_.switches.tcp_window_scaling;
  agreement_.timestamps = env_.switches.tcp_timestamps;
  agreement_.sack = env_.switches.tcp_sack;
  ++env_.counters.tcp_active_opens;
  open(State::syn_sent, settings);
}

void Tcp::hold_syn(const TcpSegment& syn) {
  state_ = State::syn_held;
  agree(syn);
}

void Tcp::accept(const TcpSettings& settings) {
  ++env_.counters.tcp_passive_opens;
  open(State::syn_received, settings);
}

void Tcp::open(State state, const TcpSettings& settings) {
  state_ = state;
  settings_ = settings;
  receive_window_ = settings.receive_window;
  initial_sent_ = env_.random.word();
  snd_una_ = initial_sent_;
  snd_nxt_ = first_sent();
  queued_end_ = first_sent();
  timed_sequence_ = snd_nxt_;
  timed_since_ = env_.timers.now();
  emit_syn();
  retransmit_timer_.restart(retransmit_timeout());
}

void Tcp::agree(const TcpSegment& syn) {
  initial_received_ = syn.sequence;
  peer_timestamp_ = syn.timestamp;
  agreement_.peer_mss = syn.mss != 0 ? syn.mss : default_mss;
  agreement_.window_scaling = env_.switches.tcp_window_scaling && syn.window_shift;
  agreement_.peer_window_shift = agreement_.window_scaling ? syn.window_shift.value_or(0) : 0;
  agreement_.timestamps = env_.switches.tcp_timestamps && syn.has_timestamp;
  agreement_.sack = env_.switches.tcp_sack && syn.sack_permitted;
}

void Tcp::receive(const TcpSegment& segment) {
  ++env_.counters.tcp_segments_received;
  switch (state_) {
    case State::closed:
      return;
    case State::finished:
      // Our last ACK was lost, and it may have covered data too.
      if (segment.has(tcp_fin) || !segment.payload.empty()) acknowledge();
      return;
    case State::syn_held:
      if (segment.has(tcp_rst) && segment.sequence == first_received()) fail(TcpFailure::reset);
      return;
    case State::syn_sent:
      receive_in_syn_sent(segment);
      return;
    case State::syn_received:
    case State::established:
      break;
  }
  if (!screen(segment) || (state_ == State::syn_received && !complete_handshake(segment))) return;
  take_acknowledgement(segment);
  take_data(segment);
  finish_if_closed();
}

void Tcp::receive_in_syn_sent(const TcpSegment& segment) {
  if (!segment.has(tcp_ack)) return;
  if (segment.acknowledged != snd_nxt_) {
    // The peer remembers an older connection on this four-tuple.
    if (!segment.has(tcp_rst)) emit_reset(segment.acknowledged);
  } else if (segment.has(tcp_rst)) {
    fail(TcpFailure::reset);
  } else if (segment.has(tcp_syn)) {
    agree(segment);
    establish(segment, segment.window);
    acknowledge();
  }
}

bool Tcp::complete_handshake(const TcpSegment& segment) {
  if (segment.acknowledged != snd_nxt_) {
    emit_reset(segment.acknowledged);
    return false;
  }
  establish(segment, uint32_t{segment.window} << agreement_.peer_window_shift);
  return true;
}

void Tcp::establish(const TcpSegment& segment, uint32_t window) {
  state_ = State::established;
  snd_una_ = snd_nxt_;
  send_window_ = window;
  window_sequence_ = segment.sequence;
  retries_ = 0;
  last_heard_ = env_.timers.now();
  sample_round_trip();
  retransmit_timer_.stop();
  if (settings_.keepalive) idle_timer_.restart(scaled(keepalive_idle));
  owner_.on_established();
}

void Tcp::return_credits(uint32_t bytes, bool acknowledge_now) {
  if (state_ != State::established) return;
  const bool was_narrow = receive_window_ < settings_.receive_window / 2;
  if (!window_stays_open_)
    receive_window_ = std::min(receive_window_ + bytes, largest_receive_window);
  if (acknowledge_now || was_narrow) ack_timer_.start();
}

void Tcp::keep_window_open() {
  if (receive_window_ < settings_.receive_window)
    return_credits(settings_.receive_window - receive_window_, false);
  window_stays_open_ = true;
}

void Tcp::close() {
  fin_queued_ = true;
  transmit();
}

void Tcp::abort(bool send_reset) {
  if (send_reset && state_ != State::closed && state_ != State::finished &&
      state_ != State::syn_sent) {
    if (state_ == State::syn_held) agreement_.timestamps = false;
    ++env_.counters.tcp_resets_sent;
    emit(tcp_rst | tcp_ack, snd_nxt_);
  }
  shut_down(State::closed);
}

void Tcp::finish_if_closed() {
  if (!fin_acknowledged()) return;
  if (fin_received_)
    shut_down(State::finished);
  else
    idle_timer_.restart(scaled(fin_wait_limit));
}

void Tcp::fail(TcpFailure failure) {
  abort(failure == TcpFailure::bad_syn ||
        (failure != TcpFailure::reset && env_.switches.reset_on_timeout));
  owner_.on_failure(failure);
}

void Tcp::shut_down(State state) {
  state_ = state;
  unsent_.clear();
  in_flight_.clear();
  reassembly_.clear();
  for (Timer* timer :
       {&retransmit_timer_, &probe_timer_, &persist_timer_, &idle_timer_, &ack_timer_})
    timer->stop();
}

void Tcp::on_idle_timer() {
  const Nanoseconds until_idle = last_heard_ + scaled(keepalive_idle) - env_.timers.now();
  if (fin_acknowledged()) {
    fail(TcpFailure::fin_wait_timeout);
  } else if (until_idle > 0) {
    idle_timer_.restart(until_idle);
  } else if (retransmit_timer_.running() || persist_timer_.running()) {
    idle_timer_.restart(scaled(keepalive_interval));
  } else if (unanswered_++ >= keepalive_probes) {
    fail(TcpFailure::keepalive_timeout);
  } else {
    emit(tcp_ack, snd_una_ - 1);
    idle_timer_.restart(scaled(keepalive_interval));
  }
}

// The floor keeps a busy machine's scheduling delays from looking like a dead peer.
Nanoseconds Tcp::scaled(Nanoseconds timeout) const {
  return std::max(millisecond, static_cast<Nanoseconds>(static_cast<uint64_t>(timeout) /
                                                        env_.switches.tcp_speedup));
}

}  // namespace t3emu
