// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Owners of libibverbs and librdmacm objects.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <memory>

namespace t3verbs {

// A destructor cannot fail a test, so refusals are counted for the fixture to report.
struct Release {
  void operator()(ibv_context* context) const;
  void operator()(ibv_pd* pd) const;
  void operator()(ibv_td* td) const;
  void operator()(ibv_mr* mr) const;
  void operator()(ibv_comp_channel* channel) const;
  void operator()(ibv_cq* cq) const;
  void operator()(ibv_qp* qp) const;
  void operator()(rdma_event_channel* channel) const;
  void operator()(rdma_cm_id* id) const;
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

// Since the last call.
int take_failed_releases();

}  // namespace t3verbs
