// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A process that misuses its own queues and mappings. Runs as root, against `t3load serve` at
// T3_SERVER and T3_PORT.
#include <gtest/gtest.h>
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <functional>
#include <random>
#include <sstream>

#include "harness/system.h"
#include "include/iw_cxgb3-abi.h"
#include "load_client.h"

namespace t3verbs {
namespace {

constexpr size_t kPage = 4096;
constexpr uid_t kNobody = 65534;

struct Mapping {
  uint8_t* start;
  size_t size;
  std::string permissions;
  off_t key;

  bool operator==(const Mapping&) const = default;
  [[nodiscard]] bool is_status() const { return permissions == "r--s"; }
  [[nodiscard]] bool is_doorbell() const { return permissions == "-w-s"; }
  [[nodiscard]] bool is_zero() const {
    return std::all_of(start, start + size, [](uint8_t byte) { return byte == 0; });
  }
};

std::vector<Mapping> device_mappings() {
  std::vector<Mapping> found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/dev/infiniband/uverbs") == std::string::npos) continue;
    std::istringstream fields(line);
    uintptr_t start = 0;
    uintptr_t end = 0;
    char dash = 0;
    Mapping mapping{};
    fields >> std::hex >> start >> dash >> end >> mapping.permissions >> mapping.key;
    mapping.start = reinterpret_cast<uint8_t*>(start);  // NOLINT(performance-no-int-to-ptr)
    mapping.size = end - start;
    found.push_back(mapping);
  }
  return found;
}

// The one mapping that can be read and written, and is not among @before.
Mapping new_ring(const std::vector<Mapping>& before) {
  for (const Mapping& mapping : device_mappings()) {
    if (mapping.permissions == "rw-s" && std::count(before.begin(), before.end(), mapping) == 0) {
      return mapping;
    }
  }
  throw Failure("no ring was mapped");
}

Owned<ibv_context> open_anew() {
  return Owned<ibv_context>(checked(ibv_open_device(first_device()->device), "ibv_open_device"));
}

// Runs @body in a child with no privileges, and gives its result.
int as_nobody(const std::function<int()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(setresuid(kNobody, kNobody, kNobody) == 0 ? body() : 255);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

class WrongProcess : public testing::Test {
 protected:
  void SetUp() override { client_.connect(1); }

  int map_error(size_t size, int protection, int flags, off_t key) {
    void* mapping = mmap(nullptr, size, protection, flags, client_.pd()->context->cmd_fd, key);
    if (mapping == MAP_FAILED) return errno;
    munmap(mapping, size);
    return 0;
  }

  // Creates a CQ as a provider would, with @request as its driver data.
  int create_cq_error(const c3iw_request& request, size_t response_bytes) {
    std::array<uint64_t, 16> response{};
    const uint64_t address = reinterpret_cast<uintptr_t>(response.data());
    Bytes command(sizeof(ib_uverbs_cmd_hdr) + sizeof(ib_uverbs_create_cq) + sizeof(request));
    auto* header = reinterpret_cast<ib_uverbs_cmd_hdr*>(command.data());
    auto* create = reinterpret_cast<ib_uverbs_create_cq*>(header + 1);
    header->command = IB_USER_VERBS_CMD_CREATE_CQ;
    header->in_words = command.size() / 4;
    header->out_words = (sizeof(ib_uverbs_create_cq_resp) + response_bytes) / 4;
    create->response = address;
    create->cqe = 1;
    create->comp_channel = -1;
    *reinterpret_cast<c3iw_request*>(create + 1) = request;
    return write(open_anew()->cmd_fd, command.data(), command.size()) < 0 ? errno : 0;
  }

  LoadClient client_{server_from_environment(), kPage};
};

TEST_F(WrongProcess, CannotWidenItsRightsOnAMapping) {
  int checked_mappings = 0;
  for (const Mapping& mapping : device_mappings()) {
    EXPECT_NE(mprotect(mapping.start, mapping.size, PROT_EXEC), 0);
    if (!mapping.is_status() && !mapping.is_doorbell()) continue;
    EXPECT_NE(mprotect(mapping.start, mapping.size, PROT_READ | PROT_WRITE), 0);
    EXPECT_EQ(map_error(mapping.size, PROT_READ | PROT_WRITE, MAP_SHARED, mapping.key), EPERM);
    checked_mappings++;
  }
  EXPECT_GE(checked_mappings, 3);
  EXPECT_TRUE(client_.round());
}

TEST_F(WrongProcess, CannotMapWithABadKeyOrSize) {
  const Mapping ring = new_ring({});
  EXPECT_EQ(map_error(ring.size, PROT_READ, MAP_SHARED, ring.key), 0);
  EXPECT_EQ(map_error(ring.size + kPage, PROT_READ, MAP_SHARED, ring.key), EINVAL);
  EXPECT_EQ(map_error(ring.size, PROT_READ, MAP_PRIVATE, ring.key), EINVAL);
  EXPECT_EQ(map_error(kPage, PROT_READ, MAP_SHARED, off_t{1} << 40), EINVAL);
  // Another context has none of our keys.
  EXPECT_EQ(mmap(nullptr, ring.size, PROT_READ, MAP_SHARED, open_anew()->cmd_fd, ring.key),
            MAP_FAILED);
}

TEST_F(WrongProcess, IsRefusedReservedFieldsAndShortResponses) {
  EXPECT_EQ(create_cq_error({0, 0}, sizeof(c3iw_create_cq_resp)), 0);
  EXPECT_EQ(create_cq_error({1, 0}, sizeof(c3iw_create_cq_resp)), EOPNOTSUPP);
  EXPECT_EQ(create_cq_error({0, 1}, sizeof(c3iw_create_cq_resp)), EOPNOTSUPP);
  EXPECT_EQ(create_cq_error({0, 0}, sizeof(c3iw_create_cq_resp) - 8), EINVAL);
}

TEST_F(WrongProcess, IsRefusedUnknownDataWhereNoneIsNeeded) {
  ib_uverbs_alloc_pd_resp response{};
  Bytes command(sizeof(ib_uverbs_cmd_hdr) + sizeof(ib_uverbs_alloc_pd) + sizeof(c3iw_request));
  auto* header = reinterpret_cast<ib_uverbs_cmd_hdr*>(command.data());
  *header = {IB_USER_VERBS_CMD_ALLOC_PD, static_cast<uint16_t>(command.size() / 4), 1};
  reinterpret_cast<ib_uverbs_alloc_pd*>(header + 1)->response =
      reinterpret_cast<uintptr_t>(&response);
  for (const uint8_t reserved : {0, 1}) {
    command.back() = reserved;
    const bool refused = write(open_anew()->cmd_fd, command.data(), command.size()) < 0;
    EXPECT_EQ(refused ? errno : 0, reserved == 0 ? 0 : EOPNOTSUPP);
  }
}

size_t page_list_bytes() {
  const std::string text =
      read_file(matching_paths("/sys/kernel/debug/iw_cxgb3/*/resources").at(0));
  return std::stoul(text.substr(text.find(' ', text.find("pbl_bytes"))));
}

TEST_F(WrongProcess, StrandsLittlePageListSpaceWithEverLongerRegions) {
  constexpr size_t kStep = 128 * kKiB;
  const Memory memory(64 * kStep);
  madvise(memory.data(), memory.size(), MADV_NOHUGEPAGE);
  const size_t before = page_list_bytes();
  for (size_t length = kStep; length <= memory.size(); length += kStep) {
    const Owned<ibv_mr> region(checked(
        ibv_reg_mr(client_.pd(), memory.data(), length, IBV_ACCESS_LOCAL_WRITE), "ibv_reg_mr"));
  }
  const size_t longest_list = memory.size() / kPage * sizeof(uint64_t);
  EXPECT_LE(page_list_bytes() - before, 3 * longest_list);
}

TEST_F(WrongProcess, KeepsADestroyedQueueToItself) {
  const std::vector<Mapping> before = device_mappings();
  Owned<ibv_qp> old = make_qp(client_.pd(), client_.cq());
  const uint32_t number = old->qp_num;
  const Mapping ring = new_ring(before);
  void* kept = mmap(nullptr, ring.size, PROT_WRITE, MAP_SHARED, old->context->cmd_fd, ring.key);
  ASSERT_NE(kept, MAP_FAILED);
  old.reset();
  EXPECT_EQ(map_error(ring.size, PROT_READ, MAP_SHARED, ring.key), EINVAL);

  Owned<ibv_qp> next = make_qp(client_.pd(), client_.cq());
  std::memset(kept, 0xff, ring.size);
  EXPECT_NE(next->qp_num, number);
  EXPECT_TRUE(new_ring(before).is_zero());

  munmap(kept, ring.size);
  next.reset();
  next = make_qp(client_.pd(), client_.cq());
  EXPECT_EQ(next->qp_num, number);
  EXPECT_TRUE(new_ring(before).is_zero());
}

void scribble(const Mapping& mapping, std::mt19937& random, uint32_t own_qp, uint32_t other_qp) {
  auto* words = reinterpret_cast<volatile uint32_t*>(mapping.start);
  if (mapping.is_doorbell()) {
    for (const uint32_t value : {own_qp, other_qp, 65527U, static_cast<uint32_t>(random())}) {
      words[0] = value;
    }
  } else if (!mapping.is_status()) {
    for (size_t i = 0; i < mapping.size / 4; i++) words[i] = random();
  }
}

TEST_F(WrongProcess, HarmsOnlyItselfByScribbling) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  for (int attempt = 0; attempt < 8; attempt++) {
    const std::vector<Mapping> before = device_mappings();
    LoadClient victim(server_from_environment(), kPage);
    victim.connect(1);
    ASSERT_TRUE(victim.round());
    for (const Mapping& mapping : device_mappings()) {
      if (mapping.is_doorbell() || std::count(before.begin(), before.end(), mapping) == 0) {
        scribble(mapping, random, victim.connection(0).qp->qp_num, 32767);
      }
    }
    EXPECT_EQ(ibv_req_notify_cq(victim.cq(), attempt % 2), 0);
    ibv_wc completion;
    EXPECT_LE(ibv_poll_cq(victim.cq(), 1, &completion), 0);
    EXPECT_TRUE(client_.round());
  }
  EXPECT_EQ(take_failed_releases(), 0);
}

TEST_F(WrongProcess, CannotConnectAnotherUsersQp) {
  const LoadConnection idle = client_.prepare();
  const int error = as_nobody([&] {
    CmId id;
    id.resolve(server_from_environment());
    rdma_conn_param offer{};
    offer.qp_num = idle.qp->qp_num;
    return error_of(rdma_connect(id.get(), &offer));
  });
  EXPECT_EQ(error, EINVAL);
}

TEST_F(WrongProcess, PaysForItsRingsFromItsMemlockLimit) {
  const int made = as_nobody([] {
    const rlimit limit{kMiB, kMiB};
    setrlimit(RLIMIT_MEMLOCK, &limit);
    ibv_context* context = open_anew().release();
    int count = 0;
    while (count < 100 && ibv_create_cq(context, 1, nullptr, nullptr, 0) != nullptr) count++;
    return errno == ENOMEM ? count : 0;
  });
  EXPECT_EQ(made, 32);
}

class SlowWrongProcess : public WrongProcess {
 protected:
  // Makes objects until that fails cleanly, twice, and gets as many the second time.
  template <typename Make>
  size_t exhaust(Make make) {
    std::array<size_t, 2> counts{};
    for (size_t& count : counts) {
      std::vector<decltype(make())> objects;
      while (auto object = make()) objects.push_back(std::move(object));
      EXPECT_EQ(errno, ENOMEM);
      EXPECT_TRUE(client_.round());
      count = objects.size();
    }
    EXPECT_EQ(counts[0], counts[1]);
    return counts[0];
  }

  ibv_device_attr limits() {
    ibv_device_attr attributes{};
    check(ibv_query_device(client_.pd()->context, &attributes), "ibv_query_device");
    return attributes;
  }
};

// The fixture holds one QP and one CQ.
TEST_F(SlowWrongProcess, RunsOutOfQps) {
  EXPECT_EQ(exhaust([&] { return make_qp(client_.pd(), client_.cq()); }), limits().max_qp - 1U);
}

TEST_F(SlowWrongProcess, RunsOutOfCqs) {
  EXPECT_EQ(exhaust([&] {
              return Owned<ibv_cq>(ibv_create_cq(client_.pd()->context, 1, nullptr, nullptr, 0));
            }),
            limits().max_cq - 1U);
}

TEST_F(SlowWrongProcess, RunsOutOfPageListSpace) {
  const Memory memory(64 * kMiB);
  madvise(memory.data(), memory.size(), MADV_NOHUGEPAGE);
  const Owned<ibv_pd> pd(ibv_alloc_pd(client_.pd()->context));
  // An address of its own that is off by a page rules out large pages.
  EXPECT_EQ(exhaust([&] {
              return Owned<ibv_mr>(ibv_reg_mr_iova(pd.get(), memory.data(), memory.size(), kPage,
                                                   IBV_ACCESS_LOCAL_WRITE));
            }),
            255U);
}

}  // namespace
}  // namespace t3verbs
