// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each violation is provoked, and only that one may be reported.
#include "tests/checks.h"

#include <set>

namespace t3emu::testbed {
namespace {

struct Mistake {
  const char* violation;
  const char* what;
  void (*make)(RdmaRig&);
};

Data changed(Data bytes, size_t at, uint8_t value) {
  bytes.at(at) = value;
  return bytes;
}

void init_with(RdmaRig& rig, size_t at, uint8_t value) {
  rig.connect_responder(rig.qa, rig.qb);
  rig.a.send(rig.a.offload, changed(rig.qa.init_request(true), at, value));
}

void post(RdmaRig& rig, const Data& slot) {
  rig.connect_qps();
  rig.qa.post(slot);
}

// Leaves the first connection of qa waiting for its last message.
void abort_and(RdmaRig& rig, void (*next)(RdmaRig&)) {
  rig.a.card.set("strict_binding=on");
  rig.a.card.set("abort_gap=50ms");
  post(rig, receive_wr({}));
  rig.settle();
  rig.qa.end.abort(false);
  rig.run(millisecond);
  rig.a.take(abort_rpl_rss);
  next(rig);
}

void connect_another(RdmaRig& rig, bool same_id) {
  Qp initiator = rig.verbs_a.create_qp();
  Qp responder = rig.verbs_b.create_qp();
  if (same_id)
    initiator.ring.id = rig.qa.ring.id;
  else
    initiator.rqt_offset = rig.qa.rqt_offset;
  rig.connect_qps(initiator, responder);
}

const Data some_read = read_wr({.stag = 0x100}, {.stag = 0x100});

const std::vector<Mistake> mistakes{
    {"dma_unmapped", "ring",
     [](RdmaRig& rig) {
       post(rig, some_read);
       rig.a.card.memory().unmap(rig.qa.ring.address, 4096);
     }},
    {"dma_unmapped", "CQ",
     [](RdmaRig& rig) {
       post(rig, some_read);
       rig.a.card.memory().unmap(rig.qa.send_cq.address, 4096);
     }},
    {"dma_unmapped", "read-only buffer",
     [](RdmaRig& rig) {
       const Region sink = rig.verbs_a.register_region(8192);
       rig.a.card.memory().map(sink.address + 4096, rig.a.ram(sink.address + 4096, 4096), true,
                               false);
       post(rig, read_wr(sink.whole(), rig.verbs_b.register_region(8192).whole()));
     }},
    {"bad_register_access", "two bytes",
     [](RdmaRig& rig) { rig.a.card.write(Space::registers, 4, hex("0000")); }},
    {"bad_context_command", "forced notification",
     [](RdmaRig& rig) { rig.a.write(0x00c, 0x30080001); }},
    {"bad_context_command", "no such response queue",
     [](RdmaRig& rig) { rig.a.write(0x00c, 0x10040008); }},
    {"bad_doorbell", "another page",
     [](RdmaRig& rig) { rig.a.card.write(Space::doorbells, 0x2000, hex("20000000")); }},
    {"bad_doorbell", "inside the page",
     [](RdmaRig& rig) { rig.a.card.write(Space::doorbells, 0x1080, hex("21000000")); }},
    {"bad_doorbell", "bit 31",
     [](RdmaRig& rig) { rig.a.card.write(Space::doorbells, 0x1000, hex("20000080")); }},
    {"malformed_wr", "a kernel pointer for a header",
     [](RdmaRig& rig) {
       rig.a.fill(rig.a.offload, hex("00a0c312 8088ffff"));
       rig.a.doorbell(rig.a.offload);
     }},
    {"malformed_wr", "short message", [](RdmaRig& rig) { rig.a.send_cpl(0x03, 1, words({0})); }},
    {"unknown_message", "GET_TCB", [](RdmaRig& rig) { rig.a.send_cpl(0x06, 1, words({0})); }},
    {"wrong_queue", "close",
     [](RdmaRig& rig) { rig.a.send(rig.a.control, words({0x09000000, 0, 0x08000000, 0})); }},
    {"bad_listen", "a connection's TID",
     [](RdmaRig& rig) { rig.a.send_cpl(0x01, 5, words({1U << 16, 0, 0, 0, 0, 0, 0x00080000})); }},
    {"bad_connect", "RDMA as the ULP mode",
     [](RdmaRig& rig) {
       rig.options.low |= 4U << 8;
       rig.connect(1);
     }},
    {"bad_accept", "an active open",
     [](RdmaRig& rig) {
       rig.a.send_cpl(0x02, rig.establish().first.tid, words({0, 0, rig.b.ip, 0x804d0010, 0}));
     }},
    {"bad_tx_data", "no TX_INIT",
     [](RdmaRig& rig) {
       End end = rig.establish().first;
       end.has_sent = true;
       end.tx_data(pattern(4));
     }},
    {"bad_tx_data", "sequence number",
     [](RdmaRig& rig) {
       End end = rig.establish().first;
       ++end.next_sent;
       end.tx_data(pattern(4));
     }},
    {"bad_tx_data", "RDMA mode",
     [](RdmaRig& rig) {
       rig.connect_qps();
       rig.qa.end.tx_data(pattern(4));
     }},
    {"bad_close", "twice",
     [](RdmaRig& rig) {
       const End end = rig.establish().first;
       end.close();
       end.close();
     }},
    {"bad_abort", "twice",
     [](RdmaRig& rig) {
       const End end = rig.establish().first;
       end.abort();
       end.abort();
     }},
    {"bad_abort", "reply not owed", [](RdmaRig& rig) { rig.establish().first.abort_reply(); }},
    {"bad_tid_release", "twice",
     [](RdmaRig& rig) {
       const End end = rig.establish().first;
       end.release();
       end.release();
     }},
    {"bad_tid_release", "between the two abort replies",
     [](RdmaRig& rig) { abort_and(rig, [](RdmaRig& same) { same.qa.end.release(); }); }},
    {"bad_tid_release", "again, once an active open has taken the TID",
     [](RdmaRig& rig) {
       rig.a.card.set("tid_order=newest");
       const End end = rig.establish().first;
       end.release();
       rig.settle();
       rig.tap = drop_all;
       rig.connect(1);
       rig.settle();
       end.release();
     }},
    {"bad_modify_qp", "quiesce",
     [](RdmaRig& rig) {
       rig.a.send(rig.a.control, join({words({0x1b000000, 0, 0, 0, 1}), Data(36)}));
     }},
    {"bad_control_wr", "into the RQT",
     [](RdmaRig& rig) { rig.verbs_a.write_card_memory(0x0c000000, Data(32)); }},
    {"bad_tpt_entry", "zero-based",
     [](RdmaRig& rig) { rig.verbs_a.write_entry(0x500, words({0xffc00003, 0xf0000000})); }},
    {"bad_page_address", "flag bits",
     [](RdmaRig& rig) {
       const Region region = rig.verbs_a.register_region(8);
       rig.verbs_a.write_card_memory(pbl_base, words({1, 1}));
       post(rig, send_wr(1, {region.whole()}));
     }},
    {"tpt_write_in_use", "invalidation still in the ring",
     [](RdmaRig& rig) {
       const Region region = rig.verbs_a.allocate_region(1);
       rig.a.card.set("ring_delay=50ms");
       rig.qa.capabilities = 0x1f;
       post(rig, invalidate_wr(1, region.stag));
       rig.verbs_a.write_entry(region.stag, Verbs::entry_for(region));
     }},
    {"invalidate_ordinary_mr", "locally",
     [](RdmaRig& rig) { post(rig, invalidate_wr(1, rig.verbs_a.register_region(8).stag)); }},
    {"bad_cq_context", "65536 entries", [](RdmaRig& rig) { rig.verbs_a.create_cq(65536); }},
    {"bad_cq_context", "3 entries", [](RdmaRig& rig) { rig.verbs_a.create_cq(3); }},
    {"cq_disabled", "destroyed early",
     [](RdmaRig& rig) {
       post(rig, some_read);
       rig.a.write_context(0x10080000 | rig.qa.send_cq.id, {});
     }},
    {"bad_rdma_init", "RQT size", [](RdmaRig& rig) { init_with(rig, 39, 8); }},
    {"bad_rdma_init", "RQT address", [](RdmaRig& rig) { init_with(rig, 32, 2); }},
    {"bad_rdma_init", "one kernel capability", [](RdmaRig& rig) { init_with(rig, 41, 0x0f); }},
    {"bad_rdma_init", "segment size ignores timestamps",
     [](RdmaRig& rig) { init_with(rig, 43, 0xb4); }},
    {"bad_rdma_init", "RTR by write", [](RdmaRig& rig) { init_with(rig, 45, 0x09); }},
    {"bad_rdma_init", "receives that are not there", [](RdmaRig& rig) { init_with(rig, 47, 1); }},
    {"bad_rdma_init", "ORD", [](RdmaRig& rig) { init_with(rig, 51, 9); }},
    {"bad_rtr", "not announced",
     [](RdmaRig& rig) {
       rig.connect_qps();
       rig.qa.send_ready_to_receive();
     }},
    {"bad_terminate", "streaming",
     [](RdmaRig& rig) {
       rig.qa.end = rig.establish().first;
       rig.qa.terminate(0);
     }},
    {"bad_ring_wr", "signalled read", [](RdmaRig& rig) { post(rig, changed(some_read, 2, 1)); }},
    {"bad_ring_wr", "65 bytes inline",
     [](RdmaRig& rig) { post(rig, inline_send_wr(1, pattern(65))); }},
    {"bad_ring_wr", "two slots", [](RdmaRig& rig) { post(rig, changed(some_read, 1, 0x80)); }},
    {"bad_ring_wr", "sum of the segments",
     [](RdmaRig& rig) { post(rig, changed(send_wr(1, {{.stag = 0x100}}), 27, 1)); }},
    {"bad_ring_wr", "bypass", [](RdmaRig& rig) { post(rig, changed(some_read, 0, 0x1c)); }},
    {"rqt_overflow", "16 in 16",
     [](RdmaRig& rig) {
       rig.connect_qps();
       for (int count = 0; count < 16; ++count) rig.qa.post(receive_wr({}));
     }},
    {"receive_mismatch", "beyond the region",
     [](RdmaRig& rig) {
       rig.qa.capabilities = 0x1f;
       post(rig, receive_wr({{.stag = rig.verbs_a.register_region(8).stag, .length = 9}}));
     }},
    {"binding_reused", "QPID",
     [](RdmaRig& rig) { abort_and(rig, [](RdmaRig& same) { connect_another(same, true); }); }},
    {"binding_reused", "RQT",
     [](RdmaRig& rig) { abort_and(rig, [](RdmaRig& same) { connect_another(same, false); }); }},
    {"ring_released", "unmapped",
     [](RdmaRig& rig) {
       abort_and(rig,
                 [](RdmaRig& same) { same.a.card.memory().unmap(same.qa.ring.address, 8192); });
     }},
    {"ring_released", "zeroed",
     [](RdmaRig& rig) {
       abort_and(rig, [](RdmaRig& same) {
         put_bytes(same.a.ram(same.qa.ring.address, 128), 0, Data(128));
       });
     }},
    {"", "everything is free after the last message",
     [](RdmaRig& rig) {
       abort_and(rig, [](RdmaRig& same) {
         same.settle();
         same.a.take(abort_rpl_rss);
       });
       rig.a.card.memory().unmap(rig.qa.ring.address, 8192);
       connect_another(rig, true);
       connect_another(rig, false);
     }},
    {"", "the historical driver's early reuse",
     [](RdmaRig& rig) {
       abort_and(rig, [](RdmaRig& same) {
         same.a.card.set("strict_binding=off");
         connect_another(same, true);
       });
     }},
};

TEST(Violations, EachMistakeIsNamed) {
  for (const Mistake& mistake : mistakes) {
    SCOPED_TRACE(fmt::format("{}: {}", mistake.violation, mistake.what));
    RdmaRig rig;
    rig.violations_of_a = mistake.violation;
    mistake.make(rig);
    rig.settle();
  }
}

TEST(Violations, EveryNameIsProvokedAbove) {
  std::set<std::string_view> provoked;
  for (const Mistake& mistake : mistakes) provoked.insert(mistake.violation);
  for (const ViolationInfo& info : violation_table())
    EXPECT_TRUE(provoked.contains(info.name)) << info.name;
}

TEST(Violations, VerdictWeighsExpectedAndAllowed) {
  const auto verdict = [](const char* setting, bool occurs) {
    Switches switches;
    Violations violations;
    switches.set(setting);
    if (occurs) violations.record(Violation::bad_close, "detail");
    return violations.verdict(switches.expect, switches.allow).value_or("");
  };
  EXPECT_EQ(verdict("expect=none", false), "");
  EXPECT_EQ(verdict("expect=bad_abort", true), "unexpected violation bad_close (1 in all): detail");
  EXPECT_EQ(verdict("expect=bad_close", true), "");
  EXPECT_EQ(verdict("expect=bad_close,bad_abort", true),
            "expected violation bad_abort did not occur");
  EXPECT_EQ(verdict("allow=bad_close", false), "");
  EXPECT_EQ(verdict("allow=all", true), "");
}

TEST(Violations, LogIsLimitedButTheCountIsNot) {
  Host host(1, {});
  for (int count = 0; count < 100; ++count) host.write(0x00c, 0x30080001);
  EXPECT_EQ(host.logged.size(), 20U);
  EXPECT_EQ(host.logged.front(), "violation: bad_context_command: command 0x30080001");
  EXPECT_EQ(host.card.violations().total(), 100U);
}

}  // namespace
}  // namespace t3emu::testbed
