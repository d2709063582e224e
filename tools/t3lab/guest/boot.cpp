// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "guest/boot.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <thread>

#include "lab/error.h"

namespace t3lab {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTransport = "trans=virtio,version=9p2000.L,msize=512000";
constexpr rlim_t kOpenFiles = 65536;

void mount_at(const std::string& target, const char* source, const char* type,
              const std::string& options = "", unsigned long flags = 0) {
  fs::create_directories(target);
  if (mount(source, target.c_str(), type, flags, options.c_str()) != 0) {
    throw_errno("mount " + target);
  }
}

void log_to_kernel() {
  mount_at("/dev", "dev", "devtmpfs");
  // If the kernel found no console, this becomes one of the standard three.
  const int log = open("/dev/kmsg", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(log, standard);
  if (log > STDERR_FILENO) close(log);
}

// Their names give the order.
void load_modules() {
  const std::set<fs::path> modules(fs::directory_iterator("/modules"), {});
  for (const fs::path& path : modules) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (syscall(SYS_finit_module, file.get(), "", 0) != 0) throw_errno("load " + path.string());
    fs::remove(path);
  }
}

// The initramfs is a tmpfs, and its /upper already has the guest's own files.
void enter_root() {
  mount_at("/", nullptr, nullptr, "size=90%", MS_REMOUNT);
  mount_at("/lower", "root", "9p", std::string(kTransport) + ",cache=loose", MS_RDONLY);
  fs::create_directory("/work");
  mount_at("/new", "overlay", "overlay", "lowerdir=/lower,upperdir=/upper,workdir=/work");
  mount_at("/new/src", "/lower/src", nullptr, "", MS_BIND);
  mount_at("/new/dev", "/dev", nullptr, "", MS_MOVE);
  if (chdir("/new") != 0 || mount(".", "/", nullptr, MS_MOVE, nullptr) != 0 || chroot(".") != 0) {
    throw_errno("enter the lab root");
  }
}

void mount_the_rest() {
  mount_at("/proc", "proc", "proc");
  mount_at("/sys", "sysfs", "sysfs");
  mount_at("/sys/kernel/debug", "debugfs", "debugfs");
  mount_at("/dev/pts", "devpts", "devpts");
  mount_at("/dev/hugepages", "hugetlbfs", "hugetlbfs");
  mount_at("/dev/shm", "tmpfs", "tmpfs");
  mount_at("/tmp", "tmpfs", "tmpfs", "size=90%");
  mount_at("/run", "tmpfs", "tmpfs", "mode=755");
  if (std::getenv("lab_share") != nullptr) mount_at("/share", "share", "9p", kTransport);
  fs::create_directory("/run/lock");
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");
}

void set_up_for_commands() {
  const char* name = std::getenv("lab_host");
  if (name == nullptr || sethostname(name, std::strlen(name)) != 0) throw_errno("name the host");
  const rlimit locked{RLIM_INFINITY, RLIM_INFINITY};
  const rlimit files{kOpenFiles, kOpenFiles};
  if (setrlimit(RLIMIT_MEMLOCK, &locked) != 0 || setrlimit(RLIMIT_NOFILE, &files) != 0) {
    throw_errno("raise the limits");
  }
  clearenv();
  setenv("PATH", "/src/build/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", 1);
  setenv("HOME", "/root", 1);
  setenv("USER", "root", 1);
  setenv("TERM", "dumb", 1);
}

// QEMU announces the port some time after the driver has bound. The lab keeps the deadline.
Fd open_port() {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    for (const fs::directory_entry& port : fs::directory_iterator("/sys/class/virtio-ports")) {
      const std::string name = port.path().filename();
      if (!name.ends_with("p1")) continue;
      if (Fd fd(open(("/dev/" + name).c_str(), O_RDWR | O_CLOEXEC)); fd) return fd;
    }
  }
}

}  // namespace

Fd boot() {
  // In the package test, systemd has booted the machine and starts us as a service.
  if (getpid() == 1) {
    log_to_kernel();
    load_modules();
    enter_root();
    mount_the_rest();
  }
  set_up_for_commands();
  return open_port();
}

}  // namespace t3lab
