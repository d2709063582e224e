// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "calls/rig.h"

#include <stdexcept>

extern "C" {
#include "calls/fake_kernel.h"
}

namespace t3bench {
namespace {

constexpr uint32_t kCqDepth = 1024;

ibv_pd* create_domain(ibv_context* context, bool single_threaded) {
  ibv_pd* pd = ibv_alloc_pd(context);
  require(pd != nullptr, "cannot allocate a PD");
  if (!single_threaded) return pd;

  ibv_td_init_attr td_attr{};
  ibv_parent_domain_init_attr attr{};
  attr.pd = pd;
  attr.td = ibv_alloc_td(context, &td_attr);
  pd = ibv_alloc_parent_domain(context, &attr);
  require(attr.td != nullptr && pd != nullptr, "cannot allocate a thread domain");
  return pd;
}

}  // namespace

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

Rig::Rig(ibv_context* context, const Options& options) {
  ibv_cq_init_attr_ex cq_attr{};
  cq_attr.cqe = kCqDepth;
  cq_attr.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
  if (options.single_threaded) cq_attr.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED;
  cq_ = ibv_create_cq_ex(context, &cq_attr);
  require(cq_ != nullptr, "cannot create a CQ");
  ring_ = fake_last_cq_ring(&ring_entries_);

  ibv_qp_init_attr_ex attr{};
  attr.send_cq = attr.recv_cq = ibv_cq_ex_to_cq(cq_);
  attr.cap = {options.depth, options.depth, 1, 1, T3_MAX_INLINE};
  attr.qp_type = IBV_QPT_RC;
  attr.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  attr.pd = create_domain(context, options.single_threaded);
  attr.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE;
  for (int i = 0; i < options.qps; ++i) {
    qps_.push_back(ibv_create_qp_ex(context, &attr));
    require(qps_.back() != nullptr, "cannot create a QP");
  }
}

t3_cqe& Rig::write_cqe(uint64_t id, uint32_t kind) {
  const uint32_t generation = (written_ & ring_entries_) != 0 ? 0 : T3_CQE_GENERATION;
  t3_cqe& cqe = ring_[written_++ % ring_entries_];
  cqe.header = htobe32(FIELD_PREP(T3_CQE_QPID, qps_[id % qps_.size()]->qp_num) | generation | kind);
  return cqe;
}

void Rig::complete() {
  for (uint64_t& id = sends_.completed; id < sends_.posted; ++id) {
    write_cqe(id, T3_CQE_TRANSMIT | T3_OP_SEND).cookie[0] = id / qps_.size();
  }
  for (uint64_t& id = receives_.completed; id < receives_.posted; ++id) {
    write_cqe(id, T3_OP_SEND).rx.msn = htobe32(id / qps_.size() + 1);
  }
}

void Rig::accept(uint64_t id, ibv_wc_status status, ibv_wc_opcode opcode) {
  Counts& counts = opcode == IBV_WC_RECV ? receives_ : sends_;
  require(status == IBV_WC_SUCCESS, "a request failed");
  require(counts.polled < counts.completed && id == counts.polled, "a completion is wrong");
  ++counts.polled;
}

void Rig::drain() {
  complete();
  ibv_wc wc{};
  while (ibv_poll_cq(ibv_cq_ex_to_cq(cq_), 1, &wc) == 1) accept(wc.wr_id, wc.status, wc.opcode);
  require(sends_.polled == sends_.posted && receives_.polled == receives_.posted,
          "a request never completed");
}

}  // namespace t3bench
