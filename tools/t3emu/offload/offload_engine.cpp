// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "offload/offload_engine.h"

#include "offload/connection.h"

namespace t3emu {
namespace {

struct MessageForm {
  Cpl opcode;
  WrOpcode carrier;
  size_t size;  // without the request's header
};

constexpr auto message_forms = std::to_array<MessageForm>({
    {Cpl::pass_open_req, WrOpcode::forward, 32},
    {Cpl::close_listsrv_req, WrOpcode::forward, 8},
    {Cpl::act_open_req, WrOpcode::forward, 32},
    {Cpl::pass_accept_rpl, WrOpcode::forward, 24},
    {Cpl::rx_data_ack, WrOpcode::forward, 8},
    {Cpl::set_tcb_field, WrOpcode::forward, 24},
    {Cpl::tid_release, WrOpcode::forward, 8},
    {Cpl::l2t_write_req, WrOpcode::forward, 16},
    {Cpl::smt_write_req, WrOpcode::forward, 24},
    {Cpl::rte_write_req, WrOpcode::forward, 24},
    {Cpl::close_con_req, WrOpcode::close, 8},
    {Cpl::abort_req, WrOpcode::abort_request, 16},
    {Cpl::abort_rpl, WrOpcode::abort_reply, 16},
});

bool is_rdma_request(WrOpcode opcode) {
  return opcode == WrOpcode::rdma_init || opcode == WrOpcode::read || opcode == WrOpcode::send;
}

}  // namespace

OffloadEngine::OffloadEngine(Environment& env, const Registers& registers, Macs& macs,
                             RdmaEngine& rdma)
    : env_(env), registers_(registers), macs_(macs), rdma_(rdma), wire_timer_(env.timers, [this] {
        serve_waiting();
      }) {}

OffloadEngine::~OffloadEngine() = default;

void OffloadEngine::execute(QueueType queue, const WorkRequest& request) {
  const WrHeader header = request.header();
  if (header.opcode() != WrOpcode::tx_data && !is_rdma_request(header.opcode())) {
    execute_cpl(queue, request);
  } else if (queue != QueueType::offload) {
    env_.violate(Violation::wrong_queue, "header {:016x}", header.value());
  } else if (Connection* connection = find(header.tid());
             connection != nullptr && connection->held_by_host()) {
    connection->host_spoke();
    if (header.opcode() == WrOpcode::tx_data)
      connection->tx_data(request);
    else
      connection->rdma_request(request);
  }
}

void OffloadEngine::execute_cpl(QueueType queue, const WorkRequest& request) {
  const WrHeader header = request.header();
  const Bytes message = request.bytes.subspan(flit_size);
  const uint32_t word = message.size() >= 4 ? be32(message, 0) : 0;
  const auto opcode = static_cast<Cpl>(bits(word, 31, 24));
  const uint32_t id = bits(word, 23, 0);
  const auto* form =
      std::find_if(message_forms.begin(), message_forms.end(), [&](const MessageForm& each) {
        return each.opcode == opcode && each.carrier == header.opcode();
      });
  if (form == message_forms.end())
    env_.violate(Violation::unknown_message, "header {:016x}, first word {:08x}", header.value(),
                 word);
  else if (form->carrier != WrOpcode::forward && queue != QueueType::offload)
    env_.violate(Violation::wrong_queue, "header {:016x}, first word {:08x}", header.value(), word);
  else if (message.size() < form->size || header.gathered() ||
           (form->carrier != WrOpcode::forward && header.tid() != id))
    env_.violate(Violation::malformed_wr, "header {:016x} does not fit the message {:08x}",
                 header.value(), word);
  else if (opcode == Cpl::pass_open_req)
    listen(id, message);
  else if (opcode == Cpl::close_listsrv_req)
    stop_listening(id, message);
  else if (opcode == Cpl::act_open_req)
    connect(id, message);
  else if (opcode == Cpl::l2t_write_req || opcode == Cpl::smt_write_req ||
           opcode == Cpl::rte_write_req)
    execute_table_write(opcode, id, message);
  else
    execute_for_tid(opcode, id, message);
}

// The route table is written only to initialise its parity.
void OffloadEngine::execute_table_write(Cpl opcode, uint32_t index, Bytes message) {
  Cpl reply = Cpl::rte_write_rpl;
  if (opcode == Cpl::l2t_write_req) {
    tables_.write_l2(message);
    reply = Cpl::l2t_write_rpl;
  } else if (opcode == Cpl::smt_write_req) {
    tables_.write_source(message);
    reply = Cpl::smt_write_rpl;
  }
  rdma_.completions().post(make_status_cpl(env_, reply, index, 8, 4, CplStatus::none));
}

void OffloadEngine::execute_for_tid(Cpl opcode, uint32_t tid, Bytes message) {
  constexpr size_t abort_reply_size = 16;
  if (opcode == Cpl::set_tcb_field && !bit(message[4], 7))
    rdma_.completions().post(make_status_cpl(env_, Cpl::set_tcb_rpl, tid, 8, 7, CplStatus::none));

  Connection* connection = find(tid);
  if (connection == nullptr || (!connection->held_by_host() && opcode != Cpl::abort_rpl)) {
    if (opcode == Cpl::abort_req || opcode == Cpl::tid_release)
      env_.violate(opcode == Cpl::abort_req ? Violation::bad_abort : Violation::bad_tid_release,
                   "the host does not hold TID {}", tid);
    return;
  }
  connection->host_spoke();
  switch (opcode) {
    case Cpl::pass_accept_rpl:
      connection->accept(message);
      break;
    case Cpl::rx_data_ack:
      connection->return_credits(message);
      break;
    case Cpl::set_tcb_field:
      connection->set_tcb_field(message);
      break;
    case Cpl::close_con_req:
      connection->close();
      break;
    case Cpl::abort_req:
      connection->abort(message);
      break;
    case Cpl::abort_rpl:
      // cxgb3's own reply is too long by a request.
      connection->abort_reply(message.size() > abort_reply_size);
      break;
    default:
      connection->release();
  }
  free_if_reusable(tid);
}

void OffloadEngine::listen(uint32_t stid, Bytes message) {
  constexpr uint32_t ask_the_host = 1;
  const FourTuple tuple = tuple_in(message);
  std::string_view defect;
  if (stid < registers_[reg::mc5_db_server_index] || stid >= registers_[reg::mc5_db_filter_table])
    defect = "it is outside the server region";
  else if (listeners_.contains(stid))
    defect = "it is in use";
  else if (bits(be32(message, 28), 20, 19) != ask_the_host || tuple.peer != Endpoint{} ||
           be32(message, 24) != 0)
    defect = "the policy is not to ask the host, or a peer is named";

  CplStatus status = CplStatus::none;
  if (!defect.empty()) {
    env_.violate(Violation::bad_listen, "server TID {}: {}", stid, defect);
    status = CplStatus::general;
  } else if (listeners_by_address_.contains(tuple.local) && !env_.switches.duplicate_listeners) {
    status = CplStatus::connection_exists;
  } else {
    listeners_.emplace(stid, tuple.local);
    listeners_by_address_.emplace(tuple.local, stid);
    env_.counters.live_listeners = listeners_.size();
  }
  Response reply = make_status_cpl(env_, Cpl::pass_open_rpl, stid, 24, 23, status);
  put_tuple(reply.body, tuple);
  rdma_.completions().post(std::move(reply));
}

void OffloadEngine::stop_listening(uint32_t stid, Bytes message) {
  if (message[5] != 0)
    env_.violate(Violation::bad_listen,
                 "server TID {}: the reply to its close is steered to CPU {}", stid, message[5]);
  const auto listener = listeners_.extract(stid);
  if (listener) {
    const auto [first, last] = listeners_by_address_.equal_range(listener.mapped());
    listeners_by_address_.erase(
        std::find_if(first, last, [&](const auto& each) { return each.second == stid; }));
  }
  env_.counters.live_listeners = listeners_.size();
  rdma_.completions().post(make_status_cpl(env_, Cpl::close_listsrv_rpl, stid, 8, 7,
                                           listener ? CplStatus::none : CplStatus::general));
}

void OffloadEngine::connect(uint32_t atid, Bytes message) {
  const FourTuple tuple = tuple_in(message);
  const ConnectionOptions options{
      .high = be32(message, 16), .low = be32(message, 20), .third = be32(message, 28)};
  const auto port = tables_.port_of(options.l2_index());
  CplStatus status = CplStatus::tcam_full;
  if (!options.defect(port).empty()) {
    env_.violate(Violation::bad_connect, "atid {:#x}: {}", atid, options.defect(port));
  } else if (!port) {
    status = CplStatus::arp_miss;
  } else if (by_tuple_.contains(tuple)) {
    status = CplStatus::connection_exists;
  } else if (Connection* connection = allocate(tuple)) {
    connection->connect(atid, options);
    return;
  }
  rdma_.completions().post(make_open_failure(env_, bits(env_.junk(), 12, 0), tuple, atid, status));
}

bool OffloadEngine::receive(unsigned port, const TcpFrame& frame) {
  const FourTuple tuple{.local = frame.envelope.destination, .peer = frame.envelope.source};
  const auto known = by_tuple_.find(tuple);
  const bool opens = (frame.segment.flags & (tcp_syn | tcp_ack | tcp_rst | tcp_fin)) == tcp_syn;
  const auto stid = known == by_tuple_.end() && opens ? listener_for(tuple.local) : std::nullopt;
  if (known == by_tuple_.end() && !stid) return false;
  if (!frame.checksum_good)
    ++env_.counters.tcp_bad_checksums;
  else if (!stid)
    known->second->receive(frame.segment);
  else if (Connection* connection = allocate(tuple))
    connection->report_syn(*stid, port, frame);
  return true;
}

std::optional<uint32_t> OffloadEngine::listener_for(Endpoint local) const {
  for (const uint32_t address : {local.address, uint32_t{0}}) {
    const auto [first, last] =
        listeners_by_address_.equal_range({.address = address, .port = local.port});
    if (first != last) return first->second;
  }
  return std::nullopt;
}

std::optional<uint32_t> OffloadEngine::take_free_tid() {
  constexpr uint32_t firmware_contexts = 65536;
  const Switches& switches = env_.switches;
  if (switches.max_tids != 0 && env_.counters.live_tids >= switches.max_tids) return std::nullopt;

  // The TIDs that were never used count as the oldest.
  const size_t total = std::min(registers_[reg::mc5_db_server_index], firmware_contexts);
  const size_t unused = total - std::min(total, connections_.size());
  const size_t count = unused + released_tids_.size();
  if (count == 0) return std::nullopt;
  size_t chosen = 0;
  if (switches.tid_order != TidOrder::oldest)
    chosen = switches.tid_order == TidOrder::newest ? count - 1 : env_.random.below(count);
  if (chosen < unused) {
    connections_.emplace_back();
    return connections_.size() - 1;
  }
  const uint32_t tid = released_tids_[chosen - unused];
  released_tids_.erase(released_tids_.begin() + static_cast<ptrdiff_t>(chosen - unused));
  return tid;
}

Connection* OffloadEngine::allocate(const FourTuple& tuple) {
  const auto tid = take_free_tid();
  if (!tid) return nullptr;
  connections_[*tid] = std::make_unique<Connection>(*this, *tid, tuple);
  ++env_.counters.live_tids;
  return by_tuple_[tuple] = connections_[*tid].get();
}

Connection* OffloadEngine::find(uint32_t tid) {
  return tid < connections_.size() ? connections_[tid].get() : nullptr;
}

void OffloadEngine::free_if_reusable(uint32_t tid) {
  if (!connections_[tid]->reusable()) return;
  connections_[tid].reset();
  released_tids_.push_back(tid);
  --env_.counters.live_tids;
}

void OffloadEngine::forget_tuple(const Connection& connection) {
  if (const auto found = by_tuple_.find(connection.tuple());
      found != by_tuple_.end() && found->second == &connection)
    by_tuple_.erase(found);
}

bool OffloadEngine::may_use_wire(unsigned port, uint32_t tid) {
  return (waiting_for_wire_.at(port).empty() || turn_.at(port) == tid) &&
         env_.platform.wire_has_room(port);
}

// One connection at a time, so that those left waiting keep their place when the wire fills again.
void OffloadEngine::serve_waiting() {
  for (unsigned port = 0; port < most_ports; ++port) {
    std::deque<uint32_t>& waiting = waiting_for_wire_.at(port);
    if (waiting.empty() || !env_.platform.wire_has_room(port)) continue;
    turn_.at(port) = waiting.front();
    Connection* connection = find(waiting.front());
    waiting.pop_front();
    if (connection != nullptr) connection->resume_sending();
    wire_timer_.restart(0);
  }
}

}  // namespace t3emu
