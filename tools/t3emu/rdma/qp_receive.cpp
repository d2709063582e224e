// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a QP does with the FPDUs that arrive.
#include "offload/cpl.h"
#include "rdma/queue_pair.h"

namespace t3emu {
namespace {

// The card compares only four bits.
bool msn_matches(uint32_t received, uint32_t expected) {
  return bits(received ^ expected, 3, 0) == 0;
}

// Unlike other messages, it has its opcode and TID in the response's header only.
Response make_terminate_message(uint32_t tid, const DdpHeader& header, Bytes payload) {
  constexpr size_t longest_payload = 52;
  payload = payload.first(std::min(payload.size(), longest_payload));
  Response response{.header = {static_cast<uint8_t>(Cpl::rdma_terminate)},
                    .body = std::vector<uint8_t>(flit_size + payload.size())};
  if (response.body.size() > Response::longest_immediate) response.form = Response::Form::buffered;
  put_be32(response.header, 4, tid << 8 | (response.body.size() + flit_size - 1) / flit_size);
  put_be32(response.body, 0, header.msn);
  put_be32(response.body, 4, header.offset);
  put_bytes(response.body, flit_size, payload);
  return response;
}

}  // namespace

void QueuePair::receive(Bytes data) {
  while (!halted_) {
    const auto frame = decoder_.next(data);
    if (!frame) return;
    DdpHeader header;
    Status status = header.parse(frame->ulpdu);
    if (frame->status != Status::success) status = frame->status;
    env_.counters.fpdus_received += frame->status == Status::success ? 1 : 0;
    env_.counters.mpa_crc_errors += frame->status == Status::bad_crc ? 1 : 0;
    if (status == Status::success) status = dispatch(header, frame->ulpdu.subspan(header.size()));
    if (halted_) return;
    if (status != Status::success) {
      fail_incoming(header, status);
    } else if (held_ && !init_.initiator() && header.operation != Operation::read_request &&
               !env_.switches.rtr_needs_read) {
      held_ = false;  // a read request ends the hold once it is answered
      wake();
    }
  }
}

Status QueuePair::dispatch(const DdpHeader& header, Bytes payload) {
  if (!header.tagged() && !msn_matches(header.msn, next_received_msn_.at(header.queue())))
    return Status::bad_msn;
  switch (header.operation) {
    case Operation::write:
      return take_write(header, payload);
    case Operation::read_response:
      return take_read_response(header, payload);
    case Operation::read_request:
      return take_read_request(header, payload);
    case Operation::terminate:
      return take_terminate(header, payload);
    default:
      return take_send(header, payload);
  }
}

void QueuePair::fail_incoming(const DdpHeader& header, Status status) {
  if (header.operation == Operation::read_request)
    fail(Side::transmit, Operation::read_response, status, receive_detail({}, {}));
  else if (header.operation == Operation::read_response && !outgoing_reads_.empty())
    fail(Side::receive, header.operation, status,
         receive_detail(outgoing_reads_.front().sink_stag, {}));
  else
    fail(Side::receive, header.operation, status,
         receive_detail({}, header.tagged() ? std::nullopt : std::optional(header.msn)));
}

Status QueuePair::take_tagged(const DdpHeader& header, Bytes payload) {
  Place place;
  Status status = engine_.protection().resolve(init_,
                                               {.stag = header.stag,
                                                .length = static_cast<uint32_t>(payload.size()),
                                                .offset = header.offset},
                                               Access::remote_write, place);
  if (status == Status::success) status = engine_.protection().write(place, payload);
  env_.counters.rdma_bytes_received += status == Status::success ? payload.size() : 0;
  return status;
}

Status QueuePair::take_write(const DdpHeader& header, Bytes payload) {
  const Status status =
      init_.allows_writes() ? take_tagged(header, payload) : Status::access_denied;
  env_.counters.rdma_writes_placed += status == Status::success && header.last ? 1 : 0;
  return status;
}

Status QueuePair::take_read_response(const DdpHeader& header, Bytes payload) {
  if (outgoing_reads_.empty()) return Status::bad_opcode;
  const OutgoingRead read = outgoing_reads_.front();
  Status status =
      payload.empty() && header.stag != 0 ? Status::success : take_tagged(header, payload);
  if (status == Status::success && header.last && read.invalidate)
    status = engine_.protection().invalidate(init_, read.sink_stag, false);
  if (status != Status::success || !header.last) return status;
  outgoing_reads_.erase(outgoing_reads_.begin());
  engine_.completions().complete(init_.send_cq, {.qpid = init_.qpid,
                                                 .operation = Operation::read_response,
                                                 .length = env_.junk(),
                                                 .detail = receive_detail(read.sink_stag, {})});
  wake();
  return Status::success;
}

Status QueuePair::take_send(const DdpHeader& header, Bytes payload) {
  fetch_for_incoming_send();
  if (halted_ || receives_.empty()) return Status::no_receive;
  Status status = receives_.place(header.offset, payload);
  env_.counters.rdma_bytes_received += status == Status::success ? payload.size() : 0;
  const auto invalidated =
      invalidates(header.operation) ? std::optional(header.stag) : std::nullopt;
  if (status == Status::success && header.last && invalidated)
    status = engine_.protection().invalidate(init_, *invalidated, true);
  if (status != Status::success || !header.last) return status;
  receives_.complete();
  ++next_received_msn_[0];
  ++env_.counters.rdma_receives;
  engine_.completions().complete(init_.receive_cq,
                                 {.qpid = init_.qpid,
                                  .operation = header.operation,
                                  .length = static_cast<uint32_t>(header.offset + payload.size()),
                                  .detail = receive_detail(invalidated, header.msn)});
  return Status::success;
}

// A real card fetches a receive long before a peer can hear of it. Here the doorbell may be slower
// than the wire, so look at the ring before declaring that there is none. That must not make up for
// a doorbell that was dropped.
void QueuePair::fetch_for_incoming_send() {
  constexpr unsigned most_steps = 1U << 20;
  if (!receives_.empty()) return;
  if (!doorbell_lost_ || doorbell_timer_.running()) fetching_ = true;
  for (unsigned count = 0; count < most_steps && receives_.empty() && step() == Step::progress;
       ++count) {
  }
  if (!halted_) wake();
}

Status QueuePair::take_read_request(const DdpHeader& header, Bytes payload) {
  if (header.offset != 0) return Status::bad_message_offset;
  if (payload.size() != read_request_size || !header.last) return Status::bad_pdu_length;
  if (incoming_reads_.size() >= init_.ird) return Status::ird_exceeded;
  const uint32_t length = be32(payload, 12);
  const IncomingRead read{
      .source = {.stag = be32(payload, 16), .length = length, .offset = be64(payload, 20)},
      .sink = {.stag = be32(payload, 0), .length = length, .offset = be64(payload, 4)},
      .due = env_.timers.now() + env_.switches.read_delay};
  Place place;
  if (length != 0 || read.source.stag == 0) {
    if (const Status status =
            engine_.protection().resolve(init_, read.source, Access::remote_read, place);
        status != Status::success)
      return status;
  }
  ++next_received_msn_[1];
  if (!closing_) incoming_reads_.push_back(read);
  wake();
  return Status::success;
}

Status QueuePair::take_terminate(const DdpHeader& header, Bytes payload) {
  if (header.offset != 0) return Status::bad_message_offset;
  ++env_.counters.rdma_terminates_received;
  Completions& completions = engine_.completions();
  const TerminateMessage order = env_.switches.terminate_message;
  if (order == TerminateMessage::before)
    completions.post(make_terminate_message(tid_, header, payload));
  completions.report(init_.receive_cq, {.qpid = init_.qpid,
                                        .operation = Operation::terminate,
                                        .length = env_.junk(),
                                        .detail = receive_detail({}, header.msn)});
  if (order == TerminateMessage::after)
    completions.post(make_terminate_message(tid_, header, payload));
  unacknowledged_.clear();
  halt();
  return Status::success;
}

}  // namespace t3emu
