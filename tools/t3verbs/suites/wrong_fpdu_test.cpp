// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A peer that sends bad FPDUs gets a Terminate that names its fault.
#include <algorithm>
#include <vector>

#include "suites/bad_memory.h"
#include "wire/raw_fixture.h"

namespace t3verbs::wire {
namespace {

class Terminates : public AgainstRawPeer {
 protected:
  void SetUp() override {
    AgainstRawPeer::SetUp();
    NEEDS(kPassive, kT3Errors);
  }

  // The raw peer expects one of `causes` and then a FIN; the subject, an event and the end.
  void expect_terminated(const std::vector<Cause>& causes) {
    if (subject()) {
      const ibv_async_event event = next_async_event(context());
      EXPECT_EQ(event.element.qp, endpoint().qp()) << ibv_event_type_str(event.event_type);
      endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
      EXPECT_EQ(endpoint().state(), IBV_QPS_ERR);
      return;
    }
    const Cause cause = as_terminate(peer().next_segment());
    EXPECT_NE(std::ranges::find(causes, cause), causes.end())
        << "layer, type and code are " << std::hex << static_cast<unsigned>(cause);
    EXPECT_EQ(peer().expect_end(), Socket::State::kClosed);
    peer().socket().send_fin();
  }
};

class BadStag : public Terminates, public ::testing::WithParamInterface<BadMemory> {
 protected:
  // DDP checks a write; RDMAP checks a read request, and permissions.
  static Cause cause_for(Fault fault, bool write) {
    switch (fault) {
      case Fault::kOtherPd:
        return write ? Cause::kTaggedForeignStag : Cause::kForeignStag;
      case Fault::kNoPermission:
        return Cause::kAccessDenied;
      case Fault::kBeforeStart:
      case Fault::kPastEnd:
      case Fault::kUpperAddressBits:
        return write ? Cause::kTaggedOutOfBounds : Cause::kOutOfBounds;
      default:
        return write ? Cause::kTaggedInvalidStag : Cause::kInvalidStag;
    }
  }

  void attempt(bool write) {
    establish_inward();
    const Victim* victim =
        subject() ? &make<Victim>(endpoint().pd(), GetParam(),
                                  write ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ)
                  : nullptr;
    const Remote there = exchange(victim != nullptr ? victim->remote() : Remote{});
    if (!subject()) {
      peer().send(write ? write_message(there.key, there.address, pattern(1, Victim::kLength))
                        : read_request(1, {1, 1, Victim::kLength, there.key, there.address}));
    }
    expect_terminated({cause_for(GetParam().fault, write)});
    if (victim != nullptr) victim->expect_intact();
  }
};

TEST_P(BadStag, InAWrite) { attempt(true); }

TEST_P(BadStag, InAReadRequest) { attempt(false); }

INSTANTIATE_TEST_SUITE_P(, BadStag, ::testing::ValuesIn(kBadMemory), name_of_case<BadMemory>);

struct BadFpdu {
  const char* name;
  // Turns a good send of 16 bytes into the bad FPDU. `target` is memory that may be written.
  void (*spoil)(Segment& segment, Remote target);
  std::vector<Cause> causes;
};

class BadHeader : public Terminates, public ::testing::WithParamInterface<BadFpdu> {};

TEST_P(BadHeader, IsRefused) {
  establish_inward();
  if (subject()) endpoint().post_receive(1, {endpoint().buffer().segment(0, 16)});
  meet();
  if (!subject()) {
    Segment segment = send_message(1, pattern(1, 16));
    GetParam().spoil(segment, target());
    peer().send(segment);
  }
  expect_terminated(GetParam().causes);
  if (subject()) {
    const ibv_wc done = endpoint().recv_cq().next();
    EXPECT_TRUE(done.wr_id == 1 && done.status != IBV_WC_SUCCESS) << describe(done);
    endpoint().recv_cq().expect_empty();
    expect_untouched(endpoint().buffer().view(16, kKiB));
  }
}

std::vector<BadFpdu> bad_headers() {
  return {
      {"DdpVersion", [](Segment& s, Remote) { s.ddp_version = 2; }, {Cause::kUntaggedDdpVersion}},
      {"TaggedDdpVersion",
       [](Segment& s, Remote to) {
         s = write_message(to.key, to.address + 16, s.payload);
         s.ddp_version = 2;
       },
       {Cause::kTaggedDdpVersion}},
      {"RdmapVersion", [](Segment& s, Remote) { s.rdmap_version = 2; }, {Cause::kRdmapVersion}},
      {"Opcode",
       [](Segment& s, Remote) { s.opcode = Opcode::kUndefined; },
       {Cause::kUnexpectedOpcode}},
      {"UntaggedWrite",
       [](Segment& s, Remote) { s.opcode = Opcode::kWrite; },
       {Cause::kDdpCatastrophe, Cause::kUnexpectedOpcode}},
      {"Queue", [](Segment& s, Remote) { s.queue = 3; }, {Cause::kInvalidQueue}},
      {"MsnAhead", [](Segment& s, Remote) { s.msn = 3; }, {Cause::kInvalidMsn}},
      {"MsnBehind", [](Segment& s, Remote) { s.msn = 0; }, {Cause::kInvalidMsn}},
      {"ReadRequestMsn", [](Segment& s, Remote) { s = read_request(2, {}); }, {Cause::kInvalidMsn}},
      {"ReadRequestOffset",
       [](Segment& s, Remote) {
         s = read_request(1, {});
         s.offset = 4;
       },
       {Cause::kInvalidMessageOffset}},
      {"TooLong", [](Segment& s, Remote) { s.payload.push_back(1); }, {Cause::kMessageTooLong}},
      {"OffsetBeyondTheReceive",
       [](Segment& s, Remote) { s.offset = 0xfffffff8; },
       {Cause::kMessageTooLong, Cause::kInvalidMessageOffset}},
      {"InvalidatesNothing",
       [](Segment& s, Remote to) {
         s.opcode = Opcode::kSendInvalidate;
         s.stag = to.key ^ 1U;
       },
       {Cause::kCannotInvalidate, Cause::kStagNotInvalidated}},
      {"OffsetWraps",
       [](Segment& s, Remote to) { s = write_message(to.key, ~uint64_t{7}, s.payload); },
       {Cause::kTaggedOffsetWraps, Cause::kTaggedOutOfBounds}},
      {"ResponseToNoRead",
       [](Segment& s, Remote to) { s = read_response({to.key, to.address}, s.payload); },
       {Cause::kUnexpectedOpcode, Cause::kTaggedInvalidStag, Cause::kLocalCatastrophe}},
  };
}

INSTANTIATE_TEST_SUITE_P(, BadHeader, ::testing::ValuesIn(bad_headers()), name_of_case<BadFpdu>);

TEST_F(Terminates, ASendWithNoReceive) {
  establish_inward();
  if (!subject()) peer().send(send_message(1, pattern(1, 8)));
  expect_terminated({Cause::kNoBuffer});
}

TEST_F(Terminates, AWrongCrcAndNoOtherConnection) {
  establish_inward();
  Endpoint* spared = subject() ? &endpoint() : nullptr;
  RawPeer* spared_peer = subject() ? nullptr : &peer();
  establish_inward();
  if (subject()) {
    endpoint().post_receive(1, {endpoint().buffer().segment(0, 8)});
    spared->post_receive(2, {spared->buffer().segment(0, 8)});
  }
  meet();
  if (!subject()) {
    Bytes fpdu = peer().outgoing().frame(encode(send_message(1, pattern(1, 8))));
    fpdu.back() ^= 1U;
    peer().socket().write(fpdu);
  }
  expect_terminated({Cause::kMpaCrc});
  if (subject()) {
    EXPECT_NE(endpoint().recv_cq().next().status, IBV_WC_SUCCESS);
    spared->expect_receive(2, 8);
  } else {
    spared_peer->send(send_message(1, pattern(1, 8)));
  }
}

TEST_F(Terminates, AWrongMarker) {
  SKIP_FOR(cannot_tune(Side::kPassive));
  if (subject()) tune("markers_enabled", "1");
  establish_inward();
  if (!subject()) {
    const Segment write = write_message(target().key, target().address, pattern(1, 600));
    peer().send(write);
    peer().socket().write(peer().outgoing().frame(encode(write), 8));
  }
  expect_terminated({Cause::kMpaMarker});
}

TEST_F(Terminates, MoreReadsThanAgreed) {
  constexpr uint32_t kLength = kMiB;
  establish_inward({.block = {.ord = 1}}, {.ird = 1}, {.buffer_bytes = kLength});
  if (!subject()) {
    // In one TCP segment, so that the first cannot have been answered when the last is seen.
    Bytes requests;
    for (uint32_t msn = 1; msn <= 12; ++msn) {
      const ReadRequest read{1, 1, kLength, target().key, target().address};
      append(requests, peer().outgoing().frame(encode(read_request(msn, read))));
    }
    peer().socket().write(requests);
    Segment segment = peer().next_segment();
    while (segment.opcode == Opcode::kReadResponse) segment = peer().next_segment();
    EXPECT_EQ(as_terminate(segment), Cause::kInvalidMsn);
    peer().socket().send_fin();
  } else {
    endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  }
}

TEST_F(Terminates, ItsOwnFaultIsNotBlamedOnThePeer) {
  establish_inward();
  expect_messages_pass();
  if (subject()) {
    ibv_sge bad = endpoint().buffer().segment(0, 8);
    bad.lkey ^= 1U;
    endpoint().post(send(1, {bad}));
  }
  expect_terminated({Cause::kLocalCatastrophe});
}

// Where these end the connection, they may do it in any way.
class WrongStream : public Terminates {
 protected:
  // `misbehave` runs on the raw peer while the subject has a receive and a read outstanding.
  void expect_both_fail(const std::function<void(const ReadRequest&)>& misbehave) {
    establish_inward();
    if (subject()) endpoint().post_receive(1, {endpoint().buffer().segment(0, 16)});
    if (!subject()) peer().send(write_message(target().key, target().address, {}));
    meet();
    if (!subject()) {
      misbehave(as_read_request(peer().next_segment()));
      return;
    }
    endpoint().post(rdma_read(2, endpoint().buffer().segment(16, 16), {1, 1}));
    for (CompletionQueue* cq : {&endpoint().recv_cq(), &endpoint().send_cq()}) {
      EXPECT_NE(cq->next().status, IBV_WC_SUCCESS);
      cq->expect_empty();
    }
    endpoint().cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    expect_untouched(endpoint().buffer().view(32, kKiB));
  }

  void close_after_the_subject() const {
    peer().await_end();
    peer().socket().send_fin();
  }
};

TEST_F(WrongStream, TerminatesOfAnyLength) {
  for (const size_t extra : {0, 48, 49, 1200}) {
    expect_both_fail([&](const ReadRequest&) {
      peer().send(terminate_message(Cause::kInvalidStag, extra));
      close_after_the_subject();
    });
  }
}

TEST_F(WrongStream, ATerminateWithAResetRightBehindIt) {
  for (int round = 0; round < 4; ++round) {
    expect_both_fail([&](const ReadRequest&) {
      peer().send(terminate_message(Cause::kLocalCatastrophe));
      peer().socket().send_reset();
    });
  }
}

TEST_F(WrongStream, ABadFpduWithAResetRightBehindIt) {
  for (int round = 0; round < 4; ++round) {
    expect_both_fail([&](const ReadRequest&) {
      peer().send(send_message(5, {}));
      peer().socket().send_reset();
    });
  }
}

TEST_F(WrongStream, FinOrResetWithinAnFpdu) {
  for (const bool reset : {false, true}) {
    expect_both_fail([&](const ReadRequest&) {
      const Bytes fpdu = peer().outgoing().frame(encode(send_message(1, pattern(1, 16))));
      peer().socket().write(ByteView(fpdu).first(fpdu.size() - 1));
      reset ? peer().socket().send_reset() : peer().socket().send_fin();
    });
  }
}

TEST_F(WrongStream, FpdusTooShortForTheirHeader) {
  for (const size_t length : {0, 2, 17}) {
    expect_both_fail([&](const ReadRequest&) {
      peer().socket().write(
          peer().outgoing().frame(ByteView(encode(send_message(1, {}))).first(length)));
      close_after_the_subject();
    });
  }
}

TEST_F(WrongStream, Garbage) {
  for (uint64_t round = 0; round < 4; ++round) {
    expect_both_fail([&](const ReadRequest&) {
      // Longer than any FPDU, so at least one CRC is checked.
      static_cast<void>(
          peer().socket().try_write(pattern(session().options().seed + round, 70 * kKiB)));
      close_after_the_subject();
    });
  }
}

// The card compares only four bits of the number, and leaves the rest to the driver.
TEST_F(WrongStream, AMessageNumberThatIsOffBySixteen) {
  expect_both_fail([&](const ReadRequest&) {
    peer().send(send_message(17, pattern(1, 16)));
    close_after_the_subject();
  });
}

}  // namespace
}  // namespace t3verbs::wire
