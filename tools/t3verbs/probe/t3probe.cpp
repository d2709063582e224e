// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Single steps for the lab's tests, which change the machine around them. Not installed.
//
//   t3probe connect ADDRESS PORT [COMMAND]   resolves, runs COMMAND, connects; prints the outcome
//   t3probe block DEVICE                     blocks a thread in each event call until both fail
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "harness/endpoint.h"

namespace t3verbs {
namespace {

using Arguments = std::vector<std::string>;

void say(const std::string& line) { std::cout << line + "\n" << std::flush; }

Address address_in(const Arguments& arguments) {
  return Address(arguments.at(1), static_cast<uint16_t>(std::stoi(arguments.at(2))));
}

ibv_context* open_device(const std::string& name) {
  ibv_device** devices = checked(ibv_get_device_list(nullptr), "ibv_get_device_list");
  for (ibv_device** device = devices; *device != nullptr; ++device) {
    if (name == ibv_get_device_name(*device)) {
      return checked(ibv_open_device(*device), "ibv_open_device");
    }
  }
  throw Failure("there is no device " + name);
}

void connect_once(const Arguments& arguments) {
  auto id = std::make_unique<CmId>();
  id->resolve(address_in(arguments));
  Endpoint endpoint(id->get()->verbs, {});
  endpoint.create_qp(std::move(id));
  // NOLINTNEXTLINE(bugprone-command-processor): running the caller's command is the point
  if (arguments.size() > 3 && std::system(arguments[3].c_str()) != 0) fail("the command failed");
  check(endpoint.cm().try_connect({}), "rdma_connect");
  const CmEvent event = endpoint.cm().next_event();
  if (event.type != RDMA_CM_EVENT_ESTABLISHED) {
    throw Failure(std::string(rdma_event_str(event.type)) + ": " + error_text(-event.status));
  }
  say("connected");
}

void print_events(ibv_context* context) {
  ibv_async_event event{};
  while (ibv_get_async_event(context, &event) == 0) {
    const bool of_port =
        event.event_type == IBV_EVENT_PORT_ERR || event.event_type == IBV_EVENT_PORT_ACTIVE;
    say(ibv_event_type_str(event.event_type) +
        (of_port ? " " + std::to_string(event.element.port_num) : std::string()));
    ibv_ack_async_event(&event);
    // This is how the kernel releases the reader of a device that has gone.
    if (event.event_type == IBV_EVENT_DEVICE_FATAL) return;
  }
  say("ibv_get_async_event: " + error_text(errno));
}

void block_in_event_calls(ibv_context* context) {
  ibv_comp_channel* channel = checked(ibv_create_comp_channel(context), "ibv_create_comp_channel");
  ibv_cq* cq = checked(ibv_create_cq(context, 1, nullptr, channel, 0), "ibv_create_cq");
  check(ibv_req_notify_cq(cq, 0), "ibv_req_notify_cq");
  const std::jthread other(print_events, context);
  say("blocking");
  void* unused = nullptr;
  while (ibv_get_cq_event(channel, &cq, &unused) == 0) ibv_ack_cq_events(cq, 1);
  say("ibv_get_cq_event: " + error_text(errno));
}

void run(const Arguments& arguments) {
  const std::string& step = arguments.at(0);
  if (step == "connect") {
    connect_once(arguments);
  } else if (step == "block") {
    block_in_event_calls(open_device(arguments.at(1)));
  } else {
    throw Failure("unknown step " + step);
  }
}

}  // namespace
}  // namespace t3verbs

int main(int argc, char** argv) {
  try {
    t3verbs::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "t3probe: " << error.what() << '\n';
    return 1;
  }
}
