// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Two hosts back to back on a simulated clock, and the steps of a TCP connection between them.
#pragma once

#include "testbed/host.h"

namespace t3emu::testbed {

// Opcodes of the messages from the card.
enum : uint8_t {
  close_listsrv_rpl = 0x20,
  l2t_write_rpl = 0x23,
  peer_close = 0x26,
  set_tcb_rpl = 0x2d,
  abort_req_rss = 0x30,
  abort_rpl_rss = 0x31,
  close_con_rpl = 0x32,
  rx_data = 0x39,
  act_open_rpl = 0x40,
  pass_open_rpl = 0x41,
  act_establish = 0x50,
  pass_establish = 0x51,
  pass_accept_req = 0x70,
  notification = 0x80,
  tx_dma_ack = 0xa0,
  rdma_terminate = 0xa2,
  rdma_ec_status = 0xa5,
};

struct TcpOptions {
  uint32_t high = 0x804d0010;  // MTU 1500, L2 entry 1, port 0
  uint32_t low = 0x00100000;   // a window of 256 KiB
  uint32_t third = 0x00008c00;
};

// One end of an established connection.
struct End {
  void tx_data(Bytes payload, bool wants_ack = true);
  void return_credits(uint32_t count) const {
    host->send_cpl(0x0d, tid, words({1U << 28 | count}));
  }
  void close() const { host->send_cpl(0x08, tid, words({0})); }
  void abort(bool reset = true) const {
    host->send_cpl(0x0a, tid, words({0, reset ? 0U : 1U << 16, 0}));
  }
  void abort_reply() const { host->send_cpl(0x0b, tid, words({0, 1U << 16, 0})); }
  void release() const { host->send_cpl(0x1a, tid, words({0})); }
  // Takes the RX_DATA messages that are next, and checks their sequence numbers.
  Data take_data();

  Host* host = nullptr;
  uint32_t tid = 0;
  uint32_t next_sent = 0;
  uint32_t next_received = 0;
  uint32_t segment_size = 0;
  uint32_t channel = 0;
  bool has_sent = false;
};

class Pair {
 public:
  static constexpr uint16_t server_port = 7174;
  static constexpr uint32_t atid = 0x10007;

  explicit Pair(const std::vector<std::string>& settings = {}) : Pair(settings, settings) {}
  Pair(const std::vector<std::string>& for_a, const std::vector<std::string>& for_b);

  void run(Nanoseconds duration);
  // A bounded amount of work. True if there is more to do at this instant.
  bool turn();
  // Long enough for any lag, and shorter than any TCP time-out.
  void settle() { run(100 * millisecond); }
  // Throws if `done` is still false after `limit`.
  void run_until(const std::function<bool()>& done, Nanoseconds limit = 600 * second);

  // Host a connects, and host b listens. These four only send.
  void listen(uint32_t stid = Host::first_stid, uint32_t address = 0);
  void connect(uint16_t local_port);
  void accept(uint32_t tid);
  End end_from(Host& host, const Message& establish) const;
  // The whole handshake, from a new local port.
  std::pair<End, End> establish();

  Host a;
  Host b;
  TcpOptions options;
  Nanoseconds now = 0;
  // Sees every frame, and may change it. Returning false drops it.
  std::function<bool(const Host& sender, Data& frame)> tap;

 private:
  bool carry(Host& sender, Host& receiver);

  bool listening_ = false;
  uint16_t next_port_ = 20000;
};

}  // namespace t3emu::testbed
