// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One QP on one CQ, with the test playing both the poster and the card.
#pragma once

#include <cstdint>
#include <vector>

extern "C" {
#include "core/cq.h"
}

class QueueRig {
 public:
  static constexpr uint32_t kQpid = 0x20;
  static constexpr uint32_t kDepth = 12;

  // Counts start at @start, so that a short test can make them wrap.
  explicit QueueRig(uint32_t cq_entries = 64, uint32_t start = 0) : cqes_(cq_entries) {
    t3_cq_prepare_ring(cqes_.data(), cq_entries);
    t3_cq_set_ring(&cq, cqes_.data(), cq_entries);
    cq.wqs = table_.data();
    cq.reject = [](t3_wq*, uint32_t status) { rejected = status; };
    rejected = 0;
    t3_queue_init(&wq.sq, sends_.data(), kDepth, &cq);
    t3_queue_init(&wq.rq, receives_.data(), kDepth, &cq);
    t3_wq_init(&wq, kQpid, &slot_, 1);
    wq.sq.head = wq.sq.tail = wq.rq.head = wq.rq.tail = start;
    table_[kQpid] = &wq;
  }
  QueueRig(const QueueRig&) = delete;
  QueueRig& operator=(const QueueRig&) = delete;

  // The wr_id is the request's count. False if the queue is full.
  static bool post(t3_queue& queue, uint8_t flags) {
    if (!t3_queue_has_room(&queue, queue.head)) return false;
    t3_request* request = t3_queue_at(&queue, queue.head);
    *request = {};
    request->wr_id = queue.head;
    request->flags = flags;
    request->opcode = &queue == &queue.wq->rq ? kReceive : 0;
    t3_queue_advance(&queue, queue.head + 1);
    if (queue.progress.flushing != 0) t3_cq_make_ready(&queue);
    return true;
  }

  static t3_cqe cqe(uint32_t kind, uint32_t status = 0) {
    t3_cqe made{};
    made.header =
        htobe32(FIELD_PREP(T3_CQE_QPID, kQpid) | FIELD_PREP(T3_CQE_STATUS, status) | kind);
    return made;
  }

  static t3_cqe sent(uint32_t count, uint32_t status = 0) {
    t3_cqe made = cqe(T3_CQE_TRANSMIT | T3_OP_SEND, status);
    made.cookie[0] = count;
    return made;
  }

  static t3_cqe read_response(uint32_t stag = 0x12ff) {
    t3_cqe made = cqe(T3_OP_READ_RESPONSE);
    made.rx.stag = htobe32(stag);
    return made;
  }

  static t3_cqe received(uint32_t count) {
    t3_cqe made = cqe(T3_OP_SEND);
    made.length = htobe32(count + 7);
    made.rx.msn = htobe32(count + 1);
    return made;
  }

  void write(t3_cqe entry) {
    entry.header &= ~htobe32(T3_CQE_GENERATION | T3_CQE_SOFTWARE);
    if ((written_ & cqes_.size()) == 0) entry.header |= htobe32(T3_CQE_GENERATION);
    cqes_[written_++ & cq.mask] = entry;
  }

  // False on overflow. It takes the provider's way and the kernel's in turn.
  bool poll(int limit, std::vector<t3_completion>& out) {
    std::vector<t3_completion> found;
    t3_emit_fn* emit = [](void* to, int, const t3_completion* completion) {
      static_cast<std::vector<t3_completion>*>(to)->push_back(*completion);
    };
    const int direct = polls_++ % 2 == 0 ? t3_cq_poll_direct(&cq, limit, &found, emit) : 0;
    if (direct == 0 || cq.overflowed || (direct < limit && !t3_cq_is_idle(&cq))) {
      uint32_t count = cq.count;
      t3_cq_collect(&cq, &count, limit - direct, &found, emit);
      if (!t3_cq_commit(&cq, count)) return false;
    }
    out.insert(out.end(), found.begin(), found.end());
    return true;
  }

  void flush(const t3_cqe& fault = {}) {
    t3_cq_drain(&cq);
    t3_cq_flush(&wq.sq, &fault);
    t3_cq_flush(&wq.rq, &fault);
  }

  uint32_t unpolled() const { return written_ - cq.count; }

  static constexpr uint8_t kReceive = 128;
  static inline uint32_t rejected = 0;
  t3_cq cq{};
  t3_wq wq{};

 private:
  std::vector<t3_cqe> cqes_;
  // One rig is in use at a time.
  static inline std::vector<t3_wq*> table_{T3_MAX_QPIDS};
  std::vector<t3_request> sends_{t3_queue_entries(kDepth)};
  std::vector<t3_request> receives_{t3_queue_entries(kDepth)};
  t3_slot slot_{};
  uint32_t written_ = 0;
  uint32_t polls_ = 0;
};
