// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Making, refusing and ending connections through rdma_cm.
#include <cerrno>
#include <vector>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

class Connection : public TwoHosts {
 protected:
  static size_t longest_private_data() {
    const bool both_t3 =
        session().here().family == Family::kT3 && session().there().family == Family::kT3;
    // siw adds revision 2's four bytes to a length of 8 bits.
    return both_t3 ? 255 : 251;
  }

  void expect_private_data_passes(size_t length) {
    STEP(std::to_string(length) + " bytes");
    const Bytes asked = pattern(length, length);
    const Bytes answered = pattern(length + 1000, length);
    const Shape small{.send_depth = 1, .recv_depth = 1, .buffer_bytes = 4 * kKiB};

    const CmEvent accepted = establish(prepare(small, {asked}), {answered});
    expect_bytes(active() ? accepted.private_data : request().private_data,
                 active() ? answered : asked);

    Endpoint& refused = prepare(small);
    if (passive()) {
      check(refused.cm().try_reject(answered), "rdma_reject");
    } else {
      expect_bytes(refused.cm().expect(RDMA_CM_EVENT_REJECTED).private_data, answered);
    }
    meet();
  }

  static void expect_disconnected(const Endpoint& endpoint) {
    endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    meet();
    EXPECT_FALSE(endpoint.cm().take_event());
  }

  static void expect_failure_to_connect(const Endpoint& endpoint) {
    const CmEvent event = endpoint.cm().next_event();
    EXPECT_TRUE(event.type == RDMA_CM_EVENT_REJECTED || event.type == RDMA_CM_EVENT_CONNECT_ERROR)
        << rdma_event_str(event.type);
  }

  // The passive host sends the moment that it can, and the active one too if `both`.
  void send_at_once(bool both) {
    if (port() == 0) open_port();
    Endpoint& endpoint = active() ? aim_at(port()) : prepare();
    const Region& buffer = endpoint.buffer();
    const Work message = send(2, {buffer.filled(256, 100, passive() ? 1 : 2)});
    endpoint.post_receive(1, {buffer.segment(0, 100)});
    check(active() ? endpoint.cm().try_connect({}) : endpoint.cm().try_accept({}), "connecting");
    endpoint.cm().expect(RDMA_CM_EVENT_ESTABLISHED);
    if (passive() || both) endpoint.run(message);
    if (active() || both) {
      endpoint.expect_receive(1, 100);
      buffer.expect_pattern(0, 100, passive() ? 2 : 1);
    }
    meet();
  }
};

TEST_F(Connection, BothEndsAgreeOnTheAddresses) {
  SKIP_FOR(maps_ports());
  Endpoint& endpoint = connect_pair();
  const Address local = endpoint.cm().local_address();
  const Address peer = endpoint.cm().peer_address();
  EXPECT_EQ(local.host(), session().local_address().host());
  EXPECT_EQ(peer.host(), session().other_address().host());
  EXPECT_EQ(active() ? peer.port() : local.port(), port());
  EXPECT_NE(active() ? local.port() : peer.port(), 0);
  EXPECT_EQ(endpoint.state(), IBV_QPS_RTS);
  expect_working(endpoint);
}

// The card takes a frame of up to 96 bytes in its ring, and gives one of up to 256 in one piece.
TEST_F(Connection, PrivateDataOfCriticalLengths) {
  for (const size_t length : {0, 1, 72, 73, 77, 217, 221, 250}) expect_private_data_passes(length);
  expect_private_data_passes(longest_private_data());
}

TEST_F(Connection, ReadDepthsAreReportedAndAgreed) {
  NEEDS(kBoth, kT3Negotiation);
  Endpoint& endpoint = prepare({}, {.ord = 7, .ird = 3});
  const CmEvent established = establish(endpoint, {.ord = 6, .ird = 2});
  // Events give what the peer can serve and what it will ask for.
  const CmEvent& event = active() ? established : request();
  EXPECT_EQ(event.initiator_depth, active() ? 7 : 3);
  EXPECT_EQ(event.responder_resources, active() ? 3 : 7);

  ibv_qp_attr now{};
  ibv_qp_init_attr initial{};
  check(ibv_query_qp(endpoint.qp(), &now, IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC,
                     &initial),
        "ibv_query_qp");
  EXPECT_EQ(now.max_rd_atomic, active() ? 7 : 3);
  EXPECT_EQ(now.max_dest_rd_atomic, active() ? 3 : 7);
}

TEST_F(Connection, ReadDepthsOfZeroStillConnect) {
  expect_working(connect_pair({}, {.ord = 0, .ird = 0}));
}

TEST_F(Connection, AReadDepthAboveTheLimitIsRefusedAtOnce) {
  NEEDS(kActive, kT3Limits);
  open_port();
  if (passive()) return;
  EXPECT_EQ(aim_at(port()).cm().try_connect({.ord = 9}), EINVAL);
  EXPECT_EQ(aim_at(port()).cm().try_connect({.ird = 9}), EINVAL);
}

TEST_F(Connection, AClosedPortRefuses) {
  open_port();
  if (passive()) listener().destroy();
  meet();
  if (passive()) return;
  Endpoint& endpoint = aim_at(port());
  endpoint.post_receive(1, {endpoint.buffer().segment(0, 8)});
  const int error = endpoint.cm().try_connect({});
  // siw connects within the call.
  if (error == ECONNREFUSED) return;
  ASSERT_EQ(error, 0);
  EXPECT_EQ(endpoint.cm().expect(RDMA_CM_EVENT_REJECTED).status, -ECONNREFUSED);
  endpoint.recv_cq().expect_flushed(1);
}

TEST_F(Connection, DestroyingARequestRejectsIt) {
  Endpoint& endpoint = prepare();
  if (passive()) {
    endpoint.cm().destroy();
  } else {
    endpoint.cm().expect(RDMA_CM_EVENT_REJECTED);
  }
  expect_working(connect_pair());
}

TEST_F(Connection, AWildcardListenerAccepts) {
  CmId* wildcard = passive() ? &listen_on(Address("0.0.0.0")) : nullptr;
  const auto port =
      static_cast<uint16_t>(exchange(passive() ? wildcard->local_address().port() : 0));
  Endpoint& endpoint =
      active() ? aim_at(port) : adopt(wildcard->expect(RDMA_CM_EVENT_CONNECT_REQUEST));
  if (active()) check(endpoint.cm().try_connect({}), "rdma_connect");
  establish(endpoint);
  EXPECT_EQ(endpoint.cm().local_address().host(), session().local_address().host());
  expect_working(endpoint);
}

TEST_F(Connection, ConnectionsAndRequestsOutliveTheirListener) {
  Endpoint& established = connect_pair();
  Endpoint& requested = prepare();
  if (passive()) listener().destroy();
  establish(requested);
  expect_working(established);
  expect_working(requested);
}

TEST_F(Connection, ARequestNotYetTakenEndsWithItsListener) {
  NEEDS(kBoth, kT3Negotiation);
  open_port();
  if (active()) {
    expect_failure_to_connect(prepare());
    return;
  }
  wait_ready(listener().fd(), POLLIN, "a request");
  listener().destroy();
}

TEST_F(Connection, ThePortOfAListenerCanBeUsedAgainAtOnce) {
  NEEDS(kPassive, kT3Negotiation);
  for (int round = 0; round < 3; ++round) {
    Endpoint& endpoint = connect_pair();
    if (passive()) endpoint.cm().disconnect();
    expect_disconnected(endpoint);
    if (passive()) {
      endpoint.cm().destroy();
      listener().destroy();
      listener() = CmId();
      ASSERT_EQ(listener().try_listen(session().local_address().with_port(port())), 0);
    }
    meet();
  }
}

TEST_F(Connection, ManyRequestsAtOnceAreEachServed) {
  NEEDS(kPassive, kFirstFpduSeen);
  constexpr uint8_t kCount = 12;
  open_port();
  std::vector<Endpoint*> endpoints(kCount);
  for (uint8_t i = 0; i < kCount; ++i) {
    Endpoint& endpoint = prepare({}, {Bytes{i}});
    endpoints.at(active() ? i : request().private_data.at(0)) = &endpoint;
  }
  for (const Endpoint* endpoint : endpoints) {
    ASSERT_NE(endpoint, nullptr);
    if (passive()) check(endpoint->cm().try_accept({}), "rdma_accept");
  }
  for (const Endpoint* endpoint : endpoints) endpoint->cm().expect(RDMA_CM_EVENT_ESTABLISHED);
  for (Endpoint* endpoint : endpoints) expect_working(*endpoint);
}

TEST_F(Connection, TheServerMaySendFirst) {
  NEEDS(kBoth, kReadyToReceive);
  for (int round = 0; round < 5; ++round) send_at_once(false);
}

TEST_F(Connection, BothSidesMaySendFirst) {
  NEEDS(kBoth, kReadyToReceive);
  for (int round = 0; round < 5; ++round) send_at_once(true);
}

TEST_F(Connection, BothSidesMaySendFirstOnRevision1WithPeer2peer) {
  NEEDS(kBoth, kT3Parameters);
  SKIP_FOR(cannot_tune(Side::kBoth));
  tune("mpa_rev", "1");
  tune("peer2peer", "1");
  meet();
  for (int round = 0; round < 3; ++round) send_at_once(true);
}

TEST_F(Connection, FallsBackForAResponderThatKnowsOnlyRevision1) {
  NEEDS(kBoth, kT3Parameters);
  SKIP_FOR(cannot_tune(Side::kPassive));
  if (passive()) tune("mpa_rev", "1");
  Endpoint& endpoint = prepare({}, {pattern(1, 100)});
  const CmEvent established = establish(endpoint, {pattern(2, 100)});
  expect_bytes(active() ? established.private_data : request().private_data,
               pattern(active() ? 2 : 1, 100));
  expect_working(endpoint);
}

// Each side has settings of its own, and data passes under all of them.
TEST_F(Connection, WorksWithEveryOldModuleParameterChanged) {
  NEEDS(kBoth, kT3Parameters);
  SKIP_FOR(cannot_tune(Side::kBoth));
  constexpr size_t kLength = 100 * kKiB;
  tune("markers_enabled", "1");
  tune("crc_enabled", active() ? "0" : "1");
  tune("rcv_win", active() ? "8192" : "4194304");
  tune("snd_win", active() ? "32768" : "1048576");
  tune("nocong", active() ? "1" : "0");
  tune("cong_flavor", active() ? "0" : "3");
  meet();
  Endpoint& endpoint = connect_pair({.buffer_bytes = (2 * kLength) + kKiB});
  endpoint.run(rdma_write(1, {endpoint.buffer().filled(0, kLength, 1)}, endpoint.remote(kLength)));
  expect_working(endpoint);
  endpoint.buffer().expect_pattern(kLength, kLength, 1);
}

TEST_F(Connection, EitherSideOrBothMayDisconnect) {
  for (const bool ends_it : {active(), passive(), true}) {
    Endpoint& endpoint = connect_pair();
    if (ends_it) rdma_disconnect(endpoint.cm().get());
    expect_disconnected(endpoint);
  }
}

TEST_F(Connection, DisconnectingAgainAfterTheEndIsHarmless) {
  NEEDS(kBoth, kGracefulClose);
  Endpoint& endpoint = connect_pair();
  if (active()) endpoint.cm().disconnect();
  expect_disconnected(endpoint);
  endpoint.cm().disconnect();
  EXPECT_FALSE(endpoint.cm().take_event());
}

TEST_F(Connection, ACompletedSendSurvivesDisconnectAndDestroy) {
  NEEDS(kBoth, kGracefulClose);
  constexpr size_t kLength = 200 * kKiB;
  Endpoint& endpoint = connect_pair({.buffer_bytes = kLength});
  if (passive()) endpoint.post_receive(1, {endpoint.buffer().segment(0, kLength)});
  meet();
  if (active()) {
    endpoint.run(send(1, {endpoint.buffer().filled(0, kLength, 1)}));
    endpoint.cm().disconnect();
    endpoint.destroy_qp();
    endpoint.cm().destroy();
    return;
  }
  endpoint.expect_receive(1, kLength);
  endpoint.buffer().expect_pattern(0, kLength, 1);
  endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
}

TEST_F(Connection, AnAbortIsReportedAsAReset) {
  NEEDS(kBoth, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) endpoint.move_to(IBV_QPS_ERR);
  const CmEvent event = endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
  if (passive()) {
    EXPECT_EQ(event.status, -ECONNRESET);
  }
  EXPECT_EQ(endpoint.state(), IBV_QPS_ERR);
}

TEST_F(Connection, AQpServesOneConnectionOnly) {
  NEEDS(kBoth, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) endpoint.cm().disconnect();
  expect_disconnected(endpoint);
  EXPECT_EQ(endpoint.try_move_to(IBV_QPS_RESET), EINVAL);
  if (passive()) return;

  auto& again = make<CmId>();
  again.resolve(session().other_address().with_port(port()));
  rdma_conn_param parameters{};
  parameters.qp_num = endpoint.qp()->qp_num;
  EXPECT_EQ(error_of(rdma_connect(again.get(), &parameters)), EINVAL);
}

TEST_F(Connection, AQpMayBeDestroyedWhileItConnects) {
  NEEDS(kBoth, kT3Errors);
  Endpoint& endpoint = prepare();
  meet();
  if (active()) {
    endpoint.destroy_qp();
    meet();
    expect_failure_to_connect(endpoint);
  } else {
    meet();
    if (endpoint.cm().try_accept({}) == 0) {
      endpoint.cm().expect(RDMA_CM_EVENT_ESTABLISHED);
      endpoint.cm().expect(RDMA_CM_EVENT_DISCONNECTED);
    }
  }
  expect_working(connect_pair());
}

class ConnectionSlow : public Connection {};

TEST_F(ConnectionSlow, PrivateDataOfEveryLength) {
  NEEDS(kBoth, kT3Limits);
  for (size_t length = 0; length <= longest_private_data(); ++length) {
    expect_private_data_passes(length);
  }
}

// Each host runs these on its own device.
class Ports : public TwoHosts {
 protected:
  void SetUp() override {
    TwoHosts::SetUp();
    NEEDS(kHere, kT3Negotiation);
    SKIP_FOR(maps_ports());
  }

  // A plain socket: with SO_REUSEADDR a mere bind would succeed.
  static int bind_tcp(const Address& address) {
    const Socket socket = Socket::tcp();
    socket.set_option(SOL_SOCKET, SO_REUSEADDR, 0);
    return socket.try_bind(address);
  }
};

TEST_F(Ports, AnRdmaListenerKeepsHostTcpOffItsPort) {
  for (const Address& bound : {session().local_address(), Address("0.0.0.0")}) {
    CmId& rdma = listen_on(bound);
    const uint16_t port = rdma.local_address().port();
    for (const Address& wanted : {session().local_address(), Address("0.0.0.0")}) {
      EXPECT_EQ(bind_tcp(wanted.with_port(port)), EADDRINUSE);
      EXPECT_EQ(Socket::tcp().try_listen(wanted.with_port(port)), EADDRINUSE);
    }
    rdma.destroy();
    EXPECT_EQ(Socket::tcp().try_listen(bound.with_port(port)), 0);
  }
}

TEST_F(Ports, AHostTcpListenerKeepsRdmaOffItsPort) {
  for (const Address& bound : {session().local_address(), Address("0.0.0.0")}) {
    const Socket tcp = Socket::tcp();
    uint16_t port = 0;
    wait_until("a free port",
               [&] { return tcp.try_listen(bound.with_port(port = session().next_port())) == 0; });
    EXPECT_EQ(CmId().try_listen(session().local_address().with_port(port)), EADDRINUSE);
    EXPECT_EQ(CmId().try_listen(Address("0.0.0.0", port)), EADDRINUSE);
  }
}

TEST_F(Ports, AnIpv6WildcardListenSucceedsBesideAnIpv4One) {
  if (const Descriptor probe(socket(AF_INET6, SOCK_STREAM, 0)); probe.get() < 0) {
    GTEST_SKIP() << "this kernel has no IPv6";
  }
  const uint16_t port = listen_on(Address("0.0.0.0")).local_address().port();
  const CmId six;
  int only = 1;
  check(rdma_set_option(six.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &only, sizeof only),
        "rdma_set_option");
  EXPECT_EQ(six.try_listen(Address("::", port)), 0);
}

TEST_F(Ports, AConnectToTheHostsOwnAddressFailsAtOnce) {
  const CmId& own = listen_on(session().local_address());
  auto& endpoint = make<Endpoint>(context(), Shape{});
  auto id = std::make_unique<CmId>();
  id->resolve(own.local_address(), session().local_address());
  endpoint.create_qp(std::move(id));
  EXPECT_NE(endpoint.cm().try_connect({}), 0);
  EXPECT_FALSE(own.take_event());
}

}  // namespace
}  // namespace t3verbs
