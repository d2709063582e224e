// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The RDMA side of a test host: regions, CQs, QPs and their work requests.
#pragma once

#include "rdma/request.h"
#include "testbed/pair.h"

namespace t3emu::testbed {

constexpr uint32_t test_pd = 3;
constexpr uint32_t tpt_base = 0x0a000000;
constexpr uint32_t pbl_base = 0x0e000000;
constexpr uint8_t signalled = 0x01;
constexpr uint8_t read_fence = 0x08;
constexpr uint8_t local_fence = 0x10;

struct Completion {
  explicit Completion(Bytes entry)
      : qpid(bits(be32(entry, 0), 30, 12)),
        status(bits(be32(entry, 0), 9, 5)),
        send_side(bit(entry[3], 4)),
        operation(bits(entry[3], 3, 0)),
        length(be32(entry, 4)),
        first(be32(entry, 8)),
        second(be32(entry, 12)) {}

  // Such as "SQ 3 0x00": the side, the operation and the status.
  [[nodiscard]] std::string kind() const {
    return fmt::format("{} {} {:#04x}", send_side ? "SQ" : "RQ", operation, status);
  }

  uint32_t qpid;
  uint32_t status;
  bool send_side;
  uint32_t operation;
  uint32_t length;
  uint32_t first;   // the cookie, or the STag
  uint32_t second;  // the MSN
};

struct Cq {
  std::vector<Completion> poll();
  uint32_t arm(bool solicited_only = false) const;

  Host* host = nullptr;
  uint32_t id = 0;
  uint64_t address = 0;
  uint32_t entries = 0;
  uint32_t consumed = 0;
};

// A region whose TO is its host address.
struct Region {
  [[nodiscard]] Segment part(uint64_t offset, uint32_t count) const {
    return {.stag = stag, .length = count, .offset = address + offset};
  }
  [[nodiscard]] Segment whole() const { return part(0, length); }
  void store(Bytes data) const { put_bytes(host->ram(address, length), 0, data); }
  [[nodiscard]] Data contents() const { return host->copy_of(address, length); }

  Host* host = nullptr;
  uint32_t stag = 0;
  uint64_t address = 0;
  uint32_t length = 0;
  uint32_t pbl_index = 0;
};

struct Qp {
  void post(Bytes slot);
  [[nodiscard]] Data init_request(bool initiator) const;
  void init(bool initiator) const { end.host->send(end.host->offload, init_request(initiator)); }
  void send_ready_to_receive() const;
  void terminate(uint16_t codes) const;

  End end;
  Ring ring;
  Cq send_cq;
  Cq receive_cq;
  uint32_t rqt_offset = 0;
  uint32_t rqt_entries = 16;
  uint8_t mpa = 0x0c;
  uint8_t capabilities = 0x07;
  bool ready_to_receive = false;
  uint16_t announced = 0;
  uint32_t ord = 8;
  uint32_t ird = 8;
};

// Starts the control QP, and hands out ids and card memory.
class Verbs {
 public:
  Verbs(Pair& pair, Host& host);

  void write_card_memory(uint32_t address, Bytes data, bool wait = true);
  void write_entry(uint32_t stag, Bytes entry, bool wait = true) {
    write_card_memory(tpt_base + (32 * (stag >> 8)), entry, wait);
  }
  // `access` is the top nibble of the entry's second word.
  Region register_region(uint32_t length, uint32_t access = 0xf, uint32_t pdid = test_pd);
  // A fast-register MR that is not valid yet.
  Region allocate_region(uint32_t pages);
  [[nodiscard]] static Data entry_for(const Region& region, uint32_t access = 0xf,
                                      uint32_t pdid = test_pd);
  Cq create_cq(uint32_t entries = 256);
  Qp create_qp(uint32_t slots = 64);
  // The CQE of the next message, which must be a notification.
  Completion take_event() { return Completion(host_.take(notification).body); }

 private:
  Region reserve(uint32_t length);

  Pair& pair_;
  Host& host_;
  Ring control_qp_;
  uint32_t next_stag_ = 0x1ff;
  uint32_t next_pbl_ = 0;
  uint32_t next_cq_ = 1;
  uint32_t next_qp_ = 32;
  uint32_t next_rqt_ = 0;
};

// Two hosts, each with a QP that is not connected yet.
class RdmaPair : public Pair {
 public:
  explicit RdmaPair(const std::vector<std::string>& settings = {}) : RdmaPair(settings, settings) {}
  RdmaPair(const std::vector<std::string>& for_a, const std::vector<std::string>& for_b)
      : Pair(for_a, for_b),
        verbs_a(*this, a),
        verbs_b(*this, b),
        qa(verbs_a.create_qp()),
        qb(verbs_b.create_qp()) {}

  // Through the MPA exchange, with b in RDMA mode and a still streaming.
  void connect_responder(Qp& initiator, Qp& responder);
  void connect_qps(Qp& initiator, Qp& responder);
  void connect_qps() { connect_qps(qa, qb); }

  Verbs verbs_a;
  Verbs verbs_b;
  Qp qa;
  Qp qb;
};

Data send_wr(uint32_t cookie, const std::vector<Segment>& local, uint8_t flags = signalled,
             uint8_t operation = 3, uint32_t invalidate = 0);
Data inline_send_wr(uint32_t cookie, Bytes payload);
Data write_wr(uint32_t cookie, const std::vector<Segment>& local, const Segment& remote,
              uint8_t flags = signalled);
Data read_wr(const Segment& local, const Segment& remote, bool invalidate = false);
Data receive_wr(const std::vector<Segment>& local);
Data fast_register_wr(uint32_t cookie, const Region& region);
Data invalidate_wr(uint32_t cookie, uint32_t stag, uint8_t flags = signalled);
// One FPDU with a CRC and no markers.
Data fpdu(Bytes ulpdu);

}  // namespace t3emu::testbed
