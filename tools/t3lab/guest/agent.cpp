// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Process 1 of a guest: runs the commands that arrive on a virtio serial port.
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <utmp.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <map>
#include <vector>

#include "guest/boot.h"
#include "guest/protocol.h"
#include "lab/channel.h"
#include "lab/error.h"
#include "lab/process.h"

namespace t3lab {
namespace {

constexpr size_t kChunk = 16384;
constexpr int kLargestPipe = 1 << 20;

[[noreturn]] void become_bash(const std::string& command, int output, bool terminal) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (terminal) {
    login_tty(output);
  } else {
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
  }
  execl("/bin/bash", "bash", "-c", command.c_str(), nullptr);
  std::perror("bash");
  _exit(127);
}

class Agent {
 public:
  explicit Agent(Fd port) : port_(std::move(port)) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, nullptr);
    child_signals_ = Fd(signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!child_signals_) throw_errno("watch for SIGCHLD");
  }

  [[noreturn]] void serve() {
    send({.type = MessageType::ready});
    for (;;) {
      std::vector<pollfd> fds{{port_.get(), POLLIN, 0}, {child_signals_.get(), POLLIN, 0}};
      std::vector<uint32_t> owners;
      for (const auto& [job, output] : outputs_) {
        fds.push_back({output.get(), POLLIN, 0});
        owners.push_back(job);
      }
      if (poll(fds.data(), fds.size(), -1) < 0) continue;
      for (size_t i = 0; i < owners.size(); ++i) {
        if (fds[i + 2].revents != 0) forward_output(owners[i]);
      }
      if (fds[1].revents != 0) reap();
      if (fds[0].revents != 0) read_requests();
    }
  }

 private:
  void send(const Message& message) {
    if (!write_all(port_.get(), encode(message))) throw_errno("write to the lab");
  }

  void read_requests() {
    const ssize_t size = read(port_.get(), buffer_.data(), buffer_.size());
    if (size <= 0) throw Error("the lab has gone");
    requests_.append(buffer_.data(), size);
    while (const auto request = take_message(requests_)) {
      if (request->type == MessageType::signal) {
        signal_job(request->job, request->value);
      } else if (request->type != MessageType::input) {
        start(*request);
      } else if (outputs_.contains(request->job)) {
        write_all(outputs_[request->job].get(), request->data);
      }
    }
  }

  void start(const Message& request) {
    const bool terminal = request.type == MessageType::run_terminal;
    std::array<int, 2> ends{-1, -1};
    const int failed =
        terminal ? openpty(ends.data(), &ends[1], nullptr, nullptr, nullptr) : pipe(ends.data());
    Fd ours(ends[0]);
    const Fd theirs(ends[1]);
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(ours.get(), F_SETFL, O_NONBLOCK);

    const pid_t pid = failed != 0 ? -1 : fork();
    if (pid == 0) become_bash(request.data, theirs.get(), terminal);
    if (pid < 0) {
      send({MessageType::output, request.job, 0, std::strerror(errno)});
      send({MessageType::exited, request.job, 126});
      return;
    }
    running_[pid] = request.job;
    outputs_[request.job] = std::move(ours);
  }

  void signal_job(uint32_t job, int number) {
    for (const auto& [pid, owner] : running_) {
      // A child that has not yet made its session has no group, and no children either.
      if (owner == job && kill(-pid, number) != 0) kill(pid, number);
    }
  }

  // Returns the number of bytes forwarded.
  ssize_t forward_output(uint32_t job) {
    const auto output = outputs_.find(job);
    if (output == outputs_.end()) return 0;
    const ssize_t size = read(output->second.get(), buffer_.data(), buffer_.size());
    if (size > 0) {
      send({MessageType::output, job, 0, std::string(buffer_.data(), size)});
      return size;
    }
    if (size == 0 || errno != EAGAIN) outputs_.erase(output);
    return 0;
  }

  void reap() {
    while (read(child_signals_.get(), buffer_.data(), buffer_.size()) > 0) {
    }
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto job = running_.extract(pid);
      if (job.empty()) continue;
      // The job's own output goes first. A background process may go on writing for ever.
      for (ssize_t left = kLargestPipe, size = 1; left > 0 && size > 0; left -= size) {
        size = forward_output(job.mapped());
      }
      send({MessageType::exited, job.mapped(), shell_status(status)});
    }
  }

  Fd port_;
  Fd child_signals_;
  std::array<char, kChunk> buffer_{};
  std::string requests_;
  std::map<pid_t, uint32_t> running_;
  std::map<uint32_t, Fd> outputs_;
};

}  // namespace
}  // namespace t3lab

int main() {
  try {
    t3lab::Agent(t3lab::boot()).serve();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "t3lab-agent: %s\n", error.what());
  }
  return 1;
}
