// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "lab/error.h"
#include "lab/text.h"

namespace t3lab {
namespace {

[[noreturn]] void become(const Arguments& arguments, const Process::Files& files, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  for (const int number : {SIGINT, SIGPIPE}) std::signal(number, SIG_DFL);

  dup2(files.input >= 0 ? files.input : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(files.output, STDOUT_FILENO);
  dup2(files.errors, STDERR_FILENO);
  for (const int fd : files.inherited) fcntl(fd, F_SETFD, 0);

  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
  std::perror(argv[0]);
  _exit(127);
}

}  // namespace

Process::Process(const Arguments& arguments, const Files& files) {
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw_errno("start " + arguments.at(0));
  if (pid_ == 0) become(arguments, files, parent);
  // On both sides of the fork, so that the group exists whichever runs first.
  setpgid(pid_, pid_);
  pidfd_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  if (!pidfd_) throw_errno("watch " + arguments.at(0));
}

Process::~Process() {
  signal(SIGKILL);
  wait(Deadline(kDefaultTimeout));
}

void Process::signal(int number) {
  if (!status_) kill(-pid_, number);
}

std::optional<int> Process::wait(const Deadline& deadline) {
  while (!status_) {
    pollfd ended{pidfd_.get(), POLLIN, 0};
    if (poll(&ended, 1, deadline.remaining_ms()) == 0) break;
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_) status_ = shell_status(status);
  }
  return status_;
}

Result run_program(const Arguments& arguments, Seconds timeout) {
  const Fd output(memfd_create("output", MFD_CLOEXEC));
  if (!output) throw_errno("create a file in memory");
  // Unlike a file on disk, this one lets concurrent writers race for the shared offset.
  fcntl(output.get(), F_SETFL, O_APPEND);
  Process process(arguments, {.output = output.get(), .errors = output.get()});
  const Deadline deadline(timeout);
  const std::optional<int> status = process.wait(deadline);
  std::string text = read_file("/proc/self/fd/" + std::to_string(output.get()));
  if (!status) throw Timeout(deadline.describe() + " waiting for " + arguments[0] + "\n" + text);
  return {*status, std::move(text)};
}

}  // namespace t3lab
