// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "guest/links.h"

#include <array>
#include <cstring>

namespace t3bench {
namespace {

using t3verbs::check;
using t3verbs::checked;

constexpr int kCqEntries = 4096;
constexpr size_t kMessageBytes = 8;

}  // namespace

Links::Links(ibv_context* context)
    : pd_(checked(ibv_alloc_pd(context), "ibv_alloc_pd")),
      cq_(context, kCqEntries),
      buffer_(pd_.get(), kMessageBytes) {}

void Links::create_qp(Link& link, uint32_t receive_depth) {
  ibv_qp_init_attr attr{};
  attr.send_cq = attr.recv_cq = cq_.get();
  attr.cap = {kLongestChain, receive_depth, 1, 1, 0};
  attr.qp_type = IBV_QPT_RC;
  check(rdma_create_qp(link.id.get(), pd_.get(), &attr), "rdma_create_qp");
  link.qp.reset(link.id.get()->qp);
}

void Links::connect(const t3verbs::Address& server, uint32_t receive_depth) {
  Link& link = links_.emplace_back();
  link.id.resolve(server);
  create_qp(link, receive_depth);
  check(link.id.try_connect({}), "rdma_connect");
  const t3verbs::Bytes answer = link.id.expect(RDMA_CM_EVENT_ESTABLISHED).private_data;
  if (answer.size() < sizeof(remote_)) t3verbs::fail("the server named no buffer");
  std::memcpy(&remote_, answer.data(), sizeof(remote_));
}

void Links::accept(const t3verbs::CmEvent& request) {
  Link& link = links_.emplace_back(t3verbs::CmId(request));
  create_qp(link, 1);
  // Both hosts are the lab's, and have one byte order.
  const t3verbs::Remote ours = buffer_.remote();
  const auto* bytes = reinterpret_cast<const uint8_t*>(&ours);
  check(link.id.try_accept({.private_data = {bytes, bytes + sizeof(ours)}}), "rdma_accept");
}

void Links::post_writes(size_t link, int chain) {
  ibv_sge segment = buffer_.segment(0, kMessageBytes);
  std::array<ibv_send_wr, kLongestChain> writes;
  for (int i = 0; i < chain; ++i) {
    ibv_send_wr& write = writes.at(i) = {};
    write.sg_list = &segment;
    write.num_sge = 1;
    write.opcode = IBV_WR_RDMA_WRITE;
    write.wr.rdma = {remote_.address, remote_.key};
    if (i > 0) writes.at(i - 1).next = &write;
  }
  writes.at(chain - 1).send_flags = IBV_SEND_SIGNALED;
  ibv_send_wr* bad = nullptr;
  check(ibv_post_send(links_.at(link).qp.get(), writes.data(), &bad), "ibv_post_send");
}

void Links::post_receive(size_t link) {
  ibv_sge segment = buffer_.segment(0, kMessageBytes);
  ibv_recv_wr receive{0, nullptr, &segment, 1};
  ibv_recv_wr* bad = nullptr;
  check(ibv_post_recv(links_.at(link).qp.get(), &receive, &bad), "ibv_post_recv");
}

void Links::leave_completion_waiting() {
  cq_.arm();
  post_writes(0, 1);
  cq_.wait_event();
}

void Links::await_completion() {
  std::optional<ibv_wc> completion;
  while (!(completion = cq_.poll())) continue;
  if (completion->status != IBV_WC_SUCCESS) t3verbs::fail(t3verbs::describe(*completion));
}

}  // namespace t3bench
