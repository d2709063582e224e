// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/wait.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <string>
#include <utility>

namespace t3verbs {
namespace {

using std::chrono::microseconds;

struct Watch {
  int fd = -1;
  std::function<void()> on_readable;
};

Watch& watch() {
  static thread_local Watch instance;
  return instance;
}

std::atomic<Duration>& patience_setting() {
  static std::atomic<Duration> limit = Duration(std::chrono::seconds(30));
  return limit;
}

// Sleeps for at most `limit`, and says whether `fd` is ready.
bool doze(int fd, short events, microseconds limit) {
  std::array<pollfd, 2> fds{{{fd, events, 0}, {watch().fd == fd ? -1 : watch().fd, POLLIN, 0}}};
  const timespec timeout{limit.count() / 1'000'000, limit.count() % 1'000'000 * 1000};
  if (ppoll(fds.data(), fds.size(), &timeout, nullptr) < 0 && errno != EINTR) {
    check(-1, "ppoll");
  }
  if (fds[0].revents != 0) {
    return true;
  }
  if (fds[1].revents != 0) {
    watch().on_readable();
  }
  return false;
}

[[noreturn]] void time_out(std::string_view what, Where where) {
  fail("waited " + std::to_string(patience().count()) + " ms in vain for " + std::string(what),
       where);
}

}  // namespace

Duration patience() { return patience_setting(); }

void set_patience(Duration limit) { patience_setting() = limit; }

void watch_while_waiting(int fd, std::function<void()> on_readable) {
  watch() = {fd, std::move(on_readable)};
}

void wait_until(std::string_view what, const std::function<bool()>& done, Where where) {
  // Spinning would take the CPU from a software device or an emulated one.
  constexpr microseconds kLongestPause(2000);
  microseconds pause(50);
  if (done()) {
    return;
  }
  const auto deadline = Clock::now() + patience();
  for (bool late = false; !done(); pause = std::min(2 * pause, kLongestPause)) {
    if (late) {
      time_out(what, where);
    }
    doze(-1, 0, pause);
    late = Clock::now() > deadline;
  }
}

bool ready_within(int fd, short events, Duration limit) {
  const auto deadline = Clock::now() + limit;
  for (microseconds left = limit; left.count() >= 0;
       left = std::chrono::floor<microseconds>(deadline - Clock::now())) {
    if (doze(fd, events, left)) {
      return true;
    }
  }
  return false;
}

void wait_ready(int fd, short events, std::string_view what, Where where) {
  if (!ready_within(fd, events, patience())) {
    time_out(what, where);
  }
}

void set_nonblocking(int fd) {
  check(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK), "fcntl");
}

}  // namespace t3verbs
