// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Many connections on one CQ, each of which writes to the server and reads the same bytes back.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "harness/endpoint.h"

namespace t3verbs {

struct LoadConnection {
  Owned<rdma_cm_id> id;
  std::unique_ptr<Region> buffer;
  Owned<ibv_qp> qp;
  Remote remote{};

  void create_qp(ibv_pd* pd, ibv_cq* cq, size_t buffer_bytes);
};

// The first device, as rdma_cm has opened it.
ibv_context* first_device();

// T3_SERVER and T3_PORT.
Address server_from_environment();

// A small QP with no connection; null on failure.
Owned<ibv_qp> make_qp(ibv_pd* pd, ibv_cq* cq);

// Takes and acknowledges the next event.
CmEvent next_cm_event(rdma_event_channel* channel);

class LoadClient {
 public:
  LoadClient(const Address& server, size_t bytes);

  // Resolves the server and makes a QP, without connecting it.
  LoadConnection prepare();
  void connect(size_t count);
  // One write and one read on every connection. False if any failed; throws if one is never
  // completed, is completed twice, or brings wrong data.
  bool round();
  // Returns the event that ended the last connection.
  rdma_cm_event_type await_end();
  void close();

  [[nodiscard]] uint64_t completed() const { return completed_; }
  [[nodiscard]] ibv_pd* pd() const { return pd_.get(); }
  [[nodiscard]] ibv_cq* cq() const { return cq_.get(); }
  [[nodiscard]] LoadConnection& connection(size_t index) { return connections_.at(index); }

 private:
  CmEvent expect(rdma_cm_event_type type);
  void post(size_t index);
  bool collect(size_t first, size_t end);

  Address server_;
  size_t bytes_;
  Owned<rdma_event_channel> channel_;
  Owned<ibv_pd> pd_;
  CompletionQueue cq_;
  std::vector<LoadConnection> connections_;
  uint64_t rounds_ = 0;
  uint64_t completed_ = 0;
};

}  // namespace t3verbs
