// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/rdma_engine.h"

#include "rdma/queue_pair.h"

namespace t3emu {
namespace {

uint64_t rqt_end(const RdmaInit& init) {
  return init.rqt_offset + (init.rqt_entries * ReceiveQueue::entry_size);
}

}  // namespace

void RdmaEngine::bind(QueuePair& qp) {
  const RdmaInit& init = qp.init();
  if (const auto earlier = by_id_.find(init.qpid); earlier != by_id_.end()) {
    if (env_.switches.strict_binding)
      env_.violate(Violation::binding_reused, "QP {} is still bound to TID {}", init.qpid,
                   earlier->second->tid());
    earlier->second->unbind();
  }
  claim_rqt(qp);
  by_id_[init.qpid] = &qp;
  if (init.privileged()) privileged_.emplace(init.pdid, init.qpid);
  ++env_.counters.rdma_inits;
  env_.counters.live_qps = by_id_.size();
}

void RdmaEngine::claim_rqt(QueuePair& qp) {
  const RdmaInit& init = qp.init();
  auto other = by_rqt_end_.upper_bound(init.rqt_offset);
  for (; other != by_rqt_end_.end() && other->second->init().rqt_offset < rqt_end(init);
       other = by_rqt_end_.erase(other)) {
    if (env_.switches.strict_binding)
      env_.violate(Violation::binding_reused,
                   "the RQT of QP {} overlaps that of QP {}, which is still bound to TID {}",
                   init.qpid, other->second->init().qpid, other->second->tid());
  }
  by_rqt_end_[rqt_end(init)] = &qp;
}

void RdmaEngine::unbind(QueuePair& qp) {
  const RdmaInit& init = qp.init();
  by_id_.erase(init.qpid);
  privileged_.erase({init.pdid, init.qpid});
  if (const auto range = by_rqt_end_.find(rqt_end(init));
      range != by_rqt_end_.end() && range->second == &qp)
    by_rqt_end_.erase(range);
  env_.counters.live_qps = by_id_.size();
}

void RdmaEngine::ring(uint32_t qpid) {
  if (const auto found = by_id_.find(qpid); found != by_id_.end()) found->second->ring();
}

void RdmaEngine::lose_doorbell(uint32_t qpid) {
  if (const auto found = by_id_.find(qpid); found != by_id_.end()) found->second->lose_doorbell();
}

void RdmaEngine::resume() {
  for (const auto& [qpid, qp] : by_id_) qp->wake();
}

void RdmaEngine::write_tpt_entry(uint32_t index, const TptEntry& entry) {
  if (!protection_.host_write(index, entry)) return;
  // Only kernel QPs register memory by work request, and only those of this PD can use the STag.
  for (auto next = privileged_.lower_bound({entry.pdid(), 0});
       next != privileged_.end() && next->first == entry.pdid(); ++next) {
    if (by_id_.at(next->second)->has_unfinished_use_of(index))
      env_.violate(Violation::tpt_write_in_use, "STag index {:#x} is named by a request of QP {}",
                   index, next->second);
  }
}

bool RdmaEngine::spoils_crc() {
  if (!good_crcs_left_ || (*good_crcs_left_)-- > 0) return false;
  good_crcs_left_.reset();
  return true;
}

}  // namespace t3emu
