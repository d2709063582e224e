// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One TCP connection, with the timers that cxgb3 programs. It knows nothing of addresses or of the
// host. There is no congestion window: the wire pushes back instead.
#pragma once

#include "base/environment.h"
#include "net/packet.h"
#include "net/reassembly.h"

#include <deque>

namespace t3emu {

constexpr bool sequence_before(uint32_t left, uint32_t right) {
  return static_cast<int32_t>(left - right) < 0;
}

enum class TcpFailure : uint8_t {
  reset,
  bad_syn,
  connect_timeout,
  transmit_timeout,
  persist_timeout,
  fin_wait_timeout,
  keepalive_timeout
};

// A callback may send and close, but must neither abort nor destroy the connection.
class TcpOwner : Pinned {
 public:
  virtual ~TcpOwner() = default;

  virtual void emit(const TcpSegment& segment) = 0;
  // After false, the owner calls Tcp::transmit() once the wire has room.
  virtual bool may_emit_data() = 0;
  virtual void on_established() = 0;
  virtual void on_data(Bytes data) = 0;
  // More data is acknowledged, or wants_data() has become true.
  virtual void on_send_progress() = 0;
  virtual void on_peer_fin() = 0;
  virtual void on_fin_acknowledged() = 0;
  virtual void on_retries_failing(bool persisting) = 0;
  virtual void on_failure(TcpFailure failure) = 0;
};

struct TcpSettings {
  uint16_t mss = 0;
  uint8_t window_shift = 0;
  uint32_t receive_window = 0;
  bool keepalive = false;
};

struct TcpAgreement {
  uint16_t peer_mss = 0;
  uint8_t peer_window_shift = 0;
  bool window_scaling = false;
  bool timestamps = false;
  bool sack = false;
};

class Tcp {
 public:
  Tcp(Environment& env, TcpOwner& owner);

  void connect(const TcpSettings& settings);
  // Takes note of a SYN, and stays silent until accept().
  void hold_syn(const TcpSegment& syn);
  void accept(const TcpSettings& settings);
  void receive(const TcpSegment& segment);

  // Data that fits the segment size and the window travels in a segment of its own.
  void send(Buffer data);
  void close();
  void abort(bool send_reset);
  // Sends what the window and the wire allow.
  void transmit();

  void set_segment_size(size_t size) { segment_size_ = size; }
  void return_credits(uint32_t bytes, bool acknowledge_now);
  // From now on received data no longer shrinks the window.
  void keep_window_open();

  [[nodiscard]] bool wants_data() const { return unsent_.empty(); }
  [[nodiscard]] const TcpAgreement& agreement() const { return agreement_; }
  [[nodiscard]] size_t segment_size() const { return segment_size_; }
  [[nodiscard]] uint32_t first_sent() const { return initial_sent_ + 1; }
  [[nodiscard]] uint32_t unacknowledged() const { return snd_una_; }
  [[nodiscard]] uint32_t next_sent() const { return snd_nxt_; }
  [[nodiscard]] uint32_t end_of_queued() const { return queued_end_; }
  [[nodiscard]] uint32_t first_received() const { return initial_received_ + 1; }
  [[nodiscard]] uint32_t end_of_received() const {
    return first_received() + static_cast<uint32_t>(received_);
  }
  [[nodiscard]] uint32_t next_expected() const {
    return end_of_received() + (fin_received_ ? 1 : 0);
  }

 private:
  enum class State : uint8_t { closed, syn_held, syn_sent, syn_received, established, finished };

  // tcp.cpp: opening and ending
  void open(State state, const TcpSettings& settings);
  void agree(const TcpSegment& syn);
  void receive_in_syn_sent(const TcpSegment& segment);
  bool complete_handshake(const TcpSegment& segment);
  void establish(const TcpSegment& segment, uint32_t window);
  void finish_if_closed();
  void fail(TcpFailure failure);
  void shut_down(State state);
  void on_idle_timer();
  [[nodiscard]] Nanoseconds scaled(Nanoseconds timeout) const;

  // tcp_input.cpp
  bool screen(const TcpSegment& segment);
  void take_acknowledgement(const TcpSegment& segment);
  void advance_unacknowledged(uint32_t acknowledged);
  void recover(const TcpSegment& segment, bool advanced, bool duplicate);
  void take_data(const TcpSegment& segment);
  void deliver(Bytes data);
  void sample_round_trip();

  // tcp_output.cpp
  void emit(uint8_t flags, uint32_t sequence, Bytes payload = {});
  void emit_syn();
  void emit_reset(uint32_t sequence);
  void acknowledge() { emit(tcp_ack, snd_nxt_); }
  bool transmit_next();
  void retransmit();
  void watch_flight();
  void on_retransmit_timer();
  void on_probe_timer();
  void on_persist_timer();
  [[nodiscard]] Nanoseconds retransmit_timeout() const;
  [[nodiscard]] Nanoseconds probe_timeout() const;
  [[nodiscard]] bool fin_acknowledged() const { return fin_sent_ && snd_una_ == snd_nxt_; }

  Environment& env_;
  TcpOwner& owner_;
  State state_ = State::closed;
  TcpSettings settings_;
  TcpAgreement agreement_;

  uint32_t initial_sent_ = 0;
  uint32_t snd_una_ = 0;
  uint32_t snd_nxt_ = 0;
  uint32_t queued_end_ = 0;
  uint32_t send_window_ = 0;
  uint32_t window_sequence_ = 0;  // of the segment that last set the send window
  size_t segment_size_ = 536;
  std::deque<Buffer> unsent_;
  std::deque<Buffer> in_flight_;
  bool fin_queued_ = false;
  bool fin_sent_ = false;

  uint32_t initial_received_ = 0;
  uint64_t received_ = 0;  // bytes delivered
  uint32_t receive_window_ = 0;
  bool window_stays_open_ = false;
  Reassembly reassembly_;
  std::optional<uint64_t> fin_position_;
  bool fin_received_ = false;
  uint32_t peer_timestamp_ = 0;
  Nanoseconds last_heard_ = 0;

  std::optional<Nanoseconds> smoothed_rtt_;
  Nanoseconds rtt_variation_ = 0;
  std::optional<uint32_t> timed_sequence_;
  Nanoseconds timed_since_ = 0;
  unsigned retries_ = 0;
  unsigned probes_ = 0;
  unsigned persists_ = 0;
  unsigned unanswered_ = 0;  // persist or keepalive probes
  unsigned duplicate_acks_ = 0;
  bool front_retransmitted_ = false;
  std::optional<uint32_t> recovery_end_;
  bool lossy_ = false;

  Timer retransmit_timer_;
  Timer probe_timer_;
  Timer persist_timer_;
  Timer idle_timer_;  // keepalive, or FIN_WAIT_2
  Timer ack_timer_;
};

}  // namespace t3emu
