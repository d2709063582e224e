// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/completion_queue.h"

#include <cerrno>

#include "harness/wait.h"

namespace t3verbs {
namespace {

Owned<ibv_comp_channel> make_channel(ibv_context* context) {
  Owned<ibv_comp_channel> channel(
      checked(ibv_create_comp_channel(context), "ibv_create_comp_channel"));
  set_nonblocking(channel->fd);
  return channel;
}

[[noreturn]] void unexpected(const ibv_wc& got, uint64_t id, const std::string& how, Where where) {
  fail("expected request " + std::to_string(id) + " " + how + ", got " + describe(got), where);
}

}  // namespace

std::string describe(const ibv_wc& completion) {
  std::string text = "request " + std::to_string(completion.wr_id) + " with status '" +
                     ibv_wc_status_str(completion.status) + "'";
  if (completion.status == IBV_WC_SUCCESS) {
    return text + " and opcode " + std::to_string(completion.opcode);
  }
  return text + " and vendor error " + std::to_string(completion.vendor_err);
}

CompletionQueue::CompletionQueue(ibv_context* context, int entries)
    : channel_(make_channel(context)),
      cq_(checked(ibv_create_cq(context, entries, this, channel_.get(), 0), "ibv_create_cq")) {}

CompletionQueue::CompletionQueue(ibv_context* context, ibv_cq_init_attr_ex attributes)
    : channel_(make_channel(context)) {
  attributes.channel = channel_.get();
  attributes.cq_context = this;
  extended_ = checked(ibv_create_cq_ex(context, &attributes), "ibv_create_cq_ex");
  cq_.reset(ibv_cq_ex_to_cq(extended_));
}

std::optional<ibv_wc> CompletionQueue::poll(Where where) const {
  ibv_wc completion{};
  const int count = ibv_poll_cq(get(), 1, &completion);
  if (count < 0) {
    fail("ibv_poll_cq returned " + std::to_string(count), where);
  }
  return count == 0 ? std::nullopt : std::optional(completion);
}

ibv_wc CompletionQueue::next(Where where) {
  ibv_wc completion{};
  const auto arrived = [&] {
    const std::optional<ibv_wc> polled = poll(where);
    completion = polled.value_or(completion);
    return polled.has_value();
  };
  wait_until("a completion", arrived, where);
  return completion;
}

ibv_wc CompletionQueue::expect(uint64_t id, ibv_wc_opcode opcode, Where where) {
  const ibv_wc got = next(where);
  if (got.wr_id != id || got.status != IBV_WC_SUCCESS || got.opcode != opcode) {
    unexpected(got, id, "to succeed with opcode " + std::to_string(opcode), where);
  }
  return got;
}

ibv_wc CompletionQueue::expect_flushed(uint64_t id, Where where) {
  const ibv_wc got = next(where);
  if (got.wr_id != id || got.status != IBV_WC_WR_FLUSH_ERR) {
    unexpected(got, id, "to be flushed", where);
  }
  return got;
}

ibv_wc CompletionQueue::expect_failed(uint64_t id, Where where) {
  const ibv_wc got = next(where);
  if (got.wr_id != id || got.status == IBV_WC_SUCCESS || got.status == IBV_WC_WR_FLUSH_ERR) {
    unexpected(got, id, "to fail with a status of its own", where);
  }
  return got;
}

void CompletionQueue::expect_empty(Where where) const {
  if (const std::optional<ibv_wc> got = poll(where)) {
    fail("expected no completion, got " + describe(*got), where);
  }
}

void CompletionQueue::arm(bool solicited_only) const {
  check(ibv_req_notify_cq(get(), solicited_only ? 1 : 0), "ibv_req_notify_cq");
}

bool CompletionQueue::take_event() const {
  ibv_cq* cq = nullptr;
  void* context = nullptr;
  if (ibv_get_cq_event(channel_.get(), &cq, &context) != 0) {
    check(errno == EAGAIN ? 0 : -1, "ibv_get_cq_event");
    return false;
  }
  ibv_ack_cq_events(cq, 1);
  if (cq != get() || context != this) {
    fail("a completion event names the wrong CQ");
  }
  return true;
}

void CompletionQueue::wait_event(Where where) const {
  while (!take_event()) {
    wait_ready(channel_->fd, POLLIN, "a completion event", where);
  }
}

ibv_wc CompletionQueue::next_by_event(Where where) {
  for (;;) {
    arm();
    if (const std::optional<ibv_wc> completion = poll(where)) {
      return *completion;
    }
    wait_event(where);
  }
}

std::optional<ibv_async_event> take_async_event(ibv_context* context) {
  ibv_async_event event{};
  if (ibv_get_async_event(context, &event) != 0) {
    check(errno == EAGAIN ? 0 : -1, "ibv_get_async_event");
    return std::nullopt;
  }
  ibv_ack_async_event(&event);
  return event;
}

ibv_async_event next_async_event(ibv_context* context, Where where) {
  for (;;) {
    if (const std::optional<ibv_async_event> event = take_async_event(context)) {
      return *event;
    }
    wait_ready(context->async_fd, POLLIN, "an asynchronous event", where);
  }
}

}  // namespace t3verbs
