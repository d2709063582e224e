// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/lab.h"

#include <array>

#include "lab/error.h"
#include "lab/qemu.h"
#include "lab/text.h"

namespace t3lab {
namespace {

constexpr Seconds kBootTimeout{240};
constexpr int kDebugSlowdown = 8;
constexpr int kHealthCheckMs = 1000;

Config checked(Config config) {
  validate(config);
  if (config.a == Device::t3 || config.b == Device::t3) {
    Card::check_switches(emulator_switches(config));
  }
  if (access((boot_directory(config) + "/initramfs").c_str(), R_OK) != 0) {
    throw BadConfig("no guest is built for this kernel: run ./t3lab build --kernel " +
                    config.kernel);
  }
  return config;
}

}  // namespace

Lab::Lab(Config config)
    : config_(checked(std::move(config))),
      logs_(create_log_directory()),
      a_(*this, 0),
      b_(*this, 1) {}

std::string Lab::wire_socket(int link) const {
  return socket_directory() + "/wire" + std::to_string(link);
}

Deadline Lab::deadline(Seconds timeout) const {
  return Deadline(timeout * (config_.kernel == "debug" ? kDebugSlowdown : 1));
}

void Lab::boot() {
  for (Host* host : {&a_, &b_}) host->start_cards();
  for (Host* host : {&a_, &b_}) host->start_qemu();

  const Deadline deadline = this->deadline(kBootTimeout);
  std::optional<Job> on_a;
  std::optional<Job> on_b;
  const auto ended = [](const std::optional<Job>& job) { return job && job->status(); };
  const auto failed = [&](const std::optional<Job>& job) {
    return ended(job) && job->status() != 0;
  };
  serve_until(
      [&] {
        if (a_.ready_ && !on_a) on_a.emplace(a_.start_bring_up());
        if (b_.ready_ && !on_b) on_b.emplace(b_.start_bring_up());
        return (ended(on_a) && ended(on_b)) || failed(on_a) || failed(on_b) || fault();
      },
      deadline);
  if (const auto cause = fault()) throw Error(*cause);

  const std::array hosts{std::pair{&a_, &on_a}, std::pair{&b_, &on_b}};
  for (const auto& [host, job] : hosts) {
    if (ended(*job)) host->finish_bring_up((*job)->wait());
  }
  for (const auto& [host, job] : hosts) {
    if (ended(*job)) continue;
    throw Timeout(deadline.describe() + " booting host " + host->name() + ": " +
                  (*job ? last_lines((*job)->output(), 1) : "its agent never started") + "\n" +
                  last_lines(host->kernel_log(), 20));
  }
}

bool Lab::serve_until(const std::function<bool()>& done, const Deadline& deadline, int input) {
  while (!done()) {
    throw_if_broken();
    if (deadline.passed()) return false;
    std::array fds{a_.poll_request(), b_.poll_request(), pollfd{input, POLLIN, 0}};
    poll(fds.data(), fds.size(), std::min(deadline.remaining_ms(), kHealthCheckMs));
    if (fds[0].revents != 0) a_.transfer();
    if (fds[1].revents != 0) b_.transfer();
  }
  return true;
}

void Lab::throw_if_broken() {
  for (Host* host : {&a_, &b_}) {
    const bool card_ended = std::ranges::any_of(host->cards_, &Card::has_ended);
    if (card_ended || !host->agent_) throw Error(host->fault().value_or("the lab is shut down"));
  }
}

std::optional<std::string> Lab::fault() {
  const std::optional<std::string> on_a = a_.fault();
  return on_a ? on_a : b_.fault();
}

void Lab::shut_down() {
  // The cards go first: one that outlived its guest's memory might report DMA to nowhere.
  // The guests are frozen meanwhile, or they would report the loss of their cards.
  for (Host* host : {&a_, &b_}) host->freeze();
  for (Host* host : {&a_, &b_}) std::ranges::for_each(host->cards_, &Card::stop);
  for (Host* host : {&a_, &b_}) host->stop();
}

}  // namespace t3lab
