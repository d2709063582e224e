// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One end of a connection: PD, CQs, a registered buffer, an rdma_cm id and a QP.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "harness/cm_id.h"
#include "harness/completion_queue.h"
#include "harness/memory.h"
#include "harness/work.h"

namespace t3verbs {

struct Shape {
  uint32_t send_depth = 16;
  uint32_t recv_depth = 16;
  uint32_t segments = 4;
  uint32_t inline_bytes = 64;
  size_t buffer_bytes = 16 * kKiB;
  bool signal_all = false;
  // Nonzero asks for the ibv_wr_* interface with these operations.
  uint64_t send_ops = 0;
  // Objects to use in place of the endpoint's own.
  ibv_pd* pd = nullptr;
  CompletionQueue* send_cq = nullptr;
  CompletionQueue* recv_cq = nullptr;
};

class Endpoint {
 public:
  Endpoint(ibv_context* context, const Shape& shape);

  [[nodiscard]] ibv_qp_init_attr_ex qp_attributes() const;
  // A QP that has nothing to do with rdma_cm.
  void create_qp();
  // Takes the id, which must be bound to the device, and creates the QP on it.
  void create_qp(std::unique_ptr<CmId> id);
  void destroy_qp();

  [[nodiscard]] ibv_pd* pd() const { return pd_; }
  [[nodiscard]] ibv_qp* qp() const { return qp_.get(); }
  [[nodiscard]] CmId& cm() const { return *id_; }
  [[nodiscard]] CompletionQueue& send_cq() const { return *send_cq_; }
  [[nodiscard]] CompletionQueue& recv_cq() const { return *recv_cq_; }
  [[nodiscard]] Region& buffer() { return buffer_; }
  // As granted when the QP was created.
  [[nodiscard]] const ibv_qp_cap& capacity() const { return capacity_; }

  // The other endpoint's buffer.
  [[nodiscard]] Remote remote(size_t offset = 0) const;
  void set_remote(Remote remote) { remote_ = remote; }

  void post(const Work& work, Where where = Where::current()) const;
  void post_all(std::vector<Work> chain, Where where = Where::current()) const;
  // Posts, and expects the successful completion next.
  ibv_wc run(const Work& work, Where where = Where::current());
  void post_receive(uint64_t id, Segments into, Where where = Where::current()) const;
  ibv_wc expect_receive(uint64_t id, size_t length, Where where = Where::current());

  void move_to(ibv_qp_state state, Where where = Where::current()) const;
  [[nodiscard]] int try_move_to(ibv_qp_state state) const;
  [[nodiscard]] ibv_qp_state state() const;

 private:
  Shape shape_;
  Owned<ibv_pd> own_pd_;
  ibv_pd* pd_;
  std::unique_ptr<CompletionQueue> own_send_cq_;
  std::unique_ptr<CompletionQueue> own_recv_cq_;
  CompletionQueue* send_cq_;
  CompletionQueue* recv_cq_;
  Region buffer_;
  std::unique_ptr<CmId> id_;
  Owned<ibv_qp> qp_;
  ibv_qp_cap capacity_{};
  Remote remote_;
};

}  // namespace t3verbs
