// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/cm_id.h"

#include <cerrno>
#include <string>
#include <utility>

#include "harness/wait.h"

namespace t3verbs {
namespace {

Owned<rdma_event_channel> make_channel() {
  Owned<rdma_event_channel> channel(
      checked(rdma_create_event_channel(), "rdma_create_event_channel"));
  set_nonblocking(channel->fd);
  return channel;
}

rdma_conn_param parameters_of(const Offer& offer) {
  rdma_conn_param parameters{};
  parameters.private_data = offer.private_data.data();
  parameters.private_data_len = static_cast<uint8_t>(offer.private_data.size());
  parameters.initiator_depth = offer.ord;
  parameters.responder_resources = offer.ird;
  return parameters;
}

}  // namespace

CmId::CmId() : channel_(make_channel()) {
  rdma_cm_id* id = nullptr;
  check(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
  id_.reset(id);
}

CmId::CmId(const CmEvent& request) : channel_(make_channel()), id_(request.id) {
  check(rdma_migrate_id(get(), channel_.get()), "rdma_migrate_id");
}

int CmId::try_bind(Address address) const { return error_of(rdma_bind_addr(get(), address.get())); }

int CmId::try_listen(const Address& address, int backlog) const {
  const int error = try_bind(address);
  return error != 0 ? error : error_of(rdma_listen(get(), backlog));
}

void CmId::resolve(Address destination, Address source, Where where) {
  const auto limit = static_cast<int>(patience().count());
  sockaddr* from = source.family() == AF_UNSPEC ? nullptr : source.get();
  check(rdma_resolve_addr(get(), from, destination.get(), limit), "rdma_resolve_addr", where);
  expect(RDMA_CM_EVENT_ADDR_RESOLVED, where);
  check(rdma_resolve_route(get(), limit), "rdma_resolve_route", where);
  expect(RDMA_CM_EVENT_ROUTE_RESOLVED, where);
}

int CmId::try_connect(const Offer& offer) const {
  rdma_conn_param parameters = parameters_of(offer);
  return error_of(rdma_connect(get(), &parameters));
}

int CmId::try_accept(const Offer& offer) const {
  rdma_conn_param parameters = parameters_of(offer);
  return error_of(rdma_accept(get(), &parameters));
}

int CmId::try_reject(ByteView private_data) const {
  return error_of(
      rdma_reject(get(), private_data.data(), static_cast<uint8_t>(private_data.size())));
}

void CmId::disconnect(Where where) const {
  check(rdma_disconnect(get()), "rdma_disconnect", where);
}

std::optional<CmEvent> CmId::take_event() const {
  rdma_cm_event* event = nullptr;
  if (rdma_get_cm_event(channel_.get(), &event) != 0) {
    check(errno == EAGAIN ? 0 : -1, "rdma_get_cm_event");
    return std::nullopt;
  }
  const rdma_conn_param& parameters = event->param.conn;
  const auto* data = static_cast<const uint8_t*>(parameters.private_data);
  CmEvent copy{event->event,
               event->status,
               event->id,
               Bytes(data, data + parameters.private_data_len),
               parameters.initiator_depth,
               parameters.responder_resources};
  rdma_ack_cm_event(event);
  return copy;
}

CmEvent CmId::next_event(Where where) {
  for (;;) {
    wait_ready(fd(), POLLIN, "an rdma_cm event", where);
    if (std::optional<CmEvent> event = take_event()) {
      return std::move(*event);
    }
  }
}

CmEvent CmId::expect(rdma_cm_event_type type, Where where) {
  CmEvent event = next_event(where);
  if (event.type != type) {
    fail(std::string("expected ") + rdma_event_str(type) + ", got " + rdma_event_str(event.type) +
             " with status " + std::to_string(event.status),
         where);
  }
  return event;
}

}  // namespace t3verbs
