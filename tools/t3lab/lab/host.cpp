// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/host.h"

#include <sys/socket.h>

#include <array>
#include <csignal>

#include "lab/error.h"
#include "lab/kernel_log.h"
#include "lab/lab.h"
#include "lab/qemu.h"
#include "lab/text.h"

namespace t3lab {
namespace {

using std::to_string;

std::string link_suffix(int link) { return link == 0 ? "" : to_string(link + 1); }

std::string until(const std::string& condition) {
  return "until { " + condition + "\n} >/dev/null 2>&1; do sleep 0.02; done";
}

// An emulator listens to a QEMU, since it starts first. Between equals, host a listens.
bool listens_on_wire(const Config& config, int host) {
  return host == (config.a == Device::siw && config.b == Device::t3 ? 1 : 0);
}

}  // namespace

Host::Host(Lab& lab, int index)
    : lab_(lab),
      index_(index),
      name_(host_name(index)),
      command_log_(open_log(log_path("commands"))) {}

Device Host::device() const { return index_ == 0 ? lab_.config().a : lab_.config().b; }

std::string Host::log_path(const std::string& kind) const {
  return lab_.log_directory() + "/" + name_ + "-" + kind + ".log";
}

std::string Host::kernel_log() const { return read_file(log_path("kernel")); }

void Host::start_cards() {
  const Config& config = lab_.config();
  if (device() != Device::t3) return;
  for (int card = 0; card < config.cards; ++card) {
    const std::string role = listens_on_wire(config, index_) ? "listen:" : "connect:";
    std::vector<std::string> wires(config.ports);
    for (int port = 0; port < config.ports; ++port) {
      wires[port] = role + lab_.wire_socket((card * config.ports) + port);
    }
    cards_.emplace_back(Card::Setup{
        .name = "the emulator of host " + name_ + (card == 0 ? "" : "'s second card"),
        .program = config.sanitized ? "/src/build/sanitized/bin/t3emu" : "t3emu",
        .socket_prefix = lab_.socket_directory() + "/" + name_ + to_string(card),
        .log = log_path("card" + to_string(card)),
        .mac = mac_address(index_, card, 0),
        .wires = wires,
        .switches = emulator_switches(config),
        .pcap = index_ == 0 && card == 0 ? config.pcap : "",
    });
  }
}

void Host::start_qemu() {
  const Config& config = lab_.config();
  auto [agent, qemu_agent] = socket_pair();
  auto [monitor, qemu_monitor] = socket_pair();
  Wiring wiring{index_, qemu_agent.get(), qemu_monitor.get(), log_path("kernel")};
  for (const Card& card : cards_) wiring.vfio_sockets.push_back(card.vfio_socket());
  for (int link = 0; cards_.empty() && link < config.links(); ++link) {
    wiring.wire_sockets.push_back(lab_.wire_socket(link));
  }
  wiring.listens = listens_on_wire(config, index_);

  const Arguments command = qemu_command(config, wiring);
  const Fd log = open_log(log_path("qemu"));
  for (const std::string& argument : command) write_all(log.get(), "'" + argument + "' ");
  write_all(log.get(), "\n\n");
  qemu_.emplace(command,
                Process::Files{log.get(), log.get(), {qemu_agent.get(), qemu_monitor.get()}});
  agent_ = std::move(agent);
  monitor_ = Monitor(LineChannel(std::move(monitor), "the QEMU of host " + name_));
}

Job Host::start_bring_up() {
  const Config& config = lab_.config();
  std::string command = "/src/tools/t3lab/guest/bring-up.sh ";
  if (device() == Device::siw) {
    command += "siw ";
  } else {
    command += config.bare ? "bare " : "t3 ";
  }
  command += to_string(config.mtu);
  for (int link = 0; link < config.links(); ++link) command += " " + address(link);
  return start(command);
}

void Host::finish_bring_up(const Result& result) {
  if (result.status != 0) {
    throw Error("host " + name_ + " did not come up: " + last_lines(result.output, 1) + "\n" +
                last_lines(kernel_log(), 20));
  }
  constexpr std::string_view kMark = "device=";
  int link = 0;
  for (const std::string_view line : complete_lines(result.output)) {
    if (!line.starts_with(kMark)) continue;
    const auto define = [&](const char* variable, const std::string& value) {
      variables_ += "export " + (variable + link_suffix(link)) + "=" + value + "; ";
    };
    define("A", ip_address(0, link));
    define("B", ip_address(1, link));
    define("SELF", address(link));
    define("PEER", ip_address(1 - index_, link));
    define("IF", "eth" + to_string(link));
    define("DEV", std::string(line.substr(kMark.size())));
    ++link;
  }
}

void Host::freeze() {
  if (qemu_) qemu_->signal(SIGSTOP);
}

void Host::stop() {
  // A guest that has ended by itself stays a fault.
  if (!agent_ || !qemu_) return;
  stopped_ = true;
  qemu_->signal(SIGKILL);
  qemu_->wait(Deadline(kDefaultTimeout));
  agent_ = Fd();
}

std::optional<std::string> Host::fault() {
  // First, since a violation is the likelier cause when the kernel complains too.
  for (Card& card : cards_) {
    if (auto fault = card.fault()) return fault;
  }
  const std::string log = kernel_log();
  const std::vector<KernelReport> reports = find_kernel_reports(log, agent_ || stopped_);
  if (!reports.empty()) {
    return "kernel warning on host " + name_ + ": " + reports[0].headline + "\n" + reports[0].text;
  }
  if (qemu_ && !agent_ && !stopped_) {
    return "host " + name_ + " stopped unexpectedly\n" + last_lines(log, 10) + "\n" +
           last_lines(read_file(log_path("qemu")), 1);
  }
  return std::nullopt;
}

Job Host::start(const std::string& command, OutputHandler handler) {
  return start_job(MessageType::run, command, std::move(handler));
}

Job Host::start_on_terminal(const std::string& command, OutputHandler handler) {
  return start_job(MessageType::run_terminal, command, std::move(handler));
}

Job Host::start_job(MessageType type, const std::string& command, OutputHandler handler) {
  if (stopped_) throw Error("host " + name_ + " has been shut down");
  auto state = std::make_shared<JobState>(++last_job_, command, std::move(handler));
  jobs_[state->id] = state;
  write_all(command_log_.get(), "[" + to_string(state->id) + "] $ " + command + "\n");
  send({type, state->id, 0, variables_ + command});
  return {*this, state};
}

Result Host::run(const std::string& command, Seconds timeout) {
  return start(command).wait(timeout);
}

std::string Host::check(const std::string& command, Seconds timeout) {
  const Result result = run("set -eo pipefail; " + command, timeout);
  if (result.status == 0) return result.output;
  throw Error("status " + to_string(result.status) + " on host " + name_ + ": " + command + "\n" +
              last_lines(result.output, 60));
}

void Host::wait_until(const std::string& condition, Seconds timeout) {
  run(until(condition), timeout);
}

void Host::wait_for_listener(int port, const Job* server) {
  const std::string number = port == 0 ? "[0-9]+" : to_string(port);
  wait_while_running("[[ $(rdma resource show cm_id state LISTEN) =~ src-addr\\ [^\\ ]*:" + number +
                         "([^0-9]|$) ]]",
                     server);
}

void Host::wait_for_tcp_listener(int port, const Job* server) {
  wait_while_running("[[ $(ss -Hltn sport = " + to_string(port) + ") ]]", server);
}

void Host::wait_while_running(const std::string& condition, const Job* server) {
  const Job probe = start(until(condition));
  const Deadline deadline = lab_.deadline(kDefaultTimeout);
  lab_.serve_until([&] { return probe.status() || (server != nullptr && server->status()); },
                   deadline);
  if (probe.status() == 0) return;
  const std::string evidence = server != nullptr ? "\n" + last_lines(server->output(), 40) : "";
  if (deadline.passed()) {
    throw Timeout(deadline.describe() + " waiting for a listener on host " + name_ + evidence);
  }
  throw Error("the server on host " + name_ + " ended before it listened" + evidence);
}

void Host::unplug(int card) { monitor_.remove_device("card" + to_string(card)); }

void Host::plug(int card) {
  monitor_.execute("device_add", card_device(card, cards_.at(card).vfio_socket()));
}

void Host::send(const Message& message) {
  outgoing_ += encode(message);
  flush();
}

void Host::flush() {
  const ssize_t sent =
      ::send(agent_.get(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) outgoing_.erase(0, sent);
}

pollfd Host::poll_request() const {
  return {agent_.get(), static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

void Host::transfer() {
  flush();
  std::array<char, 65536> buffer{};
  const ssize_t size = recv(agent_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size == 0 || (size < 0 && errno != EAGAIN)) agent_ = Fd();
  if (size > 0) incoming_.append(buffer.data(), size);
  while (const auto message = take_message(incoming_)) dispatch(*message);
}

void Host::dispatch(const Message& message) {
  const auto found = jobs_.find(message.job);
  const std::shared_ptr<JobState> job = found != jobs_.end() ? found->second.lock() : nullptr;
  if (message.type == MessageType::ready) {
    ready_ = true;
  } else if (message.type == MessageType::exited) {
    write_all(command_log_.get(),
              "[" + to_string(message.job) + "] status " + to_string(message.value) + "\n");
    if (job) job->status = message.value;
  } else {
    write_all(command_log_.get(), message.data);
    if (job && job->handler) job->handler(message.data);
    if (job && !job->handler) job->output += message.data;
  }
}

}  // namespace t3lab
