// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Registration, and the protection that it gives.
#include <sys/mman.h>

#include <cerrno>
#include <set>
#include <string>

#include "harness/fixture.h"
#include "harness/system.h"

namespace t3verbs {
namespace {

constexpr size_t kPage = 4 * kKiB;
constexpr size_t kHugePage = 2 * kMiB;

class Registration : public TwoHosts {
 protected:
  // 0 or the errno.
  int try_register(void* start, size_t length, unsigned access) {
    if (pd_ == nullptr) pd_ = keep(ibv_alloc_pd(context()), "ibv_alloc_pd");
    const Owned<ibv_mr> mr(ibv_reg_mr(pd_, start, length, access));
    return mr ? 0 : errno;
  }

  // Moves data to and from `offset` of the passive host's region, by all three operations.
  static void expect_reachable(Endpoint& endpoint, const Region* region, size_t offset,
                               size_t length) {
    const Region& buffer = endpoint.buffer();
    if (active()) {
      const Remote there = exchange(Remote{});
      endpoint.run(send(1, {buffer.filled(0, length, offset)}));
      meet();
      endpoint.run(rdma_write(2, {buffer.filled(0, length, offset + 1)}, there));
      endpoint.run(rdma_read(3, buffer.segment(length, length), there));
      buffer.expect_pattern(length, length, offset + 1);
      meet();
      return;
    }
    endpoint.post_receive(1, {region->segment(offset, length)});
    exchange(region->remote(offset));
    endpoint.expect_receive(1, length);
    region->expect_pattern(offset, length, offset);
    meet();
    meet();
    region->expect_pattern(offset, length, offset + 1);
  }

  // Null on the active host.
  const Region* region_on_passive(const Endpoint& endpoint, size_t size, int mmap_flags,
                                  size_t offset, size_t length) {
    if (active()) return nullptr;
    return &make<Region>(endpoint.pd(), Memory(size, mmap_flags), offset, length);
  }

 private:
  ibv_pd* pd_ = nullptr;
};

TEST_F(Registration, RemoteWriteNeedsLocalWrite) {
  const Memory memory(kPage);
  for (unsigned access = 0; access <= kAllAccess; ++access) {
    const bool legal =
        (access & IBV_ACCESS_REMOTE_WRITE) == 0 || (access & IBV_ACCESS_LOCAL_WRITE) != 0;
    EXPECT_EQ(try_register(memory.data(), kPage, access), legal ? 0 : EINVAL) << access;
  }
  EXPECT_EQ(try_register(memory.data(), kPage, kAllAccess | IBV_ACCESS_RELAXED_ORDERING), 0);
}

TEST_F(Registration, MemoryThatIsMissingOrReadOnlyIsRefused) {
  const Memory memory(3 * kPage);
  check(mprotect(memory.data(), kPage, PROT_READ), "mprotect");
  check(mprotect(memory.data() + (2 * kPage), kPage, PROT_NONE), "mprotect");
  EXPECT_EQ(try_register(memory.data() + kPage, 2 * kPage, IBV_ACCESS_LOCAL_WRITE), EFAULT);
  EXPECT_EQ(try_register(memory.data(), 2 * kPage, IBV_ACCESS_REMOTE_READ), 0);
  EXPECT_EQ(try_register(memory.data(), kPage, IBV_ACCESS_LOCAL_WRITE), EFAULT);
  EXPECT_EQ(try_register(nullptr, kPage, IBV_ACCESS_LOCAL_WRITE), EFAULT);
}

TEST_F(Registration, WhatTheCardCannotDescribeIsRefused) {
  NEEDS(kHere, kT3Limits);
  const Memory memory((4 * kGiB) + (2 * kPage), MAP_NORESERVE);
  EXPECT_EQ(try_register(memory.data(), 4 * kGiB, 0), EINVAL);
  EXPECT_EQ(try_register(memory.data(), (4 * kGiB) + kPage, 0), EINVAL);
  EXPECT_EQ(try_register(memory.data(), 0, 0), EINVAL);
  // ib_core refuses this itself, in Linux 6.1 with EINVAL.
  const int error = try_register(memory.data(), kPage, kAllAccess | IBV_ACCESS_ON_DEMAND);
  EXPECT_TRUE(error == EOPNOTSUPP || error == EINVAL) << error;
}

TEST_F(Registration, AKeyIsNotGivenOutAgainSoon) {
  ibv_pd* pd = keep(ibv_alloc_pd(context()), "ibv_alloc_pd");
  std::set<uint32_t> keys;
  std::set<uint32_t> key_bytes;
  for (int round = 0; round < 40; ++round) {
    const uint32_t key = Region(pd, kPage).remote().key;
    EXPECT_TRUE(keys.insert(key).second) << key;
    key_bytes.insert(key & 0xffU);
  }
  if (session().here().family == Family::kT3) {
    EXPECT_GT(key_bytes.size(), 8U) << "the low byte must not be a constant";
  }
}

TEST_F(Registration, UnalignedRegionsReachToTheirFirstAndLastByte) {
  Endpoint& endpoint = connect_pair({.buffer_bytes = 128 * kKiB});
  // One byte; across a page; page lists around the 12 entries of one write to the card.
  for (const auto& [offset, length] : {std::pair<size_t, size_t>{kPage - 1, 1},
                                       {kPage - 1, 2},
                                       {1, kPage},
                                       {123, 11 * kPage},
                                       {kPage - 3, (11 * kPage) + 4}}) {
    const Region* region = region_on_passive(endpoint, 14 * kPage, 0, offset, length);
    expect_reachable(endpoint, region, offset, length);
    if (region != nullptr) {
      expect_untouched(region->view(0, offset));
      expect_untouched(region->view(offset + length, kPage));
    }
  }
}

// Its page list is longer than the ring that carries it to the card.
TEST_F(Registration, ARegionOf4000SmallPages) {
  constexpr size_t kSize = 4000 * kPage;
  Endpoint& endpoint = connect_pair();
  const Region* region = nullptr;
  if (passive()) {
    Memory memory(kSize);
    madvise(memory.data(), kSize, MADV_NOHUGEPAGE);
    region = &make<Region>(endpoint.pd(), std::move(memory), 0, kSize);
  }
  for (const size_t offset : {size_t{0}, (1536 * kPage) - 99, (3072 * kPage) - 99, kSize - 5000}) {
    expect_reachable(endpoint, region, offset, 5000);
  }
}

TEST_F(Registration, HugePages) {
  SKIP_FOR(cannot_tune(Side::kPassive));
  const std::string pool = "/sys/kernel/mm/hugepages/hugepages-2048kB/";
  bool available = true;
  if (passive()) {
    const std::string size = read_file(pool + "nr_hugepages");
    if (!size.empty()) {
      make<ChangedSetting>(pool + "nr_hugepages", std::to_string(std::stoul(size) + 3));
    }
    available = !size.empty() && std::stoul(read_file(pool + "free_hugepages")) >= 3;
  }
  if (exchange(available ? 1 : 0) == 0 || !available) GTEST_SKIP() << "no 2 MiB pages are free";

  constexpr size_t kStart = 12345;
  constexpr size_t kEnd = (3 * kHugePage) - 777;
  Endpoint& endpoint = connect_pair();
  const Region* region =
      region_on_passive(endpoint, 3 * kHugePage, MAP_HUGETLB, kStart, kEnd - kStart);
  for (const size_t offset : {kStart, kHugePage - 99, (2 * kHugePage) - 1, kEnd - 5000}) {
    expect_reachable(endpoint, region, offset, 5000);
  }
}

TEST_F(Registration, ARegionMayHaveAnAddressOfItsOwn) {
  NEEDS(kPassive, kOwnAddress);
  constexpr uint64_t kBase = 0xfedc'ba98'0000'0000;
  Endpoint& endpoint = connect_pair();
  const auto& memory = make<Memory>(2 * kPage);
  const ibv_mr* mr =
      keep(ibv_reg_mr_iova(endpoint.pd(), memory.data() + 8, kPage, kBase + 8, kAllAccess),
           "reg_mr_iova");
  const Remote there = exchange(Remote{kBase + 4000, mr->rkey});
  if (active()) endpoint.run(rdma_write(1, {endpoint.buffer().filled(0, 104, 1)}, there));
  expect_working(endpoint);
  if (passive()) expect_bytes(memory.view(4000, 104), pattern(1, 104));
}

TEST_F(Registration, EachAccessFlagIsEnoughForItsOperation) {
  Endpoint& endpoint = connect_pair();
  const auto& source = make<Region>(endpoint.pd(), kPage, 0U);
  const auto& inbox = make<Region>(endpoint.pd(), kPage, IBV_ACCESS_LOCAL_WRITE);
  const auto& readable = make<Region>(endpoint.pd(), kPage, IBV_ACCESS_REMOTE_READ);
  const auto& writable = make<Region>(endpoint.pd(), kPage,
                                      unsigned{IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE});
  readable.put(0, pattern(2, 8));
  endpoint.post_receive(3, {inbox.segment(0, 8)});
  const Remote their_readable = exchange(readable.remote());
  const Remote their_writable = exchange(writable.remote());

  endpoint.run(rdma_write(1, {source.filled(0, 8, 1)}, their_writable));
  endpoint.run(rdma_read(2, writable.segment(8, 8), their_readable));
  endpoint.run(send(3, {source.segment(0, 8)}));
  endpoint.expect_receive(3, 8);
  writable.expect_pattern(0, 8, 1);
  writable.expect_pattern(8, 8, 2);
  inbox.expect_pattern(0, 8, 1);
}

class RegistrationSlow : public Registration {};

TEST_F(RegistrationSlow, ARegionOfOneGiB) {
  const std::string memory = read_file("/proc/meminfo");
  const std::string label = "MemAvailable:";
  const bool fits =
      active() || std::stoul(memory.substr(memory.find(label) + label.size())) > 1200 * kKiB;
  if (exchange(fits ? 1 : 0) == 0 || !fits) GTEST_SKIP() << "less than 1.2 GiB of memory is free";
  be_patient();
  Endpoint& endpoint = connect_pair();
  const Region* region = region_on_passive(endpoint, kGiB, 0, 0, kGiB);
  for (size_t offset = 0; offset < kGiB; offset += 37 * kMiB) {
    expect_reachable(endpoint, region, offset + 4000, 5000);
  }
  expect_reachable(endpoint, region, kGiB - 5000, 5000);
}

// The card's receives name pages directly, so they can outlive the registration.
class Deregistration : public TwoHosts {};

TEST_F(Deregistration, ALateSendReachesNeitherTheOldPagesNorAnotherRegion) {
  NEEDS(kPassive, kT3Errors);
  Endpoint& endpoint = connect_pair();
  if (active()) {
    meet();
    endpoint.post(send(1, {endpoint.buffer().filled(0, 2 * kPage, 1)}));
    return;
  }
  auto& gone = make<Region>(endpoint.pd(), 2 * kPage);
  endpoint.post_receive(1, {gone.segment(0, 2 * kPage)});
  gone.deregister();
  const auto& stranger = make<Region>(keep(ibv_alloc_pd(context()), "ibv_alloc_pd"), 2 * kPage);
  meet();
  EXPECT_EQ(endpoint.recv_cq().next().wr_id, 1U);
  expect_untouched(gone.view());
  expect_untouched(stranger.view());
}

}  // namespace
}  // namespace t3verbs
