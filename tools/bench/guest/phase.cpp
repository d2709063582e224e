// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "guest/phase.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>

#include "harness/socket.h"
#include "harness/wait.h"

namespace t3bench {
namespace {

using t3verbs::check;

// The work may spin without looking at a clock, so SIGALRM is its deadline.
constexpr unsigned kLongestPhaseSeconds = 300;
constexpr off_t kPciStatus = 6;

long sleeps_so_far() {
  rusage usage{};
  check(getrusage(RUSAGE_THREAD, &usage), "getrusage");
  return usage.ru_nvcsw;
}

}  // namespace

void Phases::meet_host(const std::string& name) {
  // A read from the card pushes earlier doorbells ahead of it.
  const std::string path = "/sys/class/infiniband/" + device_ + "/device/config";
  const t3verbs::Descriptor config(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  uint16_t status = 0;
  check(pread(config.get(), &status, sizeof(status), kPciStatus) < 0 ? -1 : 0, path);

  std::printf("meeting %d %s.\n", ++meetings_, name.c_str());
  std::fflush(stdout);
  if (std::getchar() != '\n') t3verbs::fail("standard input must answer with an empty line");
}

void Phases::measure(const std::string& name, int operations, const std::function<void()>& work) {
  meet_host(name);
  alarm(kLongestPhaseSeconds);
  const long sleeps_before = sleeps_so_far();
  const t3verbs::Clock::time_point start = t3verbs::Clock::now();
  getppid();
  work();
  getppid();
  const std::chrono::duration<double, std::micro> taken = t3verbs::Clock::now() - start;
  const long sleeps = sleeps_so_far() - sleeps_before;
  alarm(0);
  meet_host(name);

  report(name, "operations", operations);
  report(name, "microseconds", taken.count());
  report(name, "sleeps", static_cast<double>(sleeps));
}

void Phases::report(const std::string& name, const std::string& figure, double value) {
  std::printf("%s/%s %f\n", name.c_str(), figure.c_str(), value);
}

}  // namespace t3bench
