// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/completions.h"

#include <atomic>
#include <bit>

namespace t3emu {
namespace {

bool has_ring(const Context& context) {
  return context[cq_context::ring.size] != 0 && context[cq_context::ring.page] != 0;
}

}  // namespace

Completions::Completions(Environment& env, ResponseQueue& responses)
    : env_(env), responses_(responses), timer_(env.timers, [this] { deliver_due(); }) {}

Context Completions::context(uint32_t cqid) const {
  const auto found = cqs_.find(cqid);
  return found == cqs_.end() ? Context() : found->second.context;
}

void Completions::write_context(uint32_t cqid, ContextBits data, ContextBits mask) {
  Cq& cq = cqs_[cqid];
  // The host may free the ring as soon as this command has finished.
  if (!env_.dma_enabled)
    cq.lingering -= std::erase_if(path_, [&](const Delivery& each) { return each.cq == &cq; });
  for (; cq.lingering > 0; path_.pop_front()) deliver(path_.front());

  env_.counters.live_cqs -= has_ring(cq.context) ? 1 : 0;
  cq.context.merge(data, mask);
  env_.counters.live_cqs += has_ring(cq.context) ? 1 : 0;

  const uint64_t size = cq.context[cq_context::ring.size];
  const bool ring_given = Context(data & mask)[cq_context::ring.page] != 0;
  if (size == 0 ? ring_given : !std::has_single_bit(size))
    env_.violate(Violation::bad_cq_context, "CQ {} has a ring of {} entries", cqid, size);
}

uint32_t Completions::arm(uint32_t cqid, bool solicited_only) {
  Cq& cq = cqs_[cqid];
  const bool armed_for_any =
      cq.context[cq_context::armed] != 0 && cq.context[cq_context::solicited_only] == 0;
  cq.context.set(cq_context::solicited_only,
                 solicited_only && (!armed_for_any || env_.switches.narrowing_arm) ? 1 : 0);
  cq.context.set(cq_context::armed, 1);
  ++env_.counters.cq_arms;
  env_.counters.cqes_behind_arm += cq.lingering > 0 ? 1 : 0;
  return static_cast<uint32_t>(cq.context[cq_context::ring.index]);
}

void Completions::add_credits(uint32_t cqid, uint32_t credits) {
  Context& context = cqs_[cqid].context;
  context.set(cq_context::credits,
              std::min<uint64_t>(context[cq_context::credits] + credits, UINT16_MAX));
}

void Completions::complete(uint32_t cqid, const Cqe& cqe) {
  Cq* cq = find(cqid, cqe);
  if (cq == nullptr) return;
  Context& context = cq->context;
  if (context[cq_context::overflow_mode] != 0) {
    // Diverted entries touch no ring, so they wait for none.
    if (context[cq_context::credits] == 0) {
      responses_.post(notification(cqid, cqe.encode(false, false)));
      return;
    }
    context.set(cq_context::credits, context[cq_context::credits] - 1);
  }
  const CqeBytes entry = append(*cq, cqe);
  const bool solicited = cqe.side == Side::receive && is_solicited(cqe.operation);
  if (context[cq_context::armed] != 0 && (solicited || context[cq_context::solicited_only] == 0)) {
    context.set(cq_context::armed, 0);
    ++env_.counters.cq_notifications;
    post(notification(cqid, entry));
  }
}

void Completions::report(uint32_t cqid, const Cqe& cqe) {
  if (env_.switches.error_cqes && has_ring(context(cqid))) {
    append(cqs_.at(cqid), cqe);
    cqs_.at(cqid).context.set(cq_context::armed, 0);
  }
  notify(cqid, cqe);
}

void Completions::notify(uint32_t cqid, const Cqe& cqe) {
  post(notification(cqid, cqe.encode(false, false)));
}

void Completions::post(Response response) {
  enqueue({.due = env_.timers.now(), .response = std::move(response)});
}

Completions::Cq* Completions::find(uint32_t cqid, const Cqe& cqe) {
  const auto found = cqs_.find(cqid);
  if (found != cqs_.end() && found->second.context[cq_context::ring.size] != 0)
    return &found->second;
  env_.violate(Violation::cq_disabled, "QP {} completes operation {} into CQ {}", cqe.qpid,
               static_cast<unsigned>(cqe.operation), cqid);
  return nullptr;
}

CqeBytes Completions::append(Cq& cq, const Cqe& cqe) {
  constexpr uint64_t jitter_period = 64;
  const Switches& switches = env_.switches;
  const CqeBytes entry = cqe.encode(cq.context.generation(cq_context::ring), bit(env_.junk(), 0));
  const uint64_t address = cq.context.entry_address(cq_context::ring);
  const Nanoseconds lag =
      switches.cqe_delay + (env_.random.below(jitter_period) == 0 ? switches.cqe_jitter : 0);
  cq.context.advance(cq_context::ring);
  ++cq.lingering;
  enqueue({.due = env_.timers.now() + lag,
           .cq = &cq,
           .address = address,
           .entry = entry,
           .response = {}});
  return entry;
}

Response Completions::notification(uint32_t cqid, const CqeBytes& entry) {
  constexpr uint32_t cpl_async_notif = 0x80;
  Response response{.form = Response::Form::notification, .body = {entry.begin(), entry.end()}};
  put_be32(response.header, 0, cpl_async_notif << 24 | bits(env_.junk(), 23, 0));
  put_be32(response.header, 4, env_.junk() << 16 | cqid);
  return response;
}

void Completions::enqueue(Delivery delivery) {
  if (path_.empty() && env_.dma_enabled && delivery.due <= env_.timers.now()) {
    deliver(delivery);
    return;
  }
  timer_.start(delivery.due - env_.timers.now());
  path_.push_back(std::move(delivery));
}

void Completions::deliver(Delivery& delivery) {
  if (delivery.cq == nullptr) {
    responses_.post(std::move(delivery.response));
    return;
  }
  --delivery.cq->lingering;
  // The first word holds the generation, so it goes last.
  const Bytes entry = delivery.entry;
  if (env_.dma_write(delivery.address + 4, entry.subspan(4), "a CQ")) {
    std::atomic_thread_fence(std::memory_order_release);
    env_.dma_write(delivery.address, entry.first(4), "a CQ");
    ++env_.counters.cqes;
  }
}

void Completions::deliver_due() {
  for (; env_.dma_enabled && !path_.empty(); path_.pop_front()) {
    if (path_.front().due > env_.timers.now()) {
      timer_.restart(path_.front().due - env_.timers.now());
      return;
    }
    deliver(path_.front());
  }
}

}  // namespace t3emu
