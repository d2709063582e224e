// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The base of every test. Both hosts run the same test body, one as the active side of the
// connections and one as the passive side.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "harness/endpoint.h"
#include "harness/session.h"

// Skips the test, with the reason from the table of deviations, unless the device has the feature.
#define NEEDS(side, feature) SKIP_FOR(lacks(Side::side, Feature::feature))

#define SKIP_FOR(reason)                                \
  if (const std::string why = (reason); !why.empty()) { \
    GTEST_SKIP() << why;                                \
  }                                                     \
  static_assert(true)

// SCOPED_TRACE for both kinds of failure: an exception would unwind it before it is printed.
#define STEP(text)    \
  SCOPED_TRACE(text); \
  const Step current_step(text)

namespace t3verbs {

// kHere is for tests in which the hosts do not meet, so that each may skip by itself.
enum class Side : uint8_t { kHere, kActive, kPassive, kBoth };

bool has_t3(Side side);

class TwoHosts : public ::testing::Test {
 protected:
  void SetUp() override;
  // Waits for the other host to finish the test before it destroys anything.
  void TearDown() override;

  static Session& session() { return Session::current(); }
  static ibv_context* context() { return session().context(); }
  static const ibv_device_attr& device() { return session().device(); }
  static bool passive() { return session().options().passive; }
  static bool active() { return !passive(); }

  // Reasons to skip; empty if there is none.
  static std::string lacks(Side side, Feature feature);
  static std::string cannot_tune(Side side);
  static std::string maps_ports();

  // Returns once the other host has called it too.
  static void meet(Where where = Where::current());
  static void tell(uint64_t value);
  static uint64_t hear(Where where = Where::current());
  static uint64_t exchange(uint64_t value, Where where = Where::current());
  static Remote exchange(Remote ours, Where where = Where::current());

  // Whatever the other host may depend on is made here, to live until TearDown.
  template <typename T, typename... Arguments>
  T& make(Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    kept_.push_back(object);
    return *object;
  }
  template <typename T>
  T* keep(T* object, std::string_view call, Where where = Where::current()) {
    return make<Owned<T>>(checked(object, call, where)).get();
  }

  // Sets a parameter of this host's iw_cxgb3 until the test ends.
  void tune(const std::string& parameter, const std::string& value);
  // For tests whose single steps take long.
  static void be_patient();

  Endpoint& unconnected(const Shape& shape = {});
  // On the next free port of `address`. `prepare_id` sees the id before it listens.
  CmId& listen_on(const Address& address, int backlog = 0,
                  const std::function<void(CmId&)>& prepare_id = {});

  // The steps of a connection. open_port() is for both hosts; the passive one listens.
  void open_port(int backlog = 0);
  [[nodiscard]] CmId& listener() const { return *listener_; }
  [[nodiscard]] uint16_t port() const { return port_; }
  Endpoint& aim_at(uint16_t port, const Shape& shape = {});
  Endpoint& adopt(const CmEvent& request, const Shape& shape = {});
  // The active host sends a request, and the passive one makes an endpoint for it.
  Endpoint& prepare(const Shape& shape = {}, const Offer& offer = {});
  // Accepts it. Returns the ESTABLISHED event, once both hosts have theirs.
  static CmEvent establish(Endpoint& endpoint, const Offer& offer = {});
  // All of it, for both hosts.
  Endpoint& connect_pair(const Shape& shape = {}, const Offer& offer = {});

  // The request that the passive host's last prepare() answered.
  [[nodiscard]] const CmEvent& request() const { return request_; }

  // A message each way, which also shows that all earlier writes have been placed.
  static void expect_working(Endpoint& endpoint, Where where = Where::current());

 private:
  std::vector<std::shared_ptr<void>> kept_;
  CmId* listener_ = nullptr;
  uint16_t port_ = 0;
  CmEvent request_;
  bool alone_ = false;
};

// Names a parameterised test after the member `name` of its parameter.
template <typename Case>
std::string name_of_case(const ::testing::TestParamInfo<Case>& info) {
  return info.param.name;
}

}  // namespace t3verbs
