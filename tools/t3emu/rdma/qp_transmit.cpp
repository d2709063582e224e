// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's send side. It builds an FPDU only when TCP has sent the one before.
#include "rdma/queue_pair.h"

namespace t3emu {

void QueuePair::work() {
  constexpr unsigned steps_per_turn = 32;
  if (!env_.dma_enabled || !in_rdma_mode_ || stopped_) return;
  Step last = Step::progress;
  for (unsigned count = 0; count < steps_per_turn && last == Step::progress; ++count) last = step();
  if (last == Step::progress)
    wake();
  else if (last == Step::nothing_to_do && closing_ && !closed_)
    finish_close();
}

QueuePair::Step QueuePair::step() {
  fetch();
  if (halted_ || closed_) return Step::nothing_to_do;
  if (sending_ != Sending::nothing) {
    if (!tcp_.wants_data()) return Step::waiting;
    if (sending_ == Sending::request)
      continue_request();
    else
      continue_response();
    return Step::progress;
  }

  // Requests and read responses take turns, a whole message at a time.
  const bool request_ready = !requests_.empty() && may_start(requests_.front());
  const bool response_ready =
      !incoming_reads_.empty() && incoming_reads_.front().due <= env_.timers.now();
  if (response_ready && !(request_ready && response_went_last_)) {
    sending_ = Sending::response;
    response_went_last_ = true;
    return Step::progress;
  }
  if (request_ready) return start_request();
  if (incoming_reads_.empty()) return Step::nothing_to_do;
  work_timer_.restart(incoming_reads_.front().due - env_.timers.now());
  return Step::waiting;
}

bool QueuePair::may_start(const RingRequest& request) const {
  if (held_ || (request.opcode() == WrOpcode::read && outgoing_reads_.size() >= init_.ord))
    return false;
  if (request.has(wr_read_fence | wr_local_fence) && !outgoing_reads_.empty()) return false;
  return !request.has(wr_local_fence) || unacknowledged_.empty();
}

QueuePair::Step QueuePair::start_request() {
  const RingRequest& request = requests_.front();
  Status status = Status::success;
  response_went_last_ = false;
  if (request.opcode() == WrOpcode::send || request.opcode() == WrOpcode::write) {
    Place place;
    for (size_t i = 0; i < request.segment_count() && status == Status::success; ++i) {
      if (!env_.switches.partial_transfers || request.segment(i).length == 0)
        status = engine_.protection().resolve(init_, request.segment(i), Access::local_read, place);
    }
    sending_ = Sending::request;
  } else if (request.opcode() != WrOpcode::read) {
    status = execute_local(request);
    if (status == Status::success) complete_request();
  } else if (const Segment sink = request.segment(0);
             sink.length == 0 && (sink.stag == 0 || request.remote().stag == 0)) {
    status = Status::bad_stag;
  } else {
    send_read_request(request.remote(), sink,
                      {.sink_stag = sink.stag,
                       .invalidate = request.invalidates_sink(),
                       .ready_to_receive = false});
    requests_.pop_front();
  }
  if (status != Status::success) fail_request(requests_.front(), status);
  return Step::progress;
}

Status QueuePair::execute_local(const RingRequest& request) {
  Protection& protection = engine_.protection();
  if (request.opcode() == WrOpcode::fast_register)
    return protection.fast_register(init_, request.registration(), request.pages());
  if (request.opcode() == WrOpcode::bind)
    return protection.bind(init_, request.stag(), request.registration(),
                           request.window_pbl_index());
  return protection.invalidate(init_, request.stag(), false);
}

void QueuePair::send_read_request(const Segment& source, const Segment& sink, OutgoingRead read) {
  std::array<uint8_t, read_request_size> body{};
  put_be32(body, 0, sink.stag);
  put_be64(body, 4, sink.offset);
  put_be32(body, 12, sink.length);
  put_be32(body, 16, source.stag);
  put_be64(body, 20, source.offset);
  outgoing_reads_.push_back(read);
  ++env_.counters.rdma_reads;
  send_message({.operation = Operation::read_request}, body);
}

// Sends the next FPDU of a message of `length` bytes; `header` describes the message's start.
template <typename Fill>
Status QueuePair::send_fragment(DdpHeader header, uint32_t length, Fill fill) {
  const size_t room = encoder_.longest_ulpdu(init_.segment_size) - header.size();
  const auto size = static_cast<uint32_t>(std::min<size_t>(length - sent_of_message_, room));
  Buffer fpdu = MpaEncoder::allocate(header.size() + size);
  const MutableBytes ulpdu = MpaEncoder::ulpdu_in(fpdu);
  if (const Status status = size == 0 ? Status::success : fill(ulpdu.subspan(header.size()));
      status != Status::success)
    return status;
  header.offset += sent_of_message_;
  sent_of_message_ += size;
  header.last = sent_of_message_ == length;
  header.emit(ulpdu);
  emit(std::move(fpdu));
  env_.counters.rdma_bytes_sent += size;
  if (header.last) {
    sending_ = Sending::nothing;
    sent_of_message_ = 0;
  }
  return Status::success;
}

void QueuePair::continue_request() {
  const RingRequest& request = requests_.front();
  const Segment remote = request.remote();
  const DdpHeader header{.operation = request.operation(),
                         .stag = remote.stag,
                         .offset = remote.offset,
                         .msn = next_sent_msn_[0]};
  const Status status = send_fragment(header, remote.length, [&](MutableBytes target) {
    return gather(request, sent_of_message_, target);
  });
  if (status != Status::success) {
    fail_request(request, status);
  } else if (sending_ == Sending::nothing) {
    next_sent_msn_[0] += header.tagged() ? 0 : 1;
    ++(header.tagged() ? env_.counters.rdma_writes : env_.counters.rdma_sends);
    complete_request();
  }
}

void QueuePair::continue_response() {
  const IncomingRead read = incoming_reads_.front();
  const DdpHeader header{
      .operation = Operation::read_response, .stag = read.sink.stag, .offset = read.sink.offset};
  const Status status = send_fragment(header, read.source.length, [&](MutableBytes target) {
    const Segment part{.stag = read.source.stag,
                       .length = static_cast<uint32_t>(target.size()),
                       .offset = read.source.offset + sent_of_message_};
    Place place;
    const Status found = engine_.protection().resolve(init_, part, Access::remote_read, place);
    return found == Status::success ? engine_.protection().read(place, target) : found;
  });
  if (status != Status::success) {
    fail(Side::transmit, Operation::read_response, status, receive_detail({}, {}));
  } else if (sending_ == Sending::nothing) {
    incoming_reads_.erase(incoming_reads_.begin());
    ++env_.counters.rdma_reads_served;
    held_ = held_ && init_.initiator();
  }
}

// Each piece is checked afresh: the region may have been deregistered since the message began.
Status QueuePair::gather(const RingRequest& request, uint64_t offset, MutableBytes target) {
  if (request.segment_count() == 0) {
    put_bytes(target, 0, request.inline_data().subspan(offset, target.size()));
    return Status::success;
  }
  Status status = Status::success;
  for (size_t i = 0; !target.empty() && status == Status::success; ++i) {
    const Segment segment = request.segment(i);
    const uint64_t skipped = std::min<uint64_t>(offset, segment.length);
    const auto size =
        static_cast<uint32_t>(std::min<uint64_t>(target.size(), segment.length - skipped));
    offset -= skipped;
    if (size == 0) continue;
    Place place;
    status = engine_.protection().resolve(
        init_, {.stag = segment.stag, .length = size, .offset = segment.offset + skipped},
        Access::local_read, place);
    if (status == Status::success) status = engine_.protection().read(place, target.first(size));
    target = target.subspan(size);
  }
  return status;
}

// An untagged message that fits one FPDU.
void QueuePair::send_message(const DdpHeader& header, Bytes payload) {
  DdpHeader numbered = header;
  numbered.msn = next_sent_msn_.at(header.queue())++;
  Buffer fpdu = MpaEncoder::allocate(header.size() + payload.size());
  numbered.emit(MpaEncoder::ulpdu_in(fpdu));
  put_bytes(MpaEncoder::ulpdu_in(fpdu), header.size(), payload);
  emit(std::move(fpdu));
}

void QueuePair::emit(Buffer fpdu) {
  fpdu = encoder_.seal(std::move(fpdu));
  if (init_.crc() && engine_.spoils_crc()) fpdu.bytes().back() ^= 1U;
  ++env_.counters.fpdus_sent;
  tcp_.send(std::move(fpdu));
}

void QueuePair::complete_request() {
  const RingRequest& request = requests_.front();
  std::optional<Cqe> cqe;
  if (request.has(wr_completion)) {
    cqe = {.qpid = init_.qpid,
           .side = Side::transmit,
           .operation = request.operation(),
           .length = env_.junk(),
           .detail = request.cookie()};
    env_.counters.rdma_reads_overtaken +=
        !outgoing_reads_.empty() && !outgoing_reads_.back().ready_to_receive ? 1 : 0;
  }
  requests_.pop_front();
  unacknowledged_.push_back({.end_sequence = tcp_.end_of_queued(), .cqe = cqe});
  release_completions(env_.switches.send_completion == DoneWhen::dma);
}

void QueuePair::release_completions(bool all) {
  for (; !unacknowledged_.empty(); unacknowledged_.pop_front()) {
    const UnacknowledgedRequest& request = unacknowledged_.front();
    if (!all && sequence_before(tcp_.unacknowledged(), request.end_sequence)) return;
    if (request.cqe) engine_.completions().complete(init_.send_cq, *request.cqe);
  }
}

void QueuePair::on_send_progress() {
  release_completions(false);
  if (!stopped_ && (!requests_.empty() || !incoming_reads_.empty())) wake();
}

void QueuePair::send_ready_to_receive(Bytes request) {
  constexpr size_t size = 48;
  constexpr uint32_t marker_stag = 1;
  if (!init_.initiator() || !held_) {
    env_.violate(Violation::bad_rtr, "QP {} is not an initiator that still has to send the read",
                 init_.qpid);
    return;
  }
  if (request.size() != size || WrHeader(request).rdma_flags() != 0 ||
      be32(request, 16) != 0x01000000 || be32(request, 20) == 0 ||
      be32(request, 32) != marker_stag || be32(request, 36) != 0) {
    env_.violate(Violation::bad_rtr,
                 "QP {}: the request is not a plain read of 0 bytes into STag 1", init_.qpid);
    return;
  }
  held_ = false;
  if (halted_ || closing_) return;
  send_read_request({.stag = be32(request, 20), .offset = be64(request, 24)},
                    {.stag = marker_stag, .offset = be64(request, 40)},
                    {.sink_stag = marker_stag, .invalidate = false, .ready_to_receive = true});
  wake();
}

void QueuePair::send_terminate(Bytes request) {
  constexpr size_t head_size = 32;
  const size_t length = request.size() >= head_size ? be32(request, 24) : 0;
  if (length < 4 || length > request.size() - head_size || be32(request, 16) != 0x07000000 ||
      be32(request, 28) != 0 || WrHeader(request).rdma_flags() != (wr_completion | wr_notify)) {
    env_.violate(Violation::bad_terminate,
                 "QP {}: the request is not an inline Terminate with COMPLETION and NOTIFY",
                 init_.qpid);
    return;
  }
  if (stopped_) return;
  if (!closed_) {
    ++env_.counters.rdma_terminates_sent;
    send_message({.operation = Operation::terminate}, request.subspan(head_size, length));
  }
  release_completions(true);
  engine_.completions().report(init_.send_cq, {.qpid = init_.qpid,
                                               .side = Side::transmit,
                                               .operation = Operation::terminate,
                                               .length = env_.junk(),
                                               .detail = be64(request, 8)});
  halt();
}

}  // namespace t3emu
