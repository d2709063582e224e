// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/session.h"

#include <cerrno>
#include <thread>
#include <utility>

#include "harness/system.h"

namespace t3verbs {
namespace {

// Raised whenever the tests change what they say on the side channel.
constexpr uint32_t kProtocol = 0x74337601;
// Time for a person to start the other host's command.
constexpr Duration kTimeToStart = std::chrono::minutes(5);

std::unique_ptr<Session>& the_session() {
  static std::unique_ptr<Session> session;
  return session;
}

Socket await_active_host(const Address& address) {
  const Socket listener = Socket::tcp();
  if (const int error = listener.try_listen(address); error != 0) {
    throw Failure("cannot listen on " + address.host() + " port " + std::to_string(address.port()) +
                  ": " + error_text(error));
  }
  if (!ready_within(listener.fd(), POLLIN, kTimeToStart)) {
    throw Failure("no host connected; run 't3verbs --connect " + address.host() + "' there");
  }
  return listener.accept();
}

Socket reach_passive_host(const Address& address) {
  const auto deadline = Clock::now() + kTimeToStart;
  for (;;) {
    Socket socket = Socket::tcp();
    const int error = socket.try_connect(address);
    if (error == 0) {
      return socket;
    }
    if (error != ECONNREFUSED || Clock::now() > deadline) {
      throw Failure("cannot reach 't3verbs --listen' at " + address.host() + ": " +
                    error_text(error));
    }
    std::this_thread::sleep_for(Duration(50));
  }
}

}  // namespace

Session& Session::start(const Options& options) {
  the_session() = std::make_unique<Session>(options);
  return *the_session();
}

Session& Session::current() { return *the_session(); }

void Session::finish() { the_session().reset(); }

Session::Session(const Options& options) : options_(options) {
  set_patience(options.timeout);
  const Address address(options.address, options.port);
  Socket socket = options.passive ? await_active_host(address) : reach_passive_host(address);
  local_address_ = socket.local_address().with_port(0);
  other_address_ = socket.peer_address().with_port(0);
  channel_ = std::make_unique<SideChannel>(std::move(socket));
  open_device();
  introduce();
}

void Session::open_device() {
  device_id_ = std::make_unique<CmId>();
  if (device_id_->try_bind(local_address_) != 0 || context() == nullptr) {
    throw Failure("no RDMA device carries " + local_address_.host());
  }
  if (context()->device->transport_type != IBV_TRANSPORT_IWARP) {
    throw Failure(std::string(context()->device->name) + " is not an iWARP device");
  }
  check(ibv_query_device(context(), &device_), "ibv_query_device");
  set_nonblocking(context()->async_fd);
  here_ = {family_of(device_.vendor_id, device_.vendor_part_id), options_.allow_tuning,
           process_runs("iwpmd")};
}

void Session::introduce() {
  Bytes ours;
  append_be(ours, kProtocol, 4);
  append_be(ours, options_.seed, 8);
  append_be(ours, options_.ignore_deviations ? 1 : 0, 1);
  append_be(ours, static_cast<uint8_t>(here_.family), 1);
  append_be(ours, here_.may_tune ? 1 : 0, 1);
  append_be(ours, here_.runs_port_mapper ? 1 : 0, 1);
  channel_->send(ours);

  const Bytes theirs = channel_->receive();
  if (read_be(theirs, 0, 4) != kProtocol) {
    throw Failure("the other host runs another version of t3verbs");
  }
  if (read_be(theirs, 4, 8) != options_.seed ||
      (read_be(theirs, 12, 1) != 0) != options_.ignore_deviations) {
    throw Failure("--seed and --ignore-deviations must be the same on both hosts");
  }
  there_ = {static_cast<Family>(read_be(theirs, 13, 1)), read_be(theirs, 14, 1) != 0,
            read_be(theirs, 15, 1) != 0};
}

uint16_t Session::next_port() {
  return static_cast<uint16_t>(options_.port + 1 + (ports_used_++ % kPortRange));
}

}  // namespace t3verbs
