// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/emulator.h"

#include "program/commands.h"

#include <sys/signalfd.h>

#include <csignal>
#include <ctime>
#include <system_error>

namespace t3emu {
namespace {

constexpr Nanoseconds connect_interval = 20 * millisecond;
// More than this waits in the card, where connections take turns.
constexpr size_t wire_backlog = 288 * kibibyte;
// A client that does not read its replies is not served further.
constexpr size_t reply_backlog = mebibyte;

Nanoseconds monotonic_time() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

File catch_stop_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  File file(::signalfd(-1, &signals, SFD_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot catch signals");
  sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return file;
}

pollfd watch(int descriptor, bool input, bool output) {
  return {.fd = descriptor,
          .events = static_cast<int16_t>((input ? POLLIN : 0) | (output ? POLLOUT : 0)),
          .revents = 0};
}

pollfd watch(const Stream& client) {
  return watch(client.descriptor(), client.unwritten() < reply_backlog, client.unwritten() > 0);
}

}  // namespace

Emulator::Emulator(const Setup& setup)
    : signals_(catch_stop_signals()),
      vfio_listener_(setup.vfio_socket),
      card_(std::make_unique<Card>(*this, setup.switches, setup.mac)) {
  if (!setup.control_socket.empty()) control_listener_.emplace(setup.control_socket);
  for (const WireAddress& address : setup.wires) wires_.emplace_back(address);
  if (!setup.pcap.empty()) capture_.emplace(setup.pcap);
}

// The card still calls the platform while it is destroyed.
Emulator::~Emulator() { card_.reset(); }

void Emulator::run() {
  do {
    wait();
    now_ = monotonic_time();
    card_->set_time(now_);
    // Doorbells first: a receive that was posted in time must be there for the frames.
    serve_hypervisor();
    serve_wires();
    serve_controllers();
    card_->run();
    flush();
  } while (!ready(signals_.get()));
}

void Emulator::wait() {
  std::optional<Nanoseconds> deadline = card_->next_deadline();
  watched_.clear();
  watched_.push_back(watch(signals_.get(), true, false));
  watched_.push_back(hypervisor_ ? watch(hypervisor_->stream)
                                 : watch(vfio_listener_.descriptor(), true, false));
  for (const Wire& wire : wires_) {
    watched_.push_back(watch(wire.descriptor(), true, wire.unwritten() > 0));
    if (wire.descriptor() < 0) deadline = std::min(deadline.value_or(next_connect_), next_connect_);
  }
  if (control_listener_) watched_.push_back(watch(control_listener_->descriptor(), true, false));
  for (const Stream& controller : controllers_) watched_.push_back(watch(controller));

  const Nanoseconds pause = deadline ? std::max<Nanoseconds>(*deadline - monotonic_time(), 0) : 0;
  const timespec timeout{.tv_sec = pause / second, .tv_nsec = pause % second};
  if (::ppoll(watched_.data(), watched_.size(), deadline ? &timeout : nullptr, nullptr) < 0 &&
      errno != EINTR)
    throw std::system_error(errno, std::generic_category(), "cannot wait for the sockets");
}

bool Emulator::ready(int descriptor) const {
  return std::any_of(watched_.begin(), watched_.end(), [&](const pollfd& each) {
    return each.fd == descriptor && (each.revents & ~POLLOUT) != 0;
  });
}

void Emulator::serve_hypervisor() {
  if (!hypervisor_) {
    if (auto stream = ready(vfio_listener_.descriptor()) ? vfio_listener_.accept() : std::nullopt) {
      hypervisor_.emplace(std::move(*stream), *card_);
      log("the hypervisor has connected");
    }
  } else if (ready(hypervisor_->stream.descriptor()) && !serve_messages(*hypervisor_)) {
    hypervisor_.reset();
    card_->reset();
    card_->set_interrupt_mode(InterruptMode::intx);
    card_->memory().unmap_all();
    log("the hypervisor has gone; the card is reset");
  }
}

bool Emulator::serve_messages(Hypervisor& hypervisor) {
  Stream& stream = hypervisor.stream;
  if (!stream.fill()) return false;
  while (stream.input().size() >= VfioUser::header_size) {
    const auto size = VfioUser::message_size(stream.input());
    if (!size) {
      log("a vfio-user message has an impossible size");
      return false;
    }
    if (stream.input().size() < *size) break;
    const Bytes message = stream.input().first(*size);  // stays valid until the next fill
    stream.write(hypervisor.protocol.handle(message, stream.consume(*size)));
  }
  // At once, since a guest CPU stands still until its read is answered.
  return stream.flush();
}

void Emulator::serve_wires() {
  const bool retry = now_ >= next_connect_;
  if (retry) next_connect_ = now_ + connect_interval;
  for (unsigned port = 0; port < wires_.size(); ++port) {
    Wire& wire = wires_[port];
    if (!(wire.descriptor() < 0 ? retry : ready(wire.descriptor()))) continue;
    if (!wire.connected()) {
      wire.connect();
      continue;
    }
    wire.receive([this, port](Bytes frame) {
      if (capture_) capture_->record(frame, {});
      card_->receive(port, frame);
    });
    if (!wire.connected()) log(fmt::format("the wire of port {} has closed", port));
  }
}

void Emulator::serve_controllers() {
  controllers_.remove_if([this](Stream& controller) {
    return ready(controller.descriptor()) && !serve_commands(controller);
  });
  if (control_listener_ && ready(control_listener_->descriptor())) {
    if (auto stream = control_listener_->accept()) controllers_.push_back(std::move(*stream));
  }
}

bool Emulator::serve_commands(Stream& controller) {
  constexpr size_t longest_line = 4096;
  const bool open = controller.fill();
  for (Bytes input = controller.input(); !input.empty(); input = controller.input()) {
    const std::string line(input.begin(), std::find(input.begin(), input.end(), '\n'));
    if (line.size() == input.size() && open && line.size() <= longest_line) break;
    const std::string reply = line.size() > longest_line ? R"({"error":"the line is too long"})"
                                                         : run_command(*card_, line);
    controller.write(std::vector<uint8_t>(reply.begin(), reply.end()));
    controller.write(std::array<uint8_t, 1>{'\n'});
    controller.consume(std::min(line.size() + 1, input.size()));
    if (line.size() > longest_line) {
      controller.flush();
      return false;
    }
  }
  return controller.flush() && open;
}

void Emulator::flush() {
  for (unsigned port = 0; port < wires_.size(); ++port) {
    wires_[port].flush();
    if (card_waits_for_wire_[port] && wire_has_room(port)) {
      card_waits_for_wire_.reset(port);
      card_->wire_drained();
    }
  }
  if (hypervisor_) hypervisor_->stream.flush();
  for (Stream& controller : controllers_) controller.flush();
  if (capture_) capture_->flush();
}

void Emulator::send_interrupt(unsigned vector) {
  if (hypervisor_) hypervisor_->protocol.send_interrupt(vector);
}

void Emulator::set_interrupt_line(bool high) {
  if (hypervisor_) hypervisor_->protocol.set_interrupt_line(high);
}

void Emulator::send_frame(unsigned port, Bytes head, Bytes tail) {
  if (capture_) capture_->record(head, tail);
  if (port < wires_.size() && !wires_[port].send(head, tail)) ++card_->counters().wire_overruns;
}

bool Emulator::wire_has_room(unsigned port) {
  const bool room = port >= wires_.size() || wires_[port].unwritten() < wire_backlog;
  if (!room) card_waits_for_wire_.set(port);
  return room;
}

void Emulator::log(std::string_view line) { fmt::print(stderr, "t3emu: {}\n", line); }

}  // namespace t3emu
