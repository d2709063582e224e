// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/fixture.h"

#include <algorithm>
#include <cerrno>

#include "harness/system.h"

namespace t3verbs {
namespace {

const ::testing::TestInfo& current_test() {
  return *::testing::UnitTest::GetInstance()->current_test_info();
}

std::string failures_so_far() {
  const ::testing::TestResult& result = *current_test().result();
  std::string text;
  for (int i = 0; i < result.total_part_count(); ++i) {
    if (const ::testing::TestPartResult& part = result.GetTestPartResult(i); part.failed()) {
      text += std::string(part.message()) + "\n";
    }
  }
  return text;
}

std::vector<const Host*> hosts_on(Side side) {
  const Session& session = Session::current();
  if (side == Side::kBoth) {
    return {&session.here(), &session.there()};
  }
  const bool here = side == Side::kHere || (side == Side::kPassive) == session.options().passive;
  return {here ? &session.here() : &session.there()};
}

}  // namespace

bool has_t3(Side side) {
  return std::ranges::all_of(hosts_on(side),
                             [](const Host* host) { return host->family == Family::kT3; });
}

void TwoHosts::SetUp() {
  SideChannel& channel = session().channel();
  // One failure is enough to say so.
  alone_ = channel.lost() && ::testing::UnitTest::GetInstance()->Failed();
  if (alone_) GTEST_SKIP() << "the other host has been lost";
  set_patience(session().options().timeout);
  while (take_async_event(context())) {
  }

  const std::string name =
      std::string(current_test().test_suite_name()) + "." + current_test().name();
  channel.send(Bytes(name.begin(), name.end()));
  const Bytes theirs = channel.receive();
  ASSERT_EQ(std::string(theirs.begin(), theirs.end()), name)
      << "both hosts must select the same tests";
  watch_while_waiting(channel.fd(), [&channel] { channel.check_other_host(); });
}

void TwoHosts::TearDown() {
  if (alone_) return;
  watch_while_waiting(-1, nullptr);
  std::string theirs;
  const auto exchange_verdicts = [&] {
    const std::string verdict = session().channel().exchange_verdicts(failures_so_far());
    if (theirs.empty()) theirs = verdict;
  };
  exchange_verdicts();

  // Two T3s tear down at once, which crosses their aborts. Another device is spared that.
  const bool t3_here = session().here().family == Family::kT3;
  const bool in_turn = t3_here != (session().there().family == Family::kT3);
  const bool second = in_turn && t3_here;
  if (second) exchange_verdicts();
  while (!kept_.empty()) kept_.pop_back();
  EXPECT_EQ(take_failed_releases(), 0) << "objects could not be destroyed";
  if (in_turn && !second) exchange_verdicts();

  // Also keeps the next test from starting while the other host still tears down.
  exchange_verdicts();
  if (!theirs.empty()) ADD_FAILURE() << "on the other host: " << theirs;
}

std::string TwoHosts::lacks(Side side, Feature feature) {
  for (const Host* host : hosts_on(side)) {
    const std::string_view reason = deviation(host->family, feature);
    if (!reason.empty() && !session().options().ignore_deviations) {
      return std::string(name_of(host->family)) + ": " + std::string(reason);
    }
  }
  return {};
}

std::string TwoHosts::cannot_tune(Side side) {
  for (const Host* host : hosts_on(side)) {
    if (!host->may_tune) {
      return "the test changes a kernel setting, which needs --allow-tuning";
    }
  }
  return {};
}

std::string TwoHosts::maps_ports() {
  if (session().here().runs_port_mapper || session().there().runs_port_mapper) {
    return "iwpmd is running, so the ports on the wire are not those asked for";
  }
  return {};
}

void TwoHosts::meet(Where where) { exchange(0, where); }

void TwoHosts::tell(uint64_t value) {
  Bytes message;
  append_be(message, value, sizeof value);
  session().channel().send(message);
}

uint64_t TwoHosts::hear(Where where) {
  return read_be(session().channel().receive(where), 0, sizeof(uint64_t));
}

uint64_t TwoHosts::exchange(uint64_t value, Where where) {
  tell(value);
  return hear(where);
}

Remote TwoHosts::exchange(Remote ours, Where where) {
  Bytes message;
  append_be(message, ours.address, 8);
  append_be(message, ours.key, 4);
  session().channel().send(message);
  const Bytes theirs = session().channel().receive(where);
  return {read_be(theirs, 0, 8), static_cast<uint32_t>(read_be(theirs, 8, 4))};
}

void TwoHosts::tune(const std::string& parameter, const std::string& value) {
  make<ChangedSetting>(module_parameter_path(parameter), value);
}

void TwoHosts::be_patient() { set_patience(10 * session().options().timeout); }

Endpoint& TwoHosts::unconnected(const Shape& shape) {
  auto& endpoint = make<Endpoint>(context(), shape);
  endpoint.create_qp();
  return endpoint;
}

CmId& TwoHosts::listen_on(const Address& address, int backlog,
                          const std::function<void(CmId&)>& prepare_id) {
  for (unsigned tried = 0; tried < kPortRange; ++tried) {
    auto& id = make<CmId>();
    if (prepare_id) prepare_id(id);
    const int error = id.try_listen(address.with_port(session().next_port()), backlog);
    if (error != EADDRINUSE) {
      check(error, "rdma_listen");
      return id;
    }
    id.destroy();
  }
  fail("every port is in use");
}

void TwoHosts::open_port(int backlog) {
  if (passive()) {
    listener_ = &listen_on(session().local_address(), backlog);
    port_ = listener_->local_address().port();
    tell(port_);
  } else {
    port_ = static_cast<uint16_t>(hear());
  }
}

Endpoint& TwoHosts::aim_at(uint16_t port, const Shape& shape) {
  auto& endpoint = make<Endpoint>(context(), shape);
  auto id = std::make_unique<CmId>();
  id->resolve(session().other_address().with_port(port), session().local_address());
  endpoint.create_qp(std::move(id));
  return endpoint;
}

Endpoint& TwoHosts::adopt(const CmEvent& request, const Shape& shape) {
  auto id = std::make_unique<CmId>(request);
  auto& endpoint = make<Endpoint>(context(), shape);
  endpoint.create_qp(std::move(id));
  return endpoint;
}

Endpoint& TwoHosts::prepare(const Shape& shape, const Offer& offer) {
  if (port_ == 0) {
    open_port();
  }
  if (active()) {
    Endpoint& endpoint = aim_at(port_, shape);
    check(endpoint.cm().try_connect(offer), "rdma_connect");
    return endpoint;
  }
  request_ = listener_->expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  return adopt(request_, shape);
}

CmEvent TwoHosts::establish(Endpoint& endpoint, const Offer& offer) {
  // An FPDU that such a responder has missed lies unread until another one follows it.
  const bool needs_second_fpdu =
      !deviation(hosts_on(Side::kPassive).front()->family, Feature::kFirstFpduSeen).empty();
  CmEvent established;
  if (passive()) {
    check(endpoint.cm().try_accept(offer), "rdma_accept");
    if (needs_second_fpdu) {
      tell(0);
    }
    established = endpoint.cm().expect(RDMA_CM_EVENT_ESTABLISHED);
  } else {
    established = endpoint.cm().expect(RDMA_CM_EVENT_ESTABLISHED);
    if (needs_second_fpdu) {
      hear();
      endpoint.run(rdma_write(0, {}, {0, 1}));
    }
  }
  endpoint.set_remote(exchange(endpoint.buffer().remote()));
  return established;
}

Endpoint& TwoHosts::connect_pair(const Shape& shape, const Offer& offer) {
  Endpoint& endpoint = prepare(shape, offer);
  establish(endpoint, offer);
  return endpoint;
}

void TwoHosts::expect_working(Endpoint& endpoint, Where where) {
  constexpr uint64_t kId = 0x600d;
  constexpr size_t kLength = 24;
  const Region& buffer = endpoint.buffer();
  const size_t inbox = buffer.size() - kLength;
  buffer.put(inbox, Bytes(kLength));
  endpoint.post_receive(kId, {buffer.segment(inbox, kLength)}, where);
  meet(where);
  const Work message = send(kId, {buffer.filled(inbox - kLength, kLength, passive() ? 1 : 2)});
  if (active()) {
    endpoint.run(message, where);
  }
  endpoint.expect_receive(kId, kLength, where);
  buffer.expect_pattern(inbox, kLength, passive() ? 2 : 1, where);
  if (passive()) {
    endpoint.run(message, where);
  }
  meet(where);
}

}  // namespace t3verbs
