// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/response_queue.h"

#include <atomic>

namespace t3emu {
namespace {

constexpr uint8_t cpl_rx_pkt = 0x2b;
constexpr uint32_t flag_immediate = 1U << 29;
constexpr uint32_t flag_notification = 1U << 26;
constexpr uint32_t flag_first = 1U << 25;
constexpr uint32_t flag_last = 1U << 24;

}  // namespace

ResponseQueue::ResponseQueue(Environment& env, Interrupts& interrupts, unsigned id)
    : env_(env),
      interrupts_(interrupts),
      id_(id),
      tx_credit_timer_(env.timers, [this] { flush_tx_credits(); }),
      interrupt_timer_(env.timers, [this] { interrupt_if_due(); }),
      refill_timer_(env.timers, [this] { resume(); }) {}

void ResponseQueue::write_context(ContextBits data, ContextBits mask) {
  context_.merge(data, mask);
  credits_ = 0;
  armed_at_.reset();
  tx_credits_ = {};
  backlog_.clear();
}

void ResponseQueue::post(Response response) {
  if (context_[response_context::ring.size] != 0 && (!backlog_.empty() || !write(response)))
    backlog_.push_back(std::move(response));
}

bool ResponseQueue::post_frame(Bytes packet) {
  constexpr std::array<uint8_t, 8> header{cpl_rx_pkt};
  return backlog_.empty() && write_buffered(header, packet);
}

void ResponseQueue::return_tx_credits(CreditKind kind, unsigned descriptors) {
  constexpr unsigned threshold = 32;
  unsigned& owed = tx_credits_.at(static_cast<size_t>(kind));
  owed += descriptors;
  if (owed >= threshold)
    tx_credit_timer_.restart(0);
  else
    tx_credit_timer_.start(200 * microsecond);
}

void ResponseQueue::grant(unsigned credits) {
  credits_ += credits;
  resume();
}

void ResponseQueue::arm(unsigned host_index) {
  armed_at_ = host_index;
  interrupt_timer_.start();
}

void ResponseQueue::resume() {
  while (!backlog_.empty() && write(backlog_.front())) backlog_.pop_front();
  tx_credit_timer_.start();
  interrupt_timer_.start();
}

bool ResponseQueue::can_write(size_t entries) const {
  return env_.dma_enabled && context_[response_context::ring.size] != 0 && credits_ >= entries;
}

bool ResponseQueue::write(const Response& response) {
  if (!can_write(1)) return false;
  if (response.form != Response::Form::buffered) {
    const bool immediate = response.form == Response::Form::immediate;
    write_entry(response.header,
                immediate ? flag_immediate | flag_first | flag_last : flag_notification, 0,
                response.body);
    return true;
  }
  if (write_buffered(response.header, response.body)) return true;
  // cxgb3 refills a free list without always ringing its doorbell.
  refill_timer_.start(millisecond);
  return false;
}

bool ResponseQueue::write_buffered(Bytes header, Bytes data) {
  const bool large = data.size() >= context_[response_context::threshold];
  Context& list = free_lists_.at(large ? 1 : 0);
  const size_t buffer_size = list[free_list_context::buffer_size];
  if (buffer_size == 0 || list[free_list_context::ring.size] == 0) return false;
  const size_t count = (data.size() + buffer_size - 1) / buffer_size;
  if (!can_write(count)) return false;

  Context advanced = list;
  for (buffers_.clear(); buffers_.size() < count;) {
    const auto buffer = take_buffer(advanced);
    if (!buffer) return false;
    buffers_.push_back(*buffer);
  }
  list = advanced;

  uint32_t flags = flag_first;
  for (const uint64_t buffer : buffers_) {
    const Bytes piece = data.first(std::min(data.size(), buffer_size));
    data = data.subspan(piece.size());
    env_.dma_write(buffer, piece, "a receive buffer");
    write_entry(header, flags | (data.empty() ? flag_last : 0),
                bit_if(large, 31) | static_cast<uint32_t>(piece.size()), {});
    flags = 0;
  }
  return true;
}

std::optional<uint64_t> ResponseQueue::take_buffer(Context& list) {
  const RingLayout& ring = free_list_context::ring;
  std::array<uint8_t, 16> entry{};
  const uint64_t address = list.entry_address(ring);
  if (!env_.dma_read(address, entry, "a free list") ||
      bit(be32(entry, 4), 31) != list.generation(ring) ||
      bit(be32(entry, 8), 0) != list.generation(ring))
    return std::nullopt;
  std::atomic_thread_fence(std::memory_order_acquire);
  env_.dma_read(address, entry, "a free list");
  list.advance(ring);
  return uint64_t{be32(entry, 12)} << 32 | be32(entry, 0);
}

void ResponseQueue::write_entry(Bytes header, uint32_t flags, uint32_t length_word,
                                Bytes immediate) {
  constexpr unsigned most_credits = 127;
  const RingLayout& ring = response_context::ring;
  unsigned shift = 0;
  for (unsigned& owed : tx_credits_) {
    const unsigned returned = std::min(owed, most_credits);
    flags |= returned << shift;
    owed -= returned;
    shift += 8;
  }

  std::array<uint8_t, 63> entry{};
  const std::array<uint8_t, 1> generation{static_cast<uint8_t>(context_[ring.generation])};
  put_bytes(entry, 0, header);
  put_be32(entry, 8, flags | bit_if(context_.generation(ring), 31));
  put_be32(entry, 12, length_word);
  put_bytes(entry, 16, immediate);

  const uint64_t address = context_.entry_address(ring);
  if (env_.dma_write(address, entry, "a response queue")) {
    std::atomic_thread_fence(std::memory_order_release);
    env_.dma_write(address + entry.size(), generation, "a response queue");
  }
  context_.advance(ring);
  --credits_;
  interrupt_timer_.start();
}

void ResponseQueue::flush_tx_credits() {
  while (tx_credits_ != decltype(tx_credits_){} && can_write(1)) write_entry({}, 0, 0, {});
}

// Once per arming, and only for entries that the host has not seen.
void ResponseQueue::interrupt_if_due() {
  if (!env_.dma_enabled || !armed_at_ || *armed_at_ == context_[response_context::ring.index])
    return;
  armed_at_.reset();
  interrupts_.signal_responses(id_, static_cast<unsigned>(context_[response_context::vector]),
                               context_[response_context::interrupt_enable] != 0);
}

}  // namespace t3emu
