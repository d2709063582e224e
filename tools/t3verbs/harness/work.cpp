// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/work.h"

namespace t3verbs {

Work Work::with(unsigned more_flags) const {
  Work changed = *this;
  changed.flags |= more_flags;
  return changed;
}

Work Work::unsignalled() const {
  Work changed = *this;
  changed.flags &= ~unsigned{IBV_SEND_SIGNALED};
  return changed;
}

ibv_wc_opcode Work::completion_opcode() const {
  if (opcode == IBV_WR_RDMA_READ) {
    return IBV_WC_RDMA_READ;
  }
  return opcode == IBV_WR_RDMA_WRITE ? IBV_WC_RDMA_WRITE : IBV_WC_SEND;
}

Work send(uint64_t id, Segments from) { return {id, IBV_WR_SEND, std::move(from)}; }

Work rdma_write(uint64_t id, Segments from, Remote to) {
  return {id, IBV_WR_RDMA_WRITE, std::move(from), to};
}

Work rdma_read(uint64_t id, ibv_sge into, Remote from) {
  return {id, IBV_WR_RDMA_READ, {into}, from};
}

namespace {

template <typename Request, typename Description>
std::vector<Request> link(std::vector<Description>& chain) {
  std::vector<Request> requests(chain.size());
  for (size_t i = 0; i < chain.size(); ++i) {
    requests[i].wr_id = chain[i].id;
    requests[i].next = i + 1 < chain.size() ? &requests[i + 1] : nullptr;
    requests[i].sg_list = chain[i].segments.empty() ? nullptr : chain[i].segments.data();
    requests[i].num_sge = static_cast<int>(chain[i].segments.size());
  }
  return requests;
}

}  // namespace

PostResult post_chain(ibv_qp* qp, std::vector<Work> chain) {
  std::vector<ibv_send_wr> requests = link<ibv_send_wr>(chain);
  for (size_t i = 0; i < chain.size(); ++i) {
    requests[i].opcode = chain[i].opcode;
    requests[i].send_flags = chain[i].flags;
    if (chain[i].opcode == IBV_WR_SEND_WITH_INV) {
      requests[i].invalidate_rkey = chain[i].remote.key;
    } else {
      requests[i].wr.rdma.remote_addr = chain[i].remote.address;
      requests[i].wr.rdma.rkey = chain[i].remote.key;
    }
  }
  ibv_send_wr* bad = nullptr;
  const int error = ibv_post_send(qp, requests.data(), &bad);
  return {error, error != 0 && bad != nullptr ? bad - requests.data() : -1};
}

PostResult post_chain(ibv_qp* qp, std::vector<Receive> chain) {
  std::vector<ibv_recv_wr> requests = link<ibv_recv_wr>(chain);
  ibv_recv_wr* bad = nullptr;
  const int error = ibv_post_recv(qp, requests.data(), &bad);
  return {error, error != 0 && bad != nullptr ? bad - requests.data() : -1};
}

}  // namespace t3verbs
