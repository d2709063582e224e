// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Verified RDMA traffic for the fault tests to disturb.
//
//   t3load serve ADDRESS PORT                                until it is killed or its device goes
//   t3load busy ADDRESS PORT CONNECTIONS BYTES               until SIGTERM, or until work fails
//   t3load cycle ADDRESS PORT CONNECTIONS BYTES ROUNDS TIMES connects, transfers and closes
#include <csignal>
#include <fstream>
#include <iostream>
#include <map>

#include "harness/wait.h"
#include "load_client.h"

namespace t3verbs {
namespace {

volatile std::sig_atomic_t stop_requested = 0;

void say(const std::string& line) { std::cout << line + "\n" << std::flush; }

void accept(LoadConnection& connection, const CmEvent& request, ibv_pd* pd, ibv_cq* cq) {
  connection.id.reset(request.id);
  connection.create_qp(pd, cq, read_be(request.private_data, 0, 4));
  Bytes reply;
  append_be(reply, connection.buffer->remote().address, 8);
  append_be(reply, connection.buffer->remote().key, 4);
  rdma_conn_param offer{};
  offer.private_data = reply.data();
  offer.private_data_len = reply.size();
  offer.initiator_depth = offer.responder_resources = 2;
  check(rdma_accept(request.id, &offer), "rdma_accept");
}

void serve(Address address) {
  const Owned<rdma_event_channel> channel(checked(rdma_create_event_channel(), "event channel"));
  const Owned<ibv_pd> pd(checked(ibv_alloc_pd(first_device()), "ibv_alloc_pd"));
  const CompletionQueue cq(pd->context, 16);
  rdma_cm_id* raw = nullptr;
  check(rdma_create_id(channel.get(), &raw, nullptr, RDMA_PS_TCP), "rdma_create_id");
  const Owned<rdma_cm_id> listener(raw);
  check(rdma_bind_addr(raw, address.get()), "rdma_bind_addr");
  check(rdma_listen(raw, 0), "rdma_listen");
  set_patience(std::chrono::hours(1));
  say("listening");

  std::map<rdma_cm_id*, LoadConnection> connections;
  for (;;) {
    const CmEvent event = next_cm_event(channel.get());
    if (event.type == RDMA_CM_EVENT_DEVICE_REMOVAL) return say("the device has gone");
    if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
      try {
        accept(connections[event.id], event, pd.get(), cq.get());
      } catch (const Failure& failure) {
        say(std::string("refused a request: ") + failure.what());
        connections.erase(event.id);
      }
    } else if (event.type != RDMA_CM_EVENT_ESTABLISHED) {
      connections.erase(event.id);
    }
  }
}

void stay_busy(LoadClient& client, size_t connections) {
  std::signal(SIGTERM, [](int) { stop_requested = 1; });
  std::signal(SIGUSR1, [](int) { stop_requested = 2; });
  client.connect(connections);
  if (!client.round()) fail("the first round failed");
  say("busy");
  while (stop_requested != 1) {
    // SIGUSR1 asks for proof that a whole round still gets through.
    const bool asked = stop_requested == 2;
    if (!client.round()) {
      return say("all " + std::to_string(client.completed()) +
                 " requests were completed or flushed; then " + rdma_event_str(client.await_end()));
    }
    if (asked) {
      stop_requested = 0;
      say("still going");
    }
  }
  client.close();
  say("all " + std::to_string(client.completed()) + " requests succeeded");
}

long available_kib() {
  std::ifstream meminfo("/proc/meminfo");
  std::string word;
  while (meminfo >> word && word != "MemAvailable:") continue;
  long kib = 0;
  meminfo >> kib;
  return kib;
}

void cycle(LoadClient& client, size_t connections, size_t rounds, size_t times) {
  const auto start = Clock::now();
  long kib = 0;
  for (size_t time = 0; time < times; time++) {
    const long before = time == 0 ? available_kib() : 0;
    client.connect(connections);
    if (time == 0) kib = before - available_kib();
    for (size_t round = 0; round < rounds; round++) {
      if (!client.round()) fail("a request failed in round " + std::to_string(round));
    }
    client.close();
  }
  const auto spent = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
  say("requests " + std::to_string(client.completed()));
  say("microseconds_each " + std::to_string(spent.count() / (connections * times)));
  say("bytes_each " + std::to_string(kib * 1024 / static_cast<long>(connections)));
}

void run(const std::vector<std::string>& arguments) {
  const auto number = [&](size_t at) { return std::stoul(arguments.at(at)); };
  const Address address(arguments.at(1), static_cast<uint16_t>(number(2)));
  set_patience(std::chrono::seconds(90));
  if (arguments[0] == "serve") return serve(address);
  LoadClient client(address, number(4));
  if (arguments[0] == "busy") return stay_busy(client, number(3));
  if (arguments[0] == "cycle") return cycle(client, number(3), number(5), number(6));
  fail("the first argument is serve, busy or cycle");
}

}  // namespace
}  // namespace t3verbs

int main(int argc, char** argv) try {
  t3verbs::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "t3load: " << error.what() << "\n";
  return 1;
}
