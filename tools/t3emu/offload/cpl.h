// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// CPL messages: the opcodes, the status codes, and building one for the host.
#pragma once

#include "adapter/response_queue.h"
#include "net/packet.h"

namespace t3emu {

enum class Cpl : uint8_t {
  pass_open_req = 0x01,
  pass_accept_rpl = 0x02,
  act_open_req = 0x03,
  set_tcb_field = 0x05,
  close_con_req = 0x08,
  close_listsrv_req = 0x09,
  abort_req = 0x0a,
  abort_rpl = 0x0b,
  rx_data_ack = 0x0d,
  rte_write_req = 0x10,
  l2t_write_req = 0x12,
  smt_write_req = 0x14,
  tid_release = 0x1a,

  close_listsrv_rpl = 0x20,
  l2t_write_rpl = 0x23,
  peer_close = 0x26,
  rte_write_rpl = 0x28,
  set_tcb_rpl = 0x2d,
  smt_write_rpl = 0x2e,
  abort_req_rss = 0x30,
  abort_rpl_rss = 0x31,
  close_con_rpl = 0x32,
  rx_data = 0x39,
  act_open_rpl = 0x40,
  pass_open_rpl = 0x41,
  act_establish = 0x50,
  pass_establish = 0x51,
  pass_accept_req = 0x70,
  tx_dma_ack = 0xa0,
  rdma_terminate = 0xa2,
  rdma_ec_status = 0xa5,
};

enum class CplStatus : uint8_t {
  none = 0,
  bad_close = 1,
  tcam_full = 3,
  connection_reset = 20,
  connection_exists = 22,
  arp_miss = 23,
  bad_syn = 24,
  connect_timeout = 30,
  transmit_timeout = 31,
  persist_timeout = 32,
  fin_wait_timeout = 33,
  keepalive_timeout = 34,
  retransmit_advice = 35,
  persist_advice = 36,
  general = 99,
};

struct FourTuple {
  Endpoint local;
  Endpoint peer;
  auto operator<=>(const FourTuple&) const = default;
};

// Ports and addresses lie at the same place, counted from the opcode, in every message that has
// them.
inline FourTuple tuple_in(Bytes message) {
  return {.local = {.address = be32(message, 8), .port = be16(message, 4)},
          .peer = {.address = be32(message, 12), .port = be16(message, 6)}};
}

inline void put_tuple(MutableBytes message, const FourTuple& tuple) {
  put_be16(message, 4, tuple.local.port);
  put_be16(message, 6, tuple.peer.port);
  put_be32(message, 8, tuple.local.address);
  put_be32(message, 12, tuple.peer.address);
}

// A message of `size` bytes with its opcode and id filled in, and junk in the rest.
inline Response make_cpl(Environment& env, Cpl opcode, uint32_t id, size_t size) {
  // cxgb3 reuses the buffer of ABORT_REQ_RSS for a longer reply.
  const bool buffered = size > Response::longest_immediate ||
                        (env.switches.buffered_messages && opcode != Cpl::abort_req_rss);
  Response response{.form = buffered ? Response::Form::buffered : Response::Form::immediate,
                    .header = {static_cast<uint8_t>(opcode)},
                    .body = std::vector<uint8_t>(size)};
  put_be32(response.header, 4, env.junk());
  put_be32(response.body, 0, static_cast<uint32_t>(opcode) << 24 | id);
  for (size_t at = 4; at + 4 <= size; at += 4) put_be32(response.body, at, env.junk());
  return response;
}

inline Response make_status_cpl(Environment& env, Cpl opcode, uint32_t id, size_t size,
                                size_t status_at, CplStatus status) {
  Response response = make_cpl(env, opcode, id, size);
  response.body.at(status_at) = static_cast<uint8_t>(status);
  return response;
}

inline Response make_open_failure(Environment& env, uint32_t tid, const FourTuple& tuple,
                                  uint32_t atid, CplStatus status) {
  Response response = make_status_cpl(env, Cpl::act_open_rpl, tid, 24, 23, status);
  put_tuple(response.body, tuple);
  put_be32(response.body, 16, atid);
  return response;
}

}  // namespace t3emu
