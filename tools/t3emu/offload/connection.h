// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "offload/cpl.h"
#include "offload/outbox.h"
#include "rdma/queue_pair.h"

namespace t3emu {

class OffloadEngine;

// The option words of an active open or an accept.
struct ConnectionOptions {
  [[nodiscard]] unsigned mtu_index() const { return bits(high, 31, 28); }
  [[nodiscard]] bool keepalive() const { return bit(high, 22); }
  [[nodiscard]] uint8_t window_shift() const { return static_cast<uint8_t>(bits(high, 21, 18)); }
  [[nodiscard]] bool tcam_bypass() const { return bit(high, 16); }
  [[nodiscard]] unsigned channel() const { return bits(high, 15, 15); }
  [[nodiscard]] unsigned l2_index() const { return bits(high, 14, 4); }
  [[nodiscard]] uint8_t tos() const { return static_cast<uint8_t>(bits(low, 31, 26) << 2); }
  [[nodiscard]] uint32_t receive_window() const { return bits(low, 25, 12) << 10; }
  [[nodiscard]] unsigned ulp_mode() const { return bits(low, 11, 8); }
  [[nodiscard]] bool coalesces() const { return bits(third, 10, 8) != 4; }
  // Empty if the card can work with them. `port` is that of the L2 entry, if it has one yet.
  [[nodiscard]] std::string_view defect(std::optional<unsigned> port) const;

  uint32_t high = 0;
  uint32_t low = 0;
  uint32_t third = 0;
};

// One hardware TID: a TCP connection as the host steers and hears of it.
class Connection final : public TcpOwner {
 public:
  Connection(OffloadEngine& engine, uint32_t tid, const FourTuple& tuple);

  [[nodiscard]] const FourTuple& tuple() const { return tuple_; }
  // The host learns the TID of an active open only from its outcome.
  [[nodiscard]] bool held_by_host() const { return !released_ && phase_ != Phase::connecting; }
  // Whether the TID can be handed out again.
  [[nodiscard]] bool reusable() const { return released_ && !abort_reply_owed_; }

  void connect(uint32_t atid, const ConnectionOptions& options);
  void report_syn(uint32_t stid, unsigned port, const TcpFrame& syn);
  void receive(const TcpSegment& segment) { tcp_.receive(segment); }
  void resume_sending();

  // From the host. CPL messages start at their opcode.
  void host_spoke() { outbox_.hold(false); }
  void accept(Bytes message);
  void tx_data(const WorkRequest& request);
  void return_credits(Bytes message);
  void set_tcb_field(Bytes message);
  void rdma_request(const WorkRequest& request);
  void close();
  void abort(Bytes message);
  void abort_reply(bool from_cxgb3);
  void release();

  void emit(const TcpSegment& segment) override;
  bool may_emit_data() override;
  void on_established() override;
  void on_data(Bytes data) override;
  void on_send_progress() override;
  void on_peer_fin() override;
  void on_fin_acknowledged() override;
  void on_retries_failing(bool persisting) override;
  void on_failure(TcpFailure failure) override;

 private:
  enum class Phase : uint8_t { deciding, connecting, accepting, established, over };

  struct PendingAck {
    uint32_t end_sequence;
    uint16_t credits;
  };

  [[nodiscard]] TcpSettings tcp_settings() const;
  [[nodiscard]] bool in_rdma_mode() const { return qp_ && qp_->in_rdma_mode(); }
  Response cpl(Cpl opcode, size_t size) { return make_cpl(env_, opcode, tid_, size); }
  Response abort_cpl(Cpl opcode, CplStatus status);
  [[nodiscard]] std::string_view tx_data_defect(Bytes head) const;
  void queue_ack(uint16_t credits);
  void send_acks();
  void rdma_init(Bytes request);
  [[nodiscard]] std::string_view rdma_init_defect(const RdmaInit& init) const;
  void on_drained(bool clean);
  void post_close_status();
  void post_half_close(Response message);
  void end(bool aborted);
  void before_last_message();

  OffloadEngine& engine_;
  Environment& env_;
  uint32_t tid_;
  FourTuple tuple_;
  Phase phase_ = Phase::deciding;
  uint32_t opener_ = 0;  // the atid or stid
  ConnectionOptions options_;
  Envelope envelope_;
  unsigned syn_port_ = 0;
  bool waits_for_wire_ = false;

  bool data_sent_ = false;
  uint16_t unreported_credits_ = 0;
  std::vector<PendingAck> pending_acks_;
  bool close_requested_ = false;
  std::optional<CplStatus> close_status_;
  unsigned halves_closed_ = 0;
  bool abort_requested_ = false;
  bool abort_reply_owed_ = false;
  bool released_ = false;

  Outbox outbox_;
  Tcp tcp_;
  std::unique_ptr<QueuePair> qp_;
};

}  // namespace t3emu
