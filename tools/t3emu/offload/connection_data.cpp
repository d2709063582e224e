// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The data of an open connection: streaming, and the switch to RDMA mode.
#include "offload/connection.h"
#include "offload/offload_engine.h"

namespace t3emu {

void Connection::emit(const TcpSegment& segment) {
  // Before the accept there is no L2 entry, and a refusal goes back the way the SYN came.
  std::optional<unsigned> port = syn_port_;
  if (options_.tcam_bypass()) {
    port = engine_.tables().port_of(options_.l2_index());
    engine_.tables().address(options_.l2_index(), envelope_);
  }
  if (!port) {
    ++env_.counters.tcp_no_route;
    return;
  }
  envelope_.tos = options_.tos();
  ++envelope_.ip_id;
  HeaderSpace space{};
  engine_.macs().send(*port, emit_tcp_headers(space, envelope_, segment), segment.payload);
}

bool Connection::may_emit_data() {
  if (engine_.may_use_wire(options_.channel(), tid_)) return true;
  if (!std::exchange(waits_for_wire_, true)) engine_.wait_for_wire(options_.channel(), tid_);
  return false;
}

void Connection::resume_sending() {
  waits_for_wire_ = false;
  tcp_.transmit();
  if (qp_ && env_.dma_enabled) qp_->on_send_progress();
}

void Connection::set_tcb_field(Bytes message) {
  constexpr uint64_t l2_index_mask = 0x7ffU << 7;
  constexpr unsigned l2_index_in_options = 4;
  if (be16(message, 6) == 0 && (be64(message, 8) & l2_index_mask) == l2_index_mask)
    options_.high ^= (options_.l2_index() ^ bits(be64(message, 16), 17, 7)) << l2_index_in_options;
}

void Connection::tx_data(const WorkRequest& request) {
  constexpr size_t head_size = 24;
  if (phase_ == Phase::over) return;
  std::vector<uint8_t> payload;
  if (request.bytes.size() < head_size ||
      !request.read_payload(env_, head_size, be32(request.bytes, 8), payload)) {
    env_.violate(Violation::bad_tx_data, "TID {}: the length does not fit the request", tid_);
    return;
  }
  if (const std::string_view defect = tx_data_defect(request.bytes); !defect.empty()) {
    env_.violate(Violation::bad_tx_data, "TID {}: {}", tid_, defect);
    return;
  }
  data_sent_ = true;
  tcp_.send(Buffer(payload));
  ++unreported_credits_;
  if (request.header().wants_ack()) queue_ack(std::exchange(unreported_credits_, 0));
  if (qp_) qp_->enter_rdma_mode();
}

std::string_view Connection::tx_data_defect(Bytes head) const {
  constexpr unsigned tx_init_bit = 18;
  if (phase_ != Phase::established || close_requested_)
    return "the connection is not open for sending";
  if (in_rdma_mode()) return "the connection is in RDMA mode";
  if (bit(be32(head, 12), tx_init_bit) == data_sent_)
    return "TX_INIT must be set on the first request, and on no other";
  if (bits(be32(head, 20), 2, 0) != options_.channel()) return "the port is not the connection's";
  return be32(head, 16) != tcp_.end_of_queued() ? "the sequence number is not the next one" : "";
}

void Connection::queue_ack(uint16_t credits) {
  pending_acks_.push_back({.end_sequence = tcp_.end_of_queued(), .credits = credits});
  send_acks();
}

// Singly and in order: only its place tells the host what an acknowledgement is for.
void Connection::send_acks() {
  const auto post = [this](uint16_t credits) {
    Response message = cpl(Cpl::tx_dma_ack, 16);
    put_be16(message.body, 4, credits);
    put_be32(message.body, 8, tcp_.next_sent());
    put_be32(message.body, 12, tcp_.unacknowledged());
    outbox_.post(std::move(message));
  };
  for (; !pending_acks_.empty(); pending_acks_.erase(pending_acks_.begin())) {
    if (env_.switches.tx_ack == DoneWhen::ack &&
        sequence_before(tcp_.unacknowledged(), pending_acks_.front().end_sequence))
      return;
    if (env_.switches.zero_credit_acks) post(0);
    post(pending_acks_.front().credits);
  }
}

void Connection::on_send_progress() {
  send_acks();
  if (qp_) qp_->on_send_progress();
}

void Connection::on_data(Bytes data) {
  constexpr size_t head_size = 16;
  constexpr uint64_t longest_message = 16 * kibibyte;
  if (in_rdma_mode()) {
    qp_->receive(data);
    return;
  }
  const uint64_t split = env_.switches.rx_data_split;
  const size_t piece_size = split == 0 ? longest_message : std::min(split, longest_message);
  Nanoseconds pause = options_.coalesces() ? 100 * millisecond : 0;
  while (!data.empty()) {
    const Bytes piece = data.first(std::min(data.size(), piece_size));
    Response message = cpl(Cpl::rx_data, head_size + piece.size());
    put_be32(message.body, 4, piece.size());
    put_be32(message.body, 8, tcp_.end_of_received() - data.size());
    put_be32(message.body, 12, 0);
    put_bytes(message.body, head_size, piece);
    outbox_.post(std::move(message), std::exchange(pause, 0));
    data = data.subspan(piece.size());
  }
}

void Connection::return_credits(Bytes message) {
  constexpr unsigned force_ack_bit = 28;
  tcp_.return_credits(bits(be32(message, 4), 26, 0), bit(be32(message, 4), force_ack_bit));
}

void Connection::rdma_request(const WorkRequest& request) {
  const WrOpcode opcode = request.header().opcode();
  if (phase_ == Phase::over) return;
  if (opcode == WrOpcode::rdma_init)
    rdma_init(request.bytes);
  else if (!in_rdma_mode())
    env_.violate(opcode == WrOpcode::read ? Violation::bad_rtr : Violation::bad_terminate,
                 "TID {} is not in RDMA mode", tid_);
  else if (opcode == WrOpcode::read)
    qp_->send_ready_to_receive(request.bytes);
  else
    qp_->send_terminate(request.bytes);
}

void Connection::rdma_init(Bytes request) {
  if (request.size() != RdmaInit::size) {
    env_.violate(Violation::bad_rdma_init, "TID {}: the request has {} bytes", tid_,
                 request.size());
    return;
  }
  const RdmaInit init(request);
  if (const std::string_view defect = rdma_init_defect(init); !defect.empty()) {
    env_.violate(Violation::bad_rdma_init, "TID {}, QP {}: {}", tid_, init.qpid, defect);
    return;
  }
  qp_ = std::make_unique<QueuePair>(engine_.rdma(), tcp_, tid_, init,
                                    [this](bool clean) { on_drained(clean); });
  qp_->load_announced_receives();
  if (init.posted_receives != 0) queue_ack(1);
  // A responder switches with its next TX_DATA, the MPA reply.
  if (init.initiator()) qp_->enter_rdma_mode();
}

std::string_view Connection::rdma_init_defect(const RdmaInit& init) const {
  constexpr size_t smallest_segment = 128;
  if (phase_ != Phase::established || close_requested_ || qp_)
    return "the connection is not open, or already has a QP";
  if (init.initiator() != data_sent_)
    return "an initiator sends its MPA frame before RDMA_INIT, and a responder after it";
  if (!init.defect().empty()) return init.defect();
  if (init.rqt_offset % ReceiveQueue::entry_size != 0 ||
      !engine_.rdma().memory().rqt().holds(init.rqt_offset,
                                           init.rqt_entries * ReceiveQueue::entry_size))
    return "the RQT range is unaligned or outside the region";
  if (init.segment_size < smallest_segment ||
      init.segment_size > std::max(tcp_.segment_size(), smallest_segment))
    return "the segment size is below 128 or above the connection's";
  if (init.channel() != options_.channel()) return "the channel is not the connection's";
  if (init.first_sequence - tcp_.first_received() > tcp_.end_of_received() - tcp_.first_received())
    return "the sequence number is not that of a byte that the peer has reached";
  return "";
}

}  // namespace t3emu
