// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each open point changes what a driver sees. Those not here have tests of their own.
#include "tests/checks.h"

#include <fmt/ranges.h>

namespace t3emu::testbed {
namespace {

// The messages that a host has had, with the status of each event.
std::string heard_by(RdmaRig& rig, Host& host) {
  rig.settle();
  std::vector<std::string> heard;
  for (const Message& message : std::exchange(host.messages, {})) {
    heard.push_back(message.opcode() == notification ? Completion(message.body).kind()
                                                     : fmt::format("{:x}", message.opcode()));
  }
  return fmt::format("{}", fmt::join(heard, ", "));
}

std::string after_posting(RdmaRig& rig, const std::vector<Data>& requests, Host& witness) {
  rig.connect_qps();
  for (const Data& request : requests) rig.qa.post(request);
  return heard_by(rig, witness);
}

std::string closing(RdmaRig& rig) {
  rig.connect_qps();
  rig.qa.end.close();
  rig.settle();
  rig.qb.end.close();
  return heard_by(rig, rig.a);
}

std::string terminating(RdmaRig& rig) {
  rig.connect_qps();
  rig.qb.terminate(0);
  return heard_by(rig, rig.a);
}

struct Effect {
  const char* setting;
  const char* by_default;
  const char* with_it;
  std::string (*observe)(RdmaRig&);
};

constexpr Segment nowhere{.stag = 0x7f00, .length = 8};

const std::vector<Effect> effects{
    {"close_status=late", "a5, 32, 26", "32, a5, 26", closing},
    {"close_status=never", "a5, 32, 26", "32, 26", closing},
    {"terminate_message=after", "a2, RQ 7 0x00", "RQ 7 0x00, a2", terminating},
    {"terminate_message=never", "a2, RQ 7 0x00", "RQ 7 0x00", terminating},
    {"abort_status_differs=on", "the same", "another",
     [](RdmaRig& rig) -> std::string {
       rig.establish().first.abort();
       rig.settle();
       const uint8_t first = rig.b.take(abort_req_rss).body[9];
       return rig.b.take(abort_req_rss).body[9] == first ? "the same" : "another";
     }},
    {"narrowing_arm=on", "SQ 0 0x00", "",
     [](RdmaRig& rig) {
       rig.qa.send_cq.arm();
       rig.qa.send_cq.arm(true);
       return after_posting(rig, {write_wr(1, {}, nowhere)}, rig.a);
     }},
    {"early_receive_errors=on", "", "RQ 3 0x01",
     [](RdmaRig& rig) { return after_posting(rig, {receive_wr({nowhere})}, rig.a); }},
    {"rtr_needs_read=on", "1", "0",
     [](RdmaRig& rig) {
       rig.qb.ready_to_receive = true;
       rig.qb.post(write_wr(1, {}, nowhere));
       after_posting(rig, {write_wr(1, {}, nowhere)}, rig.a);
       return std::to_string(rig.b.card.counters().fpdus_sent);
     }},
    {"partial_transfers=on", "nothing", "a part",
     [](RdmaRig& rig) -> std::string {
       const Region source = rig.verbs_a.register_region(10000);
       const Region sink = rig.verbs_b.register_region(20000);
       after_posting(rig, {write_wr(1, {source.whole(), nowhere}, sink.whole())}, rig.a);
       return rig.a.card.counters().fpdus_sent == 0 ? "nothing" : "a part";
     }},
    {"bounds_first=on", "SQ 3 0x02", "SQ 3 0x06",
     [](RdmaRig& rig) {
       const Region foreign = rig.verbs_a.register_region(8, 0xf, test_pd + 1);
       return after_posting(rig, {send_wr(1, {foreign.part(0, 9)})}, rig.a);
     }},
    {"duplicate_listeners=on", "22", "0",
     [](RdmaRig& rig) {
       rig.listen(Host::first_stid);
       rig.listen(Host::first_stid + 1);
       rig.settle();
       return std::to_string(rig.b.messages.back().body[23]);
     }},
    {"reset_on_timeout=on", "", "30, 30",
     [](RdmaRig& rig) {
       rig.a.card.set("tcp_speedup=100");
       rig.establish().first.close();
       rig.run_until([&] { return rig.a.card.counters().live_established == 0; });
       rig.b.take(peer_close);
       return heard_by(rig, rig.b);
     }},
    {"tcp_window_scaling=off", "scaled", "plain",
     [](RdmaRig& rig) -> std::string {
       rig.listen();
       rig.settle();
       rig.connect(1);
       rig.settle();
       return rig.b.messages.back().body[22] != 0 ? "scaled" : "plain";
     }},
    {"zero_length_checks=on", "", "RQ 0 0x01",
     [](RdmaRig& rig) { return after_posting(rig, {write_wr(1, {}, nowhere)}, rig.b); }},
    {"overlong_is_pdu_error=on", "RQ 3 0x06", "RQ 3 0x12",
     [](RdmaRig& rig) {
       rig.qb.post(receive_wr({}));
       return after_posting(rig, {inline_send_wr(1, pattern(8))}, rig.b);
     }},
    {"reregister_valid=on", "SQ 10 0x01", "",
     [](RdmaRig& rig) {
       rig.qa.capabilities = 0x1f;
       const Data request = fast_register_wr(1, rig.verbs_a.allocate_region(1));
       return after_posting(rig, {request, request}, rig.a);
     }},
    {"reinvalidate_fails=on", "", "SQ 11 0x01",
     [](RdmaRig& rig) {
       rig.qa.capabilities = 0x1f;
       return after_posting(rig, {invalidate_wr(1, rig.verbs_a.allocate_region(1).stag)}, rig.a);
     }},
};

TEST(Switches, EachHasItsEffect) {
  for (const Effect& effect : effects) {
    RdmaRig plain;
    EXPECT_EQ(effect.observe(plain), effect.by_default) << "without " << effect.setting;
    RdmaRig changed({effect.setting});
    EXPECT_EQ(effect.observe(changed), effect.with_it) << effect.setting;
  }
}

}  // namespace
}  // namespace t3emu::testbed
