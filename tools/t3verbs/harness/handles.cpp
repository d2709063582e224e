// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/handles.h"

#include <atomic>
#include <iostream>

#include "harness/failure.h"

namespace t3verbs {
namespace {

std::atomic<int>& failed_releases() {
  static std::atomic<int> count = 0;
  return count;
}

void note(int result, const char* call) {
  if (const int error = error_of(result); error != 0) {
    std::cerr << call << ": " << error_text(error) << '\n';
    ++failed_releases();
  }
}

}  // namespace

void Release::operator()(ibv_context* context) const {
  note(ibv_close_device(context), "ibv_close_device");
}

void Release::operator()(ibv_pd* pd) const { note(ibv_dealloc_pd(pd), "ibv_dealloc_pd"); }

void Release::operator()(ibv_td* td) const { note(ibv_dealloc_td(td), "ibv_dealloc_td"); }

void Release::operator()(ibv_mr* mr) const { note(ibv_dereg_mr(mr), "ibv_dereg_mr"); }

void Release::operator()(ibv_comp_channel* channel) const {
  note(ibv_destroy_comp_channel(channel), "ibv_destroy_comp_channel");
}

void Release::operator()(ibv_cq* cq) const { note(ibv_destroy_cq(cq), "ibv_destroy_cq"); }

void Release::operator()(ibv_qp* qp) const { note(ibv_destroy_qp(qp), "ibv_destroy_qp"); }

void Release::operator()(rdma_event_channel* channel) const { rdma_destroy_event_channel(channel); }

void Release::operator()(rdma_cm_id* id) const { note(rdma_destroy_id(id), "rdma_destroy_id"); }

int take_failed_releases() { return failed_releases().exchange(0); }

}  // namespace t3verbs
