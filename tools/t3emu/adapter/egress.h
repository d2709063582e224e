// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/descriptor.h"
#include "adapter/response_queue.h"

namespace t3emu {

enum class QueueType : uint8_t { rdma = 0, ethernet = 2, offload = 4, control = 5 };

constexpr uint32_t control_qp_id = 65527;
constexpr uint32_t first_control_queue_id = 65528;

// Fetches from the rings that have a context written by the host: cxgb3's queues and the control
// QP.
class Egress {
 public:
  using Consumer = std::function<void(QueueType, const WorkRequest&)>;

  Egress(Environment& env, ResponseQueues& responses, Consumer consumer);

  [[nodiscard]] Context context(uint32_t id) const;
  void write_context(uint32_t id, ContextBits data, ContextBits mask);
  // False if the id is none of these rings.
  bool ring(uint32_t id);
  void stall_offload(bool stalled);
  void resume();

 private:
  struct Queue {
    Queue(Egress& egress, uint32_t queue_id);
    [[nodiscard]] QueueType type() const {
      return static_cast<QueueType>(context[egress_context::type]);
    }

    uint32_t id;
    Context context;
    bool rung = false;
    Timer timer;
  };

  // One request, as it is put together.
  struct Fetch {
    Descriptor first{};
    std::vector<uint8_t> list;
    unsigned descriptors = 0;
  };

  void schedule(Queue& queue);
  void serve(Queue& queue);
  void drain_control_queues();
  [[nodiscard]] bool active(const Queue& queue) const;
  bool serve_one(Queue& queue);
  bool fetch_next(Queue& queue, Descriptor& descriptor);
  bool fetch_list(Queue& queue, Fetch& fetch);
  static bool decode(const Queue& queue, const Fetch& fetch, WorkRequest& request);

  Environment& env_;
  ResponseQueues& responses_;
  Consumer consumer_;
  std::map<uint32_t, Queue> queues_;  // never erased, since a queue's own timer may be running
  bool offload_stalled_ = false;
};

}  // namespace t3emu
