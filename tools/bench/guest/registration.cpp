// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What registering memory costs. The memory is resident beforehand.
#include <sys/mman.h>

#include <future>
#include <vector>

#include "guest/suites.h"
#include "harness/memory.h"

namespace t3bench {
namespace {

using t3verbs::check;
using t3verbs::checked;
using t3verbs::kGiB;
using t3verbs::kKiB;
using t3verbs::kMiB;
using t3verbs::Memory;
using t3verbs::Owned;

constexpr int kRegions = 16;

Memory small_pages(size_t size) {
  Memory memory(size);
  check(madvise(memory.data(), size, MADV_NOHUGEPAGE), "madvise");
  check(madvise(memory.data(), size, MADV_POPULATE_WRITE), "madvise");
  return memory;
}

class Registrar {
 public:
  Registrar(Client& client, Memory memory)
      : phases_(client.phases),
        memory_(std::move(memory)),
        pd_(checked(ibv_alloc_pd(client.context), "ibv_alloc_pd")) {}

  [[nodiscard]] Owned<ibv_mr> register_first(size_t bytes) const {
    return Owned<ibv_mr>(
        checked(ibv_reg_mr(pd_.get(), memory_.data(), bytes, t3verbs::kAllAccess), "ibv_reg_mr"));
  }

  void measure(const std::string& name, size_t bytes, int count) {
    std::vector<Owned<ibv_mr>> regions(count);
    phases_.measure(name, count, [&] {
      for (Owned<ibv_mr>& region : regions) region = register_first(bytes);
    });
  }

 private:
  Phases& phases_;
  Memory memory_;
  Owned<ibv_pd> pd_;
};

}  // namespace

void measure_registration(Client& client) {
  Registrar registrar(client, small_pages(16 * kMiB));
  registrar.measure("register_4k", 4 * kKiB, kRegions);
  registrar.measure("register_1m", kMiB, kRegions);
  registrar.measure("register_16m", 16 * kMiB, 2);
}

void measure_large_registration(Client& client) {
  Registrar(client, small_pages(kGiB)).measure("register_1g", kGiB, 1);
  Registrar huge(client, Memory(kGiB, MAP_HUGETLB | MAP_POPULATE));
  huge.measure("register_4k_huge", 4 * kKiB, kRegions);
  huge.measure("register_1m_huge", kMiB, kRegions);
  huge.measure("register_1g_huge", kGiB, 1);
}

void measure_overlap(Client& client) {
  Registrar registrar(client, small_pages(4 * kKiB));
  registrar.measure("register_in_turn", 4 * kKiB, kRegions);

  std::vector<std::future<Owned<ibv_mr>>> regions;
  // Declared last, so that a failure below breaks the promise, which ends the threads.
  std::promise<void> start;
  const std::shared_future<void> started = start.get_future();
  regions.reserve(kRegions);
  for (int i = 0; i < kRegions; ++i) {
    regions.push_back(std::async(std::launch::async, [&registrar, started] {
      started.get();
      return registrar.register_first(4 * kKiB);
    }));
  }
  client.phases.measure("register_at_once", kRegions, [&] {
    start.set_value();
    for (const auto& region : regions) region.wait();
  });
  for (auto& region : regions) region.get();
}

}  // namespace t3bench
