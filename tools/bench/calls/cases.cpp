// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "calls/cases.h"

#include <array>

namespace t3bench {
namespace {

constexpr int kBatch = 16;
constexpr uint32_t kKey = 0x1234;
constexpr uint64_t kAddress = 0x10000;
constexpr uint32_t kLength = 4096;
std::array<char, 32> inline_data;

void nothing(Rig& /*rig*/) {}

template <int Chain>
void post_chains(Rig& rig, const ibv_send_wr& model) {
  std::array<ibv_send_wr, Chain> chain;
  for (int i = 0; i < Chain; ++i) {
    chain[i] = model;
    chain[i].next = i + 1 < Chain ? &chain[i + 1] : nullptr;
  }
  for (int posted = 0; posted < kRound; posted += Chain) {
    ibv_qp* qp = nullptr;
    for (int i = 0; i < Chain; ++i) {
      qp = rig.next_sender();
      chain[i].wr_id = rig.last_send_id();
    }
    ibv_send_wr* bad = nullptr;
    require(ibv_post_send(qp, chain.data(), &bad) == 0, "ibv_post_send failed");
  }
}

ibv_send_wr signalled(ibv_wr_opcode opcode, ibv_sge& segment) {
  ibv_send_wr wr{};
  wr.sg_list = &segment;
  wr.num_sge = 1;
  wr.opcode = opcode;
  wr.send_flags = IBV_SEND_SIGNALED;
  return wr;
}

template <int Chain>
void send(Rig& rig) {
  ibv_sge segment{kAddress, kLength, kKey};
  post_chains<Chain>(rig, signalled(IBV_WR_SEND, segment));
}

void write_inline(Rig& rig) {
  ibv_sge segment{reinterpret_cast<uintptr_t>(inline_data.data()), inline_data.size(), 0};
  ibv_send_wr wr = signalled(IBV_WR_RDMA_WRITE, segment);
  wr.send_flags |= IBV_SEND_INLINE;
  wr.wr.rdma = {kAddress, kKey};
  post_chains<1>(rig, wr);
}

void post_receive(Rig& rig, ibv_sge& segment) {
  ibv_qp* qp = rig.next_receiver();
  ibv_recv_wr wr{rig.last_receive_id(), nullptr, &segment, 1};
  ibv_recv_wr* bad = nullptr;
  require(ibv_post_recv(qp, &wr, &bad) == 0, "ibv_post_recv failed");
}

void receive(Rig& rig) {
  ibv_sge segment{kAddress, kLength, kKey};
  for (int i = 0; i < kRound; ++i) post_receive(rig, segment);
}

// What ibv_qp_to_qp_ex() returns. Programs ask once, so it is not to be counted.
ibv_qp_ex* extended(ibv_qp* qp) { return reinterpret_cast<ibv_qp_ex*>(qp); }

template <int Chain, void (*Build)(ibv_qp_ex*)>
void post_batches(Rig& rig) {
  for (int posted = 0; posted < kRound; posted += Chain) {
    ibv_qp_ex* qp = nullptr;
    for (int i = 0; i < Chain; ++i) {
      qp = extended(rig.next_sender());
      if (i == 0) ibv_wr_start(qp);
      qp->wr_id = rig.last_send_id();
      qp->wr_flags = IBV_SEND_SIGNALED;
      Build(qp);
    }
    require(ibv_wr_complete(qp) == 0, "ibv_wr_complete failed");
  }
}

void build_send(ibv_qp_ex* qp) {
  ibv_wr_send(qp);
  ibv_wr_set_sge(qp, kKey, kAddress, kLength);
}

void build_inline_write(ibv_qp_ex* qp) {
  ibv_wr_rdma_write(qp, kKey, kAddress);
  ibv_wr_set_inline_data(qp, inline_data.data(), inline_data.size());
}

template <Round Post>
void completed(Rig& rig) {
  Post(rig);
  rig.complete();
}

template <int Batch>
void poll(Rig& rig) {
  std::array<ibv_wc, Batch> found;
  for (int polled = 0; polled < kRound; polled += Batch) {
    require(ibv_poll_cq(ibv_cq_ex_to_cq(rig.cq()), Batch, found.data()) == Batch,
            "ibv_poll_cq found too little");
    for (const ibv_wc& wc : found) rig.accept(wc.wr_id, wc.status, wc.opcode);
  }
}

// An empty poll is dearer at the one place where the ring wraps, at which all whole laps end.
void move_on(Rig& rig) {
  ibv_sge segment{kAddress, kLength, kKey};
  post_receive(rig, segment);
  rig.drain();
}

void poll_empty(Rig& rig) {
  ibv_wc wc;
  for (int i = 0; i < kRound; ++i) {
    require(ibv_poll_cq(ibv_cq_ex_to_cq(rig.cq()), 1, &wc) == 0, "an empty CQ gave something");
  }
}

template <int Batch>
void poll_extended(Rig& rig) {
  ibv_cq_ex* cq = rig.cq();
  ibv_poll_cq_attr attr{};
  for (int polled = 0; polled < kRound; polled += Batch) {
    for (int i = 0; i < Batch; ++i) {
      require((i == 0 ? ibv_start_poll(cq, &attr) : ibv_next_poll(cq)) == 0,
              "an extended poll found too little");
      rig.accept(cq->wr_id, cq->status, ibv_wc_read_opcode(cq));
    }
    ibv_end_poll(cq);
  }
}

void poll_empty_extended(Rig& rig) {
  ibv_poll_cq_attr attr{};
  for (int i = 0; i < kRound; ++i) {
    require(ibv_start_poll(rig.cq(), &attr) == ENOENT, "an empty CQ gave something");
  }
}

constexpr auto kCases = std::to_array<Case>({
    {"send", nothing, send<1>, post_batches<1, build_send>},
    {"send_chain", nothing, send<kBatch>, post_batches<kBatch, build_send>, true},
    {"write_inline", nothing, write_inline, post_batches<1, build_inline_write>},
    {"recv", nothing, receive, nullptr},
    {"poll_send", completed<send<1>>, poll<1>, poll_extended<1>},
    {"poll_recv", completed<receive>, poll<1>, poll_extended<1>},
    {"poll_batch", completed<send<1>>, poll<kBatch>, poll_extended<kBatch>},
    {"poll_empty", move_on, poll_empty, poll_empty_extended},
});

}  // namespace

std::span<const Case> cases() { return kCases; }

}  // namespace t3bench
