// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A CQ with a completion channel of its own, and the device's asynchronous events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/failure.h"
#include "harness/handles.h"

namespace t3verbs {

std::string describe(const ibv_wc& completion);

class CompletionQueue {
 public:
  CompletionQueue(ibv_context* context, int entries);
  // Made by ibv_create_cq_ex.
  CompletionQueue(ibv_context* context, ibv_cq_init_attr_ex attributes);

  [[nodiscard]] ibv_cq* get() const { return cq_.get(); }
  [[nodiscard]] ibv_cq_ex* extended() const { return extended_; }

  [[nodiscard]] std::optional<ibv_wc> poll(Where where = Where::current()) const;
  ibv_wc next(Where where = Where::current());
  // The next completion must be this one.
  ibv_wc expect(uint64_t id, ibv_wc_opcode opcode, Where where = Where::current());
  ibv_wc expect_flushed(uint64_t id, Where where = Where::current());
  // With a status of its own: neither success nor "flushed".
  ibv_wc expect_failed(uint64_t id, Where where = Where::current());
  void expect_empty(Where where = Where::current()) const;

  void arm(bool solicited_only = false) const;
  // Takes and acknowledges an event if one is there.
  [[nodiscard]] bool take_event() const;
  void wait_event(Where where = Where::current()) const;
  // Sleeps on the channel as applications do: arm, poll, and only then wait.
  ibv_wc next_by_event(Where where = Where::current());

 private:
  Owned<ibv_comp_channel> channel_;
  ibv_cq_ex* extended_ = nullptr;
  Owned<ibv_cq> cq_;
};

// These acknowledge the event. The context's async_fd must be non-blocking.
std::optional<ibv_async_event> take_async_event(ibv_context* context);
ibv_async_event next_async_event(ibv_context* context, Where where = Where::current());

}  // namespace t3verbs
