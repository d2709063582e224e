// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Watches DMA writes one instruction at a time, as a driver on another processor might.
#include "base/host_memory.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <vector>

#ifdef __x86_64__
namespace t3emu {
namespace {

// Plays a driver that marks the last byte of `target` as soon as it has arrived.
class EagerDriver {
 public:
  static constexpr uint8_t written = 0x11;
  static constexpr uint8_t marked = 0x22;

  explicit EagerDriver(size_t size) : target(page_.first(size)) {
    current_ = this;
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = step;
    sigaction(SIGSEGV, &action, &old_fault_);
    sigaction(SIGTRAP, &action, &old_trap_);
    protect(PROT_READ);
  }
  EagerDriver(const EagerDriver&) = delete;
  EagerDriver& operator=(const EagerDriver&) = delete;
  ~EagerDriver() {
    sigaction(SIGSEGV, &old_fault_, nullptr);
    sigaction(SIGTRAP, &old_trap_, nullptr);
    munmap(page_.data(), page_.size());
  }

 private:
  static constexpr size_t page_size = 4096;
  static constexpr greg_t trap_flag = 0x100;

  // A store faults and is let through, and the trap after it is the driver's turn.
  static void step(int signal, siginfo_t* /*info*/, void* context) {
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] ^= trap_flag;
    if (signal == SIGTRAP) current_->look();
    current_->protect(signal == SIGTRAP ? PROT_READ : PROT_READ | PROT_WRITE);
  }

  void look() {
    if (saw_end_ || target.back() != written) return;
    saw_end_ = true;
    saw_all = std::ranges::all_of(target, [](uint8_t byte) { return byte == written; });
    target.back() = marked;
  }

  void protect(int rights) { mprotect(page_.data(), page_.size(), rights); }

  static inline EagerDriver* current_ = nullptr;
  MutableBytes page_{static_cast<uint8_t*>(mmap(nullptr, page_size, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
                     page_size};
  struct sigaction old_fault_{};
  struct sigaction old_trap_{};
  bool saw_end_ = false;

 public:
  MutableBytes target;
  bool saw_all = false;
};

TEST(HostMemory, TheEndOfAWriteArrivesLastAndOnce) {
  for (const size_t size : {1, 2, 3, 4, 8, 12, 16, 63, 64, 300, 1500}) {
    EagerDriver driver(size);
    HostMemory memory;
    memory.map(0x1000, driver.target, true, true, nullptr);
    ASSERT_TRUE(memory.write(0x1000, std::vector<uint8_t>(size, EagerDriver::written)));
    EXPECT_TRUE(driver.saw_all) << size << " bytes";
    EXPECT_EQ(driver.target.back(), EagerDriver::marked) << size << " bytes";
  }
}

}  // namespace
}  // namespace t3emu
#endif
