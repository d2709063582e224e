// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/endpoint.h"

#include <string>
#include <utility>

namespace t3verbs {
namespace {

// Devices round depths up, and tests fill the queues they were granted.
std::unique_ptr<CompletionQueue> cq_unless_given(const CompletionQueue* given, ibv_context* context,
                                                 uint32_t depth) {
  if (given != nullptr) {
    return nullptr;
  }
  return std::make_unique<CompletionQueue>(context, static_cast<int>(2 * depth) + 16);
}

}  // namespace

Endpoint::Endpoint(ibv_context* context, const Shape& shape)
    : shape_(shape),
      own_pd_(shape.pd != nullptr ? nullptr : checked(ibv_alloc_pd(context), "ibv_alloc_pd")),
      pd_(own_pd_ ? own_pd_.get() : shape.pd),
      own_send_cq_(cq_unless_given(shape.send_cq, context, shape.send_depth)),
      own_recv_cq_(cq_unless_given(shape.recv_cq, context, shape.recv_depth)),
      send_cq_(own_send_cq_ ? own_send_cq_.get() : shape.send_cq),
      recv_cq_(own_recv_cq_ ? own_recv_cq_.get() : shape.recv_cq),
      buffer_(pd_, shape.buffer_bytes) {}

ibv_qp_init_attr_ex Endpoint::qp_attributes() const {
  ibv_qp_init_attr_ex attributes{};
  attributes.send_cq = send_cq_->get();
  attributes.recv_cq = recv_cq_->get();
  attributes.cap = {shape_.send_depth, shape_.recv_depth, shape_.segments, shape_.segments,
                    shape_.inline_bytes};
  attributes.qp_type = IBV_QPT_RC;
  attributes.sq_sig_all = shape_.signal_all ? 1 : 0;
  attributes.comp_mask = IBV_QP_INIT_ATTR_PD;
  attributes.pd = pd_;
  if (shape_.send_ops != 0) {
    attributes.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    attributes.send_ops_flags = shape_.send_ops;
  }
  return attributes;
}

void Endpoint::create_qp() {
  ibv_qp_init_attr_ex attributes = qp_attributes();
  qp_.reset(checked(ibv_create_qp_ex(pd_->context, &attributes), "ibv_create_qp"));
  capacity_ = attributes.cap;
}

void Endpoint::create_qp(std::unique_ptr<CmId> id) {
  id_ = std::move(id);
  ibv_qp_init_attr_ex attributes = qp_attributes();
  check(rdma_create_qp_ex(id_->get(), &attributes), "rdma_create_qp");
  qp_.reset(id_->get()->qp);
  capacity_ = attributes.cap;
}

void Endpoint::destroy_qp() {
  if (id_ && id_->get() != nullptr) {
    id_->get()->qp = nullptr;
  }
  qp_.reset();
}

Remote Endpoint::remote(size_t offset) const { return remote_.at(static_cast<int64_t>(offset)); }

void Endpoint::post(const Work& work, Where where) const { post_all({work}, where); }

void Endpoint::post_all(std::vector<Work> chain, Where where) const {
  check(post_chain(qp(), std::move(chain)).error, "ibv_post_send", where);
}

ibv_wc Endpoint::run(const Work& work, Where where) {
  post(work, where);
  return send_cq_->expect(work.id, work.completion_opcode(), where);
}

void Endpoint::post_receive(uint64_t id, Segments into, Where where) const {
  check(post_chain(qp(), std::vector<Receive>{{id, std::move(into)}}).error, "ibv_post_recv",
        where);
}

ibv_wc Endpoint::expect_receive(uint64_t id, size_t length, Where where) {
  const ibv_wc completion = recv_cq_->expect(id, IBV_WC_RECV, where);
  if (completion.byte_len != length || completion.qp_num != qp_->qp_num) {
    fail("received " + std::to_string(completion.byte_len) + " bytes on QP " +
             std::to_string(completion.qp_num) + ", expected " + std::to_string(length) +
             " on QP " + std::to_string(qp_->qp_num),
         where);
  }
  return completion;
}

int Endpoint::try_move_to(ibv_qp_state state) const {
  ibv_qp_attr attributes{};
  attributes.qp_state = state;
  return error_of(ibv_modify_qp(qp(), &attributes, IBV_QP_STATE));
}

void Endpoint::move_to(ibv_qp_state state, Where where) const {
  check(try_move_to(state), "ibv_modify_qp", where);
}

ibv_qp_state Endpoint::state() const {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr initial{};
  check(ibv_query_qp(qp(), &attributes, IBV_QP_STATE, &initial), "ibv_query_qp");
  return attributes.qp_state;
}

}  // namespace t3verbs
