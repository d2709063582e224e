// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/response_queue.h"
#include "rdma/cqe.h"

#include <unordered_map>

namespace t3emu {

// The CQs, and the one ordered path that CQEs, notifications and connection messages take to the
// host. An entry can linger on that path after its CQ's index has moved; nothing overtakes it.
class Completions {
 public:
  Completions(Environment& env, ResponseQueue& responses);

  [[nodiscard]] Context context(uint32_t cqid) const;
  void write_context(uint32_t cqid, ContextBits data, ContextBits mask);
  // Returns the index of the next entry.
  uint32_t arm(uint32_t cqid, bool solicited_only);
  void add_credits(uint32_t cqid, uint32_t credits);

  void complete(uint32_t cqid, const Cqe& cqe);
  // An error or a Terminate: always a notification, whatever the arming.
  void report(uint32_t cqid, const Cqe& cqe);
  void notify(uint32_t cqid, const Cqe& cqe);
  void post(Response response);
  void resume() { timer_.restart(0); }

 private:
  struct Cq {
    Context context;
    size_t lingering = 0;
  };

  // A CQE if `cq` is set, otherwise a response.
  struct Delivery {
    Nanoseconds due = 0;
    Cq* cq = nullptr;
    uint64_t address = 0;
    CqeBytes entry{};
    Response response;
  };

  Cq* find(uint32_t cqid, const Cqe& cqe);
  CqeBytes append(Cq& cq, const Cqe& cqe);
  Response notification(uint32_t cqid, const CqeBytes& entry);
  void enqueue(Delivery delivery);
  void deliver(Delivery& delivery);
  void deliver_due();

  Environment& env_;
  ResponseQueue& responses_;
  std::unordered_map<uint32_t, Cq> cqs_;  // never erased
  std::deque<Delivery> path_;
  Timer timer_;
};

}  // namespace t3emu
