// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "load_client.h"

#include <poll.h>

#include <algorithm>
#include <cstring>

#include "harness/wait.h"

namespace t3verbs {
namespace {

constexpr size_t kBusyAtOnce = 512;
constexpr size_t kStampEvery = 512;
constexpr int kResolveMs = 20000;

}  // namespace

void LoadConnection::create_qp(ibv_pd* pd, ibv_cq* cq, size_t buffer_bytes) {
  buffer = std::make_unique<Region>(pd, buffer_bytes);
  ibv_qp_init_attr attributes{};
  attributes.send_cq = attributes.recv_cq = cq;
  attributes.cap = {4, 1, 1, 1, 0};
  attributes.qp_type = IBV_QPT_RC;
  check(rdma_create_qp(id.get(), pd, &attributes), "rdma_create_qp");
  qp.reset(id->qp);
}

ibv_context* first_device() {
  ibv_context** devices = checked(rdma_get_devices(nullptr), "rdma_get_devices");
  ibv_context* first = devices[0];
  rdma_free_devices(devices);
  return checked(first, "finding a device");
}

Address server_from_environment() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
  return Address(checked(std::getenv("T3_SERVER"), "T3_SERVER"),
                 static_cast<uint16_t>(std::stoi(checked(std::getenv("T3_PORT"), "T3_PORT"))));
  // NOLINTEND(concurrency-mt-unsafe)
}

Owned<ibv_qp> make_qp(ibv_pd* pd, ibv_cq* cq) {
  ibv_qp_init_attr attributes{};
  attributes.send_cq = attributes.recv_cq = cq;
  attributes.cap = {4, 4, 1, 1, 0};
  attributes.qp_type = IBV_QPT_RC;
  return Owned<ibv_qp>(ibv_create_qp(pd, &attributes));
}

CmEvent next_cm_event(rdma_event_channel* channel) {
  wait_ready(channel->fd, POLLIN, "a connection event");
  rdma_cm_event* raw = nullptr;
  check(rdma_get_cm_event(channel, &raw), "rdma_get_cm_event");
  CmEvent event{.type = raw->event, .status = raw->status, .id = raw->id, .private_data = {}};
  const auto* data = static_cast<const uint8_t*>(raw->param.conn.private_data);
  if (data != nullptr) event.private_data.assign(data, data + raw->param.conn.private_data_len);
  rdma_ack_cm_event(raw);
  return event;
}

LoadClient::LoadClient(const Address& server, size_t bytes)
    : server_(server),
      bytes_(bytes),
      channel_(checked(rdma_create_event_channel(), "rdma_create_event_channel")),
      pd_(checked(ibv_alloc_pd(first_device()), "ibv_alloc_pd")),
      cq_(pd_->context, 2 * kBusyAtOnce) {}

CmEvent LoadClient::expect(rdma_cm_event_type type) {
  CmEvent event = next_cm_event(channel_.get());
  if (event.type != type) {
    fail(std::string(rdma_event_str(event.type)) + " with status " + std::to_string(event.status) +
         " in place of " + rdma_event_str(type));
  }
  return event;
}

LoadConnection LoadClient::prepare() {
  LoadConnection connection;
  rdma_cm_id* id = nullptr;
  check(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
  connection.id.reset(id);
  check(rdma_resolve_addr(id, nullptr, server_.get(), kResolveMs), "rdma_resolve_addr");
  expect(RDMA_CM_EVENT_ADDR_RESOLVED);
  check(rdma_resolve_route(id, kResolveMs), "rdma_resolve_route");
  expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
  connection.create_qp(pd_.get(), cq_.get(), 2 * bytes_);
  connection.buffer->put(0, pattern(id->qp->qp_num, bytes_));
  return connection;
}

void LoadClient::connect(size_t count) {
  Bytes request;
  append_be(request, bytes_, 4);
  rdma_conn_param offer{};
  offer.private_data = request.data();
  offer.private_data_len = request.size();
  offer.initiator_depth = offer.responder_resources = 2;
  for (size_t i = 0; i < count; i++) {
    LoadConnection& connection = connections_.emplace_back(prepare());
    check(rdma_connect(connection.id.get(), &offer), "rdma_connect");
    const Bytes reply = expect(RDMA_CM_EVENT_ESTABLISHED).private_data;
    connection.remote = {read_be(reply, 0, 8), static_cast<uint32_t>(read_be(reply, 8, 4))};
  }
}

void LoadClient::post(size_t index) {
  const LoadConnection& connection = connections_[index];
  const Region& buffer = *connection.buffer;
  // Nothing left over from an earlier round can pass for this one's data.
  for (size_t at = 0; at + sizeof(rounds_) <= bytes_; at += kStampEvery) {
    std::memcpy(buffer.data() + at, &rounds_, sizeof(rounds_));
  }
  const PostResult result =
      post_chain(connection.qp.get(),
                 {rdma_write(2 * index, {buffer.segment(0, bytes_)}, connection.remote),
                  rdma_read(2 * index + 1, buffer.segment(bytes_, bytes_), connection.remote)});
  check(result.error, "ibv_post_send");
}

bool LoadClient::collect(size_t first, size_t end) {
  std::vector<uint64_t> seen(end - first);
  bool succeeded = true;
  for (size_t i = 0; i < 2 * seen.size(); i++) {
    const ibv_wc completion = cq_.next();
    const size_t index = completion.wr_id / 2;
    if (index < first || index >= end || seen[index - first]++ != completion.wr_id % 2) {
      fail("out of order or repeated: " + describe(completion));
    }
    completed_++;
    const Region& buffer = *connections_[index].buffer;
    if (completion.status != IBV_WC_SUCCESS) {
      succeeded = false;
    } else if (completion.opcode == IBV_WC_RDMA_READ &&
               std::memcmp(buffer.data(), buffer.data() + bytes_, bytes_) != 0) {
      fail("wrong data on connection " + std::to_string(index));
    }
  }
  return succeeded;
}

bool LoadClient::round() {
  bool succeeded = true;
  rounds_++;
  for (size_t first = 0; first < connections_.size(); first += kBusyAtOnce) {
    const size_t end = std::min(first + kBusyAtOnce, connections_.size());
    for (size_t index = first; index < end; index++) post(index);
    succeeded = collect(first, end) && succeeded;
  }
  return succeeded;
}

rdma_cm_event_type LoadClient::await_end() {
  std::vector<rdma_cm_id*> ended;
  CmEvent event;
  while (ended.size() < connections_.size()) {
    event = next_cm_event(channel_.get());
    if (std::find(ended.begin(), ended.end(), event.id) == ended.end()) ended.push_back(event.id);
  }
  return event.type;
}

void LoadClient::close() {
  for (; !connections_.empty(); connections_.pop_back()) {
    check(rdma_disconnect(connections_.back().id.get()), "rdma_disconnect");
    expect(RDMA_CM_EVENT_DISCONNECTED);
  }
}

}  // namespace t3verbs
