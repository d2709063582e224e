// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a connection opens, closes and aborts.
#include "offload/connection.h"

#include "offload/offload_engine.h"

namespace t3emu {
namespace {

CplStatus status_of(TcpFailure failure) {
  constexpr std::array statuses{CplStatus::connection_reset, CplStatus::bad_syn,
                                CplStatus::connect_timeout,  CplStatus::transmit_timeout,
                                CplStatus::persist_timeout,  CplStatus::fin_wait_timeout,
                                CplStatus::keepalive_timeout};
  return statuses.at(static_cast<size_t>(failure));
}

}  // namespace

std::string_view ConnectionOptions::defect(std::optional<unsigned> port) const {
  constexpr unsigned largest_window_shift = 14;
  if (ulp_mode() != 0) return "a ULP mode is set";
  if (!tcam_bypass()) return "TCAM_BYPASS is clear";
  if (window_shift() > largest_window_shift) return "the window shift is above 14";
  return port && *port != channel() ? "the channel is not the port of the L2 entry" : "";
}

Connection::Connection(OffloadEngine& engine, uint32_t tid, const FourTuple& tuple)
    : engine_(engine),
      env_(engine.rdma().env()),
      tid_(tid),
      tuple_(tuple),
      outbox_(env_.timers, engine.rdma().completions(), [this] { before_last_message(); }),
      tcp_(env_, *this) {
  envelope_.source = tuple.local;
  envelope_.destination = tuple.peer;
}

void Connection::connect(uint32_t atid, const ConnectionOptions& options) {
  phase_ = Phase::connecting;
  opener_ = atid;
  options_ = options;
  tcp_.connect(tcp_settings());
}

void Connection::report_syn(uint32_t stid, unsigned port, const TcpFrame& syn) {
  const TcpSegment& segment = syn.segment;
  const uint16_t untagged = bit(env_.junk(), 0) ? 0 : 0xfff;
  opener_ = stid;
  syn_port_ = port;
  envelope_.destination_mac = syn.envelope.source_mac;
  envelope_.source_mac = syn.envelope.destination_mac;
  envelope_.vlan_tag = syn.envelope.vlan_tag;
  tcp_.hold_syn(segment);

  Response message = cpl(Cpl::pass_accept_req, 48);
  put_tuple(message.body, tuple_);
  put_be32(message.body, 16, uint32_t{syn.envelope.tos} << 24 | stid);
  put_be16(message.body, 20, segment.mss);
  message.body[22] = segment.window_shift.value_or(0);
  message.body[23] =
      static_cast<uint8_t>(bit_if(segment.has_timestamp, 7) | bit_if(segment.sack_permitted, 6));
  put_bytes(message.body, 24, syn.envelope.destination_mac);
  put_be16(message.body, 30, syn.envelope.vlan_tag.value_or(untagged));
  put_bytes(message.body, 32, syn.envelope.source_mac);
  message.body[38] = static_cast<uint8_t>(1U << 7 | port << 6);
  put_be32(message.body, 40, segment.sequence);
  outbox_.post(std::move(message));
  outbox_.hold(env_.switches.hold_new_tid);
}

void Connection::accept(Bytes message) {
  if (phase_ == Phase::over) return;
  const ConnectionOptions options{
      .high = be32(message, 16), .low = be32(message, 20), .third = be32(message, 4)};
  std::string_view defect = options.defect(engine_.tables().port_of(options.l2_index()));
  if (phase_ != Phase::deciding)
    defect = "no SYN is waiting for an answer";
  else if (bits(options.low, 7, 0) != 0)
    defect = "only a T3A refuses a SYN this way";
  else if (be32(message, 8) != options.third)
    defect = "the reserved word does not repeat opt2";
  else if (be32(message, 12) != tuple_.peer.address)
    defect = "the peer's address is not that of the SYN";
  if (!defect.empty()) {
    env_.violate(Violation::bad_accept, "TID {}: {}", tid_, defect);
    return;
  }
  phase_ = Phase::accepting;
  options_ = options;
  tcp_.accept(tcp_settings());
}

TcpSettings Connection::tcp_settings() const {
  return {.mss = engine_.tables().mss(options_.mtu_index()),
          .window_shift = options_.window_shift(),
          .receive_window = options_.receive_window(),
          .keepalive = options_.keepalive()};
}

void Connection::on_established() {
  const bool active = phase_ == Phase::connecting;
  const TcpAgreement& agreed = tcp_.agreement();
  const unsigned mtu_index = engine_.tables().mtu_index(options_.mtu_index(), agreed.peer_mss);
  phase_ = Phase::established;
  ++env_.counters.live_established;
  tcp_.set_segment_size(engine_.tables().mss(mtu_index) -
                        (agreed.timestamps ? tcp_timestamp_size : 0));

  Response message = cpl(active ? Cpl::act_establish : Cpl::pass_establish, 32);
  put_tuple(message.body, tuple_);
  put_be32(message.body, 16, uint32_t{options_.tos()} << 24 | opener_);
  put_be16(message.body, 20, options_.l2_index() << 5);
  put_be16(message.body, 22,
           mtu_index << 12 | unsigned{agreed.peer_window_shift} << 8 |
               bit_if(agreed.timestamps, 7) | bit_if(agreed.sack, 6) |
               bit_if(agreed.window_scaling, 5));
  put_be32(message.body, 24, tcp_.first_sent());
  put_be32(message.body, 28, tcp_.first_received());
  outbox_.post(std::move(message));
  outbox_.hold(active && env_.switches.hold_new_tid);
}

void Connection::close() {
  if (phase_ == Phase::over) return;
  if (phase_ != Phase::established || close_requested_) {
    env_.violate(Violation::bad_close, "TID {} is {}", tid_,
                 close_requested_ ? "already closing" : "not established");
    return;
  }
  close_requested_ = true;
  if (in_rdma_mode())
    qp_->close();
  else
    tcp_.close();
}

void Connection::on_drained(bool clean) {
  if (env_.switches.close_status != CloseStatus::never)
    close_status_ = clean ? CplStatus::none : CplStatus::bad_close;
  if (env_.switches.close_status == CloseStatus::at_fin) post_close_status();
  tcp_.close();
}

void Connection::post_close_status() {
  if (const auto status = std::exchange(close_status_, std::nullopt))
    outbox_.post(make_status_cpl(env_, Cpl::rdma_ec_status, tid_, 8, 7, *status));
}

void Connection::on_peer_fin() {
  Response message = cpl(Cpl::peer_close, 8);
  put_be32(message.body, 4, tcp_.next_expected());
  post_half_close(std::move(message));
}

void Connection::on_fin_acknowledged() {
  Response message = make_status_cpl(env_, Cpl::close_con_rpl, tid_, 16, 7, CplStatus::none);
  put_be32(message.body, 8, tcp_.next_sent());
  put_be32(message.body, 12, tcp_.next_expected());
  post_half_close(std::move(message));
}

void Connection::post_half_close(Response message) {
  const bool last = ++halves_closed_ == 2;
  if (last) {
    post_close_status();
    end(false);
  }
  outbox_.post(std::move(message), 0, last);
}

Response Connection::abort_cpl(Cpl opcode, CplStatus status) {
  return make_status_cpl(env_, opcode, tid_, 16, 9, status);
}

// Both replies come even if the connection has just ended by itself.
void Connection::abort(Bytes message) {
  const bool send_reset = !bit(message[9], 0);
  if (std::exchange(abort_requested_, true)) {
    env_.violate(Violation::bad_abort, "TID {} is aborted twice", tid_);
    return;
  }
  tcp_.abort(send_reset && phase_ != Phase::deciding);
  end(true);
  outbox_.post(abort_cpl(Cpl::abort_rpl_rss, CplStatus::none));
  outbox_.post(abort_cpl(Cpl::abort_rpl_rss, CplStatus::none), env_.switches.abort_gap, true);
}

void Connection::on_failure(TcpFailure failure) {
  const bool connecting = phase_ == Phase::connecting;
  const CplStatus status = status_of(failure);
  end(true);
  if (connecting) {
    outbox_.post(make_open_failure(env_, tid_, tuple_, opener_, status));
    return;
  }
  abort_reply_owed_ = true;
  outbox_.post(abort_cpl(Cpl::abort_req_rss,
                         env_.switches.abort_status_differs ? CplStatus::general : status));
  outbox_.post(abort_cpl(Cpl::abort_req_rss, status), env_.switches.abort_gap, true);
}

void Connection::on_retries_failing(bool persisting) {
  outbox_.post(abort_cpl(Cpl::abort_req_rss,
                         persisting ? CplStatus::persist_advice : CplStatus::retransmit_advice));
}

// cxgb3 answers each copy of a notification that no client owns, even for a TID that is in use
// again.
void Connection::abort_reply(bool from_cxgb3) {
  if (!from_cxgb3 && phase_ != Phase::over)
    env_.violate(Violation::bad_abort, "TID {} gets an abort reply, but was not aborted", tid_);
  abort_reply_owed_ = false;
}

void Connection::release() {
  if (env_.switches.strict_binding && qp_ && qp_->bound())
    env_.violate(Violation::bad_tid_release, "TID {} has not had its last message", tid_);
  released_ = true;
  tcp_.abort(phase_ == Phase::deciding && env_.switches.reset_refused_syn);
  end(true);
  outbox_.flush();
  qp_.reset();
}

void Connection::end(bool aborted) {
  if (phase_ == Phase::established) {
    --env_.counters.live_established;
    env_.counters.tcp_established_resets += aborted ? 1 : 0;
  } else if (phase_ == Phase::connecting || phase_ == Phase::accepting) {
    ++env_.counters.tcp_failed_opens;
  }
  phase_ = Phase::over;
  if (qp_) qp_->stop();
  if (released_ || !env_.switches.hold_tuple) engine_.forget_tuple(*this);
}

void Connection::before_last_message() {
  if (!qp_) return;
  qp_->check_ring_kept();
  qp_->unbind();
}

}  // namespace t3emu
