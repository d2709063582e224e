// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The base of tests between the passive host's device, the subject, and a raw peer on the
// active host. Either may open the connection.
#pragma once

#include "harness/fixture.h"
#include "wire/raw_peer.h"

namespace t3verbs::wire {

Frame revision_1(bool reply = false);
// Revision 2, with ready-to-receive by read.
Frame with_rtr(bool reply = false);

class AgainstRawPeer : public TwoHosts {
 protected:
  void SetUp() override;

  static bool subject() { return passive(); }
  // The most recent ones; each exists on one host only.
  [[nodiscard]] Endpoint& endpoint() const { return *endpoint_; }
  [[nodiscard]] RawPeer& peer() const { return *peer_; }
  // For the raw peer: the subject's buffer, once the connection is established.
  [[nodiscard]] Remote target() const { return target_; }

  // The raw peer's steps, after open_port() or open_raw_port().
  RawPeer& dial();
  RawPeer& answer();
  [[nodiscard]] Socket& raw_listener() const { return *raw_listener_; }
  // The subject's steps.
  CmEvent take_request(const Shape& shape = {});
  void call_raw_peer(const Offer& offer = {}, const Shape& shape = {});
  [[nodiscard]] uint16_t raw_port() const { return raw_port_; }

  // For both hosts.
  void open_raw_port();
  void share_target();
  // The raw peer calls, and is given the subject's reply.
  Frame establish_inward(const Frame& request = {}, const Offer& offer = {},
                         const Shape& shape = {});
  // The subject calls, and the raw peer is given its request.
  Frame establish_outward(const Frame& reply, const Offer& offer = {}, const Shape& shape = {});
  // A first send each way, the raw peer's before the subject's.
  void expect_messages_pass(size_t length = 40);
  // A new connection to the listener works.
  void expect_listener_works();

  // The raw peer takes the ready-to-receive read, and answers it.
  void answer_rtr(Where where = Where::current());

 private:
  Endpoint* endpoint_ = nullptr;
  RawPeer* peer_ = nullptr;
  Socket* raw_listener_ = nullptr;
  uint16_t raw_port_ = 0;
  Remote target_;
};

}  // namespace t3verbs::wire
