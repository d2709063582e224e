// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "net/tcp.h"
#include "rdma/ddp.h"
#include "rdma/mpa.h"
#include "rdma/rdma_engine.h"
#include "rdma/receive_queue.h"

namespace t3emu {

// A QP from RDMA_INIT to its connection's last message.
class QueuePair : Pinned {
 public:
  // Told, once, that the FIN may follow; `clean` is false if work was left undone.
  using Drained = std::function<void(bool clean)>;

  QueuePair(RdmaEngine& engine, Tcp& tcp, uint32_t tid, const RdmaInit& init, Drained drained);
  ~QueuePair() { unbind(); }

  [[nodiscard]] const RdmaInit& init() const { return init_; }
  [[nodiscard]] uint32_t tid() const { return tid_; }
  [[nodiscard]] bool bound() const { return bound_; }
  [[nodiscard]] bool in_rdma_mode() const { return in_rdma_mode_; }
  [[nodiscard]] bool has_unfinished_use_of(uint32_t stag_index);

  // From the host.
  void load_announced_receives();
  void enter_rdma_mode();
  void ring();
  void lose_doorbell() { doorbell_lost_ = true; }
  void send_ready_to_receive(Bytes request);
  void send_terminate(Bytes request);
  void close();

  // From TCP.
  void receive(Bytes data);
  void on_send_progress();

  void wake() { work_timer_.restart(0); }
  // No more access to host memory, and no more CQEs.
  void stop();
  // Just before the connection's last message.
  void check_ring_kept();
  void unbind();

 private:
  enum class Step : uint8_t { progress, nothing_to_do, waiting };
  enum class Sending : uint8_t { nothing, request, response };

  struct OutgoingRead {
    uint32_t sink_stag;
    bool invalidate;
    bool ready_to_receive;
  };

  struct IncomingRead {
    Segment source;
    Segment sink;
    Nanoseconds due;
  };

  struct UnacknowledgedRequest {
    uint32_t end_sequence;
    std::optional<Cqe> cqe;
  };

  // queue_pair.cpp: the ring, errors and closing
  [[nodiscard]] uint64_t slot_address(uint64_t count) const;
  bool peek(uint64_t count, Descriptor& slot);
  bool fetch_one();
  void fetch();
  void fail(Side side, Operation operation, Status status, uint64_t detail);
  void fail_request(const RingRequest& request, Status status);
  void halt();
  void finish_close();
  [[nodiscard]] uint64_t receive_detail(std::optional<uint32_t> stag, std::optional<uint32_t> msn);

  // qp_transmit.cpp
  void work();
  Step step();
  [[nodiscard]] bool may_start(const RingRequest& request) const;
  Step start_request();
  Status execute_local(const RingRequest& request);
  void send_read_request(const Segment& source, const Segment& sink, OutgoingRead read);
  void continue_request();
  void continue_response();
  Status gather(const RingRequest& request, uint64_t offset, MutableBytes target);
  template <typename Fill>
  Status send_fragment(DdpHeader header, uint32_t length, Fill fill);
  void send_message(const DdpHeader& header, Bytes payload);
  void emit(Buffer fpdu);
  void complete_request();
  void release_completions(bool all);

  // qp_receive.cpp
  Status dispatch(const DdpHeader& header, Bytes payload);
  Status take_tagged(const DdpHeader& header, Bytes payload);
  Status take_write(const DdpHeader& header, Bytes payload);
  Status take_read_response(const DdpHeader& header, Bytes payload);
  Status take_send(const DdpHeader& header, Bytes payload);
  Status take_read_request(const DdpHeader& header, Bytes payload);
  Status take_terminate(const DdpHeader& header, Bytes payload);
  void fetch_for_incoming_send();
  void fail_incoming(const DdpHeader& header, Status status);

  RdmaEngine& engine_;
  Environment& env_;
  Tcp& tcp_;
  uint32_t tid_;
  RdmaInit init_;
  Drained drained_;
  bool bound_ = true;
  bool in_rdma_mode_ = false;
  bool halted_ = false;   // by an error, a Terminate or stop()
  bool stopped_ = false;  // by stop()
  bool held_;             // until the ready-to-receive read
  bool closing_ = false;
  bool closed_ = false;  // the send side is over; receives go on

  uint64_t fetched_ = 0;
  uint64_t last_header_ = 0;
  bool fetching_ = false;       // from a doorbell until a slot is not ready
  bool doorbell_lost_ = false;  // the latest one
  std::deque<RingRequest> requests_;
  ReceiveQueue receives_;

  MpaEncoder encoder_;
  Sending sending_ = Sending::nothing;
  uint32_t sent_of_message_ = 0;
  bool response_went_last_ = false;
  std::array<uint32_t, 3> next_sent_msn_{1, 1, 1};  // by DDP queue
  std::vector<OutgoingRead> outgoing_reads_;
  std::vector<IncomingRead> incoming_reads_;
  std::deque<UnacknowledgedRequest> unacknowledged_;

  MpaDecoder decoder_;
  std::array<uint32_t, 3> next_received_msn_{1, 1, 1};

  Timer doorbell_timer_;
  Timer work_timer_;
};

}  // namespace t3emu
