// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's ring, its errors and its end.
#include "rdma/queue_pair.h"

namespace t3emu {

QueuePair::QueuePair(RdmaEngine& engine, Tcp& tcp, uint32_t tid, const RdmaInit& init,
                     Drained drained)
    : engine_(engine),
      env_(engine.env()),
      tcp_(tcp),
      tid_(tid),
      init_(init),
      drained_(std::move(drained)),
      held_(init.ready_to_receive()),
      receives_(env_, engine.memory(), engine.protection(), init_),
      encoder_(init.transmit_markers(), init.crc()),
      decoder_(init.receive_markers(), init.crc()),
      doorbell_timer_(env_.timers,
                      [this] {
                        fetching_ = true;
                        work();
                      }),
      work_timer_(env_.timers, [this] { work(); }) {
  engine_.bind(*this);
}

void QueuePair::load_announced_receives() {
  while (fetched_ < init_.posted_receives && !halted_) {
    if (!fetch_one() || !requests_.empty()) {
      env_.violate(Violation::bad_rdma_init,
                   "QP {} announces {} receives, but its ring begins with {}", init_.qpid,
                   init_.posted_receives, fetched_ - requests_.size());
      return;
    }
  }
}

void QueuePair::enter_rdma_mode() {
  in_rdma_mode_ = true;
  tcp_.keep_window_open();
  ring();
  if (init_.first_sequence == tcp_.end_of_received() || halted_) return;
  // The peer sent bytes behind its MPA frame, and they went to the host as streaming data.
  env_.platform.log(fmt::format("TID {}: {} bytes came between the MPA frame and RDMA mode", tid_,
                                tcp_.end_of_received() - init_.first_sequence));
  fail(Side::receive, Operation::send, Status::bad_pdu_length, receive_detail({}, {}));
}

void QueuePair::ring() {
  doorbell_lost_ = false;
  if (in_rdma_mode_ && !halted_) doorbell_timer_.start(env_.switches.ring_delay);
}

uint64_t QueuePair::slot_address(uint64_t count) const {
  return init_.ring_address + ((count % init_.ring_slots) * descriptor_size);
}

bool QueuePair::peek(uint64_t count, Descriptor& slot) {
  return fetch_descriptor(env_, slot_address(count), (count / init_.ring_slots) % 2 == 0, slot,
                          "a QP's ring");
}

bool QueuePair::fetch_one() {
  Descriptor slot{};
  if (!peek(fetched_, slot)) return false;
  ++fetched_;
  last_header_ = WrHeader(slot).value();
  const RingRequest request(slot);
  if (const std::string_view defect = request.defect(init_.privileged()); !defect.empty()) {
    env_.violate(Violation::bad_ring_wr, "QP {}, request {}, header {:016x}: {}", init_.qpid,
                 fetched_ - 1, last_header_, defect);
    if (request.opcode() == WrOpcode::receive)
      fail(Side::receive, Operation::send, Status::internal_error, receive_detail({}, {}));
    else
      fail_request(request, Status::internal_error);
  } else if (request.opcode() == WrOpcode::receive) {
    if (const Status status = receives_.post(request); status != Status::success)
      fail(Side::receive, Operation::send, status, receive_detail({}, {}));
  } else if (!closed_) {
    requests_.push_back(request);
  }
  return true;
}

// One ring carries both queues, so a request that has to wait holds up the receives behind it.
void QueuePair::fetch() {
  const size_t most_waiting = env_.switches.receives_overtake ? init_.ring_slots : 1;
  for (uint32_t count = 0;
       fetching_ && !halted_ && requests_.size() < most_waiting && count <= init_.ring_slots;
       ++count)
    fetching_ = fetch_one();
}

bool QueuePair::has_unfinished_use_of(uint32_t stag_index) {
  if (halted_ || closed_) return false;
  if (std::any_of(outgoing_reads_.begin(), outgoing_reads_.end(),
                  [&](const OutgoingRead& read) { return read.sink_stag >> 8 == stag_index; }) ||
      std::any_of(requests_.begin(), requests_.end(),
                  [&](const RingRequest& request) { return request.names(stag_index); }))
    return true;
  Descriptor slot{};
  for (uint64_t count = fetched_; count < fetched_ + init_.ring_slots && peek(count, slot);
       ++count) {
    if (RingRequest(slot).names(stag_index)) return true;
  }
  return false;
}

// The card sends no Terminate and leaves TCP open: both are the host's decision.
void QueuePair::fail(Side side, Operation operation, Status status, uint64_t detail) {
  ++env_.counters.rdma_errors;
  release_completions(true);
  const bool on_send_cq = side == Side::transmit || operation == Operation::read_response;
  engine_.completions().report(on_send_cq ? init_.send_cq : init_.receive_cq,
                               {.qpid = init_.qpid,
                                .side = side,
                                .operation = operation,
                                .status = status,
                                .length = env_.junk(),
                                .detail = detail});
  halt();
}

void QueuePair::fail_request(const RingRequest& request, Status status) {
  const bool cookie_unknown = request.opcode() == WrOpcode::read && env_.switches.junk;
  fail(Side::transmit, request.operation(), status,
       cookie_unknown ? env_.random.next() : request.cookie());
}

void QueuePair::halt() {
  halted_ = true;
  doorbell_timer_.stop();
  wake();  // a close may have been waiting for the work
}

// The STag and MSN of a receive-side CQE. Junk is never STag 1, which marks the ready-to-receive
// read.
uint64_t QueuePair::receive_detail(std::optional<uint32_t> stag, std::optional<uint32_t> msn) {
  return uint64_t{stag ? *stag : env_.junk() & ~1U} << 32 | (msn ? *msn : env_.junk());
}

void QueuePair::close() {
  closing_ = true;
  fetching_ = true;
  if (env_.switches.close_drains && !stopped_) {
    wake();
    return;
  }
  fetch();
  finish_close();
  wake();
}

void QueuePair::finish_close() {
  const bool reads_open =
      std::any_of(outgoing_reads_.begin(), outgoing_reads_.end(),
                  [](const OutgoingRead& read) { return !read.ready_to_receive; });
  const bool clean = halted_ || (requests_.empty() && incoming_reads_.empty() && !reads_open);
  closed_ = true;
  sending_ = Sending::nothing;
  requests_.clear();
  incoming_reads_.clear();
  drained_(clean);
}

void QueuePair::stop() {
  halted_ = true;
  stopped_ = true;
  unacknowledged_.clear();
  doorbell_timer_.stop();
  work_timer_.stop();
}

// A real card may read the ring until now. The slot fetched last must be as it was, or hold a
// request of the next lap.
void QueuePair::check_ring_kept() {
  if (!bound_ || !env_.switches.strict_binding || !env_.dma_enabled) return;
  std::array<uint8_t, flit_size> bytes{};
  if (!env_.memory.read(slot_address(std::max<uint64_t>(fetched_, 1) - 1), bytes)) {
    env_.violate(Violation::ring_released, "the ring of QP {} is unmapped while TID {} lives",
                 init_.qpid, tid_);
    return;
  }
  const WrHeader header(bytes);
  if (fetched_ > 0 && header.value() != last_header_ &&
      !(header.plain_rdma() && header.generation() != bit(last_header_, 31)))
    env_.violate(Violation::ring_released, "the ring of QP {} is overwritten while TID {} lives",
                 init_.qpid, tid_);
}

void QueuePair::unbind() {
  stop();
  if (std::exchange(bound_, false)) engine_.unbind(*this);
}

}  // namespace t3emu
