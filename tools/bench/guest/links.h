// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <deque>

#include "harness/cm_id.h"
#include "harness/completion_queue.h"
#include "harness/memory.h"

namespace t3bench {

// Connections that share a PD, a CQ and a buffer, into which the client writes.
class Links {
 public:
  static constexpr int kLongestChain = 16;

  explicit Links(ibv_context* context);

  void connect(const t3verbs::Address& server, uint32_t receive_depth = 1);
  void accept(const t3verbs::CmEvent& request);

  [[nodiscard]] size_t size() const { return links_.size(); }
  [[nodiscard]] ibv_cq* cq() const { return cq_.get(); }

  // These make no system call of their own. The last write of a chain is signalled.
  void post_writes(size_t link, int chain);
  void post_receive(size_t link);
  void await_completion();

  // Returns once a completion is in the CQ, which is then unarmed.
  void leave_completion_waiting();

 private:
  struct Link {
    t3verbs::CmId id;
    t3verbs::Owned<ibv_qp> qp{};
  };

  void create_qp(Link& link, uint32_t receive_depth);

  t3verbs::Owned<ibv_pd> pd_;
  t3verbs::CompletionQueue cq_;
  t3verbs::Region buffer_;
  t3verbs::Remote remote_;
  std::deque<Link> links_;
};

}  // namespace t3bench
