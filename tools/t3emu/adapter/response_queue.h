// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/context.h"
#include "adapter/interrupts.h"

#include <deque>

namespace t3emu {

constexpr unsigned queue_sets = 8;

// A message for the host's offload handlers.
struct Response {
  enum class Form : uint8_t { immediate, buffered, notification };
  static constexpr size_t longest_immediate = 47;

  Form form = Form::immediate;
  std::array<uint8_t, 8> header{};
  std::vector<uint8_t> body;
};

// In the order of their fields in a response.
enum class CreditKind : uint8_t { offload, control, ethernet };

// One response queue with its two free lists: everything that the card writes for cxgb3.
class ResponseQueue {
 public:
  ResponseQueue(Environment& env, Interrupts& interrupts, unsigned id);

  [[nodiscard]] const Context& context() const { return context_; }
  void write_context(ContextBits data, ContextBits mask);
  Context& free_list(unsigned list) { return free_lists_.at(list); }

  // Waits, in order, for credits and buffers.
  void post(Response response);
  // Does not wait. `packet` begins with the pad and the CPL header. False if it was dropped.
  bool post_frame(Bytes packet);
  void return_tx_credits(CreditKind kind, unsigned descriptors);

  void grant(unsigned credits);
  void arm(unsigned host_index);
  void resume();

 private:
  [[nodiscard]] bool can_write(size_t entries) const;
  bool write(const Response& response);
  bool write_buffered(Bytes header, Bytes data);
  void write_entry(Bytes header, uint32_t flags, uint32_t length_word, Bytes immediate);
  std::optional<uint64_t> take_buffer(Context& list);
  void flush_tx_credits();
  void interrupt_if_due();

  Environment& env_;
  Interrupts& interrupts_;
  unsigned id_;
  Context context_;
  std::array<Context, 2> free_lists_;
  uint64_t credits_ = 0;
  std::optional<unsigned> armed_at_;
  std::array<unsigned, 3> tx_credits_{};
  std::deque<Response> backlog_;
  std::vector<uint64_t> buffers_;
  Timer tx_credit_timer_;
  Timer interrupt_timer_;
  Timer refill_timer_;
};

using ResponseQueues = std::deque<ResponseQueue>;

}  // namespace t3emu
