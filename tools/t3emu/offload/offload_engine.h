// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/egress.h"
#include "adapter/macs.h"
#include "offload/cpl.h"
#include "offload/link_tables.h"
#include "rdma/rdma_engine.h"

namespace t3emu {

class Connection;

// The TCAM, with its listeners and TIDs. It leads the host's messages and the wire's segments to
// their connection.
class OffloadEngine : Pinned {
 public:
  OffloadEngine(Environment& env, const Registers& registers, Macs& macs, RdmaEngine& rdma);
  ~OffloadEngine();

  LinkTables& tables() { return tables_; }
  Macs& macs() { return macs_; }
  RdmaEngine& rdma() { return rdma_; }

  void execute(QueueType queue, const WorkRequest& request);
  // False if the frame is the host's.
  bool receive(unsigned port, const TcpFrame& frame);
  void wire_drained() { wire_timer_.start(); }

  // For the connections.
  void forget_tuple(const Connection& connection);
  bool may_use_wire(unsigned port, uint32_t tid);
  void wait_for_wire(unsigned port, uint32_t tid) { waiting_for_wire_.at(port).push_back(tid); }

 private:
  void execute_cpl(QueueType queue, const WorkRequest& request);
  void execute_table_write(Cpl opcode, uint32_t index, Bytes message);
  void execute_for_tid(Cpl opcode, uint32_t tid, Bytes message);
  void listen(uint32_t stid, Bytes message);
  void stop_listening(uint32_t stid, Bytes message);
  void connect(uint32_t atid, Bytes message);
  [[nodiscard]] std::optional<uint32_t> listener_for(Endpoint local) const;

  std::optional<uint32_t> take_free_tid();
  Connection* allocate(const FourTuple& tuple);
  Connection* find(uint32_t tid);
  void free_if_reusable(uint32_t tid);
  void serve_waiting();

  Environment& env_;
  const Registers& registers_;
  Macs& macs_;
  RdmaEngine& rdma_;
  LinkTables tables_;
  std::map<uint32_t, Endpoint> listeners_;
  std::multimap<Endpoint, uint32_t> listeners_by_address_;
  std::vector<std::unique_ptr<Connection>> connections_;  // by TID
  std::deque<uint32_t> released_tids_;
  std::map<FourTuple, Connection*> by_tuple_;
  std::array<std::deque<uint32_t>, most_ports> waiting_for_wire_;
  std::array<uint32_t, most_ports> turn_{};  // the TID that left the queue last
  Timer wire_timer_;
};

}  // namespace t3emu
