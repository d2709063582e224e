// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/egress.h"

namespace t3emu {
namespace {

constexpr unsigned most_descriptors = 4;

CreditKind credit_kind(QueueType type) {
  if (type == QueueType::ethernet) return CreditKind::ethernet;
  return type == QueueType::offload ? CreditKind::offload : CreditKind::control;
}

// Pairs of entries take three flits: two lengths, then two addresses. An odd last entry takes two.
bool decode_list(Bytes list, std::vector<WorkRequest::Fragment>& fragments) {
  for (; list.size() >= 2 * flit_size; list = list.subspan(std::min(list.size(), 3 * flit_size))) {
    fragments.push_back({.address = be64(list, 8), .length = be32(list, 0)});
    if (list.size() >= 3 * flit_size)
      fragments.push_back({.address = be64(list, 16), .length = be32(list, 4)});
    else if (be32(list, 4) != 0)
      return false;
  }
  return list.empty() && !fragments.empty();
}

}  // namespace

Egress::Queue::Queue(Egress& egress, uint32_t queue_id)
    : id(queue_id), timer(egress.env_.timers, [&egress, this] { egress.serve(*this); }) {}

Egress::Egress(Environment& env, ResponseQueues& responses, Consumer consumer)
    : env_(env), responses_(responses), consumer_(std::move(consumer)) {}

Context Egress::context(uint32_t id) const {
  const auto found = queues_.find(id);
  return found == queues_.end() ? Context() : found->second.context;
}

void Egress::write_context(uint32_t id, ContextBits data, ContextBits mask) {
  queues_.try_emplace(id, *this, id).first->second.context.merge(data, mask);
}

bool Egress::ring(uint32_t id) {
  const auto found = queues_.find(id);
  if (found == queues_.end() || found->second.context[egress_context::valid] == 0) return false;
  found->second.rung = true;
  schedule(found->second);
  return true;
}

void Egress::stall_offload(bool stalled) {
  offload_stalled_ = stalled;
  resume();
}

void Egress::resume() {
  for (auto& [id, queue] : queues_) {
    if (queue.rung) schedule(queue);
  }
}

void Egress::schedule(Queue& queue) {
  const Switches& switches = env_.switches;
  switch (queue.type()) {
    case QueueType::rdma:
      queue.timer.start(switches.control_qp_delay);
      break;
    case QueueType::control:
      queue.timer.start(switches.control_queue_delay);
      break;
    case QueueType::offload:
      // An abort that is already queued goes before the rings of the QPs.
      if (switches.offload_delay == 0)
        queue.timer.start_first();
      else
        queue.timer.start(switches.offload_delay);
      break;
    default:
      queue.timer.start();
  }
}

void Egress::serve(Queue& queue) {
  constexpr unsigned requests_per_turn = 64;
  // The control QP shares a doorbell FIFO with the control queue that starts and stops it.
  if (queue.type() == QueueType::rdma) drain_control_queues();
  for (unsigned served = 0; served < requests_per_turn; ++served) {
    if (!active(queue)) return;
    if (!serve_one(queue)) {
      queue.rung = false;
      return;
    }
  }
  queue.timer.start();
}

void Egress::drain_control_queues() {
  for (auto next = queues_.lower_bound(first_control_queue_id); next != queues_.end(); ++next) {
    Queue& queue = next->second;
    for (uint64_t left = queue.context[egress_context::ring.size];
         left > 0 && queue.type() == QueueType::control && active(queue) && serve_one(queue);
         --left) {
    }
  }
}

bool Egress::active(const Queue& queue) const {
  return env_.dma_enabled && queue.context[egress_context::valid] != 0 &&
         queue.context[egress_context::ring.size] != 0 &&
         !(offload_stalled_ && queue.type() == QueueType::offload);
}

bool Egress::serve_one(Queue& queue) {
  Fetch fetch;
  if (!fetch_next(queue, fetch.first)) return false;
  fetch.descriptors = 1;
  // After the fetch, so that whatever the host queued before this request is seen.
  if (queue.type() == QueueType::offload && env_.switches.control_first) drain_control_queues();

  WorkRequest request;
  if (fetch_list(queue, fetch) && decode(queue, fetch, request))
    consumer_(queue.type(), request);
  else
    env_.violate(
        queue.type() == QueueType::rdma ? Violation::bad_control_wr : Violation::malformed_wr,
        "egress queue {}: header {:016x}", queue.id, WrHeader(fetch.first).value());
  if (queue.type() != QueueType::rdma)
    responses_.at(queue.context[egress_context::response_queue])
        .return_tx_credits(credit_kind(queue.type()), fetch.descriptors);
  return true;
}

bool Egress::fetch_next(Queue& queue, Descriptor& descriptor) {
  const RingLayout& ring = egress_context::ring;
  if (!fetch_descriptor(
          env_, queue.context.entry_address(ring), queue.context.generation(ring), descriptor,
          queue.type() == QueueType::rdma ? "the control QP's ring" : "a transmit ring"))
    return false;
  queue.context.advance(ring);
  return true;
}

// Joins the pieces of the gather list. The first descriptor becomes ready last, so all are there.
bool Egress::fetch_list(Queue& queue, Fetch& fetch) {
  Descriptor descriptor = fetch.first;
  for (;;) {
    const WrHeader header(descriptor);
    if (header.flits() == 0 || header.flits() > most_flits ||
        header.first() != (fetch.descriptors == 1))
      return false;
    if (!header.gathered()) return header.first() && header.last();
    if (header.list_flit() == 0 || header.list_flit() > header.flits()) return false;
    const Bytes piece =
        Bytes(descriptor).first(header.flits() * flit_size).subspan(header.list_flit() * flit_size);
    fetch.list.insert(fetch.list.end(), piece.begin(), piece.end());
    if (header.last()) return true;
    if (fetch.descriptors == most_descriptors || !fetch_next(queue, descriptor)) return false;
    ++fetch.descriptors;
  }
}

bool Egress::decode(const Queue& queue, const Fetch& fetch, WorkRequest& request) {
  const WrHeader header(fetch.first);
  if (!header.gathered()) {
    request.bytes =
        Bytes(fetch.first).first(((header.flits() - 1) * flit_size) + header.last_flit_bytes());
    return request.bytes.size() >= flit_size;
  }
  request.bytes = Bytes(fetch.first).first(header.list_flit() * flit_size);
  return (queue.type() == QueueType::ethernet || queue.type() == QueueType::offload) &&
         decode_list(fetch.list, request.fragments);
}

}  // namespace t3emu
