// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An rdma_cm id with an event channel of its own.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/bytes.h"
#include "harness/handles.h"
#include "harness/socket.h"

namespace t3verbs {

// What one side asks for in connect or accept.
struct Offer {
  Bytes private_data{};
  uint8_t ord = 4;
  uint8_t ird = 4;
};

// A copy of an event that has been acknowledged.
struct CmEvent {
  rdma_cm_event_type type = RDMA_CM_EVENT_ADDR_ERROR;
  int status = 0;
  rdma_cm_id* id = nullptr;
  Bytes private_data;
  uint8_t initiator_depth = 0;
  uint8_t responder_resources = 0;
};

class CmId {
 public:
  CmId();
  // Takes over the new id of a connect request.
  explicit CmId(const CmEvent& request);

  [[nodiscard]] rdma_cm_id* get() const { return id_.get(); }
  [[nodiscard]] int fd() const { return channel_->fd; }
  void destroy() { id_.reset(); }

  // The try_ calls give 0 or an errno.
  [[nodiscard]] int try_bind(Address address) const;
  [[nodiscard]] int try_listen(const Address& address, int backlog = 0) const;
  // Address and route. A source without a family is left to the kernel.
  void resolve(Address destination, Address source = {}, Where where = Where::current());
  [[nodiscard]] int try_connect(const Offer& offer) const;
  [[nodiscard]] int try_accept(const Offer& offer) const;
  [[nodiscard]] int try_reject(ByteView private_data) const;
  void disconnect(Where where = Where::current()) const;

  [[nodiscard]] std::optional<CmEvent> take_event() const;
  CmEvent next_event(Where where = Where::current());
  CmEvent expect(rdma_cm_event_type type, Where where = Where::current());

  [[nodiscard]] Address local_address() const { return Address(rdma_get_local_addr(get())); }
  [[nodiscard]] Address peer_address() const { return Address(rdma_get_peer_addr(get())); }

 private:
  Owned<rdma_event_channel> channel_;
  Owned<rdma_cm_id> id_;
};

}  // namespace t3verbs
