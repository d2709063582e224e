// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Fails each kernel allocation of each step once. Needs a kernel with fault injection, and
// `t3load serve` at T3_SERVER and T3_PORT, whose host keeps connecting to our T3_PORT in turn.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <iostream>
#include <set>

#include "load_client.h"

namespace t3verbs {
namespace {

// Copies to and from the process, and page faults, fail too. The last two are what socket() and
// bind() say without memory, for the socket that reserves a port.
const std::set kInjectedErrors{ENOMEM, EFAULT, EAGAIN, ENOENT, ENFILE, EADDRINUSE};

class Injector {
 public:
  // Runs @step with its @nth allocation failing. Returns how far short of that it stayed.
  int run(int nth, const std::function<void()>& step) const {
    check(set(nth), "writing fail-nth");
    step();
    // Either of the next two calls can be the one that fails, which ends the count too.
    std::array<char, 16> left{};
    const ssize_t length = pread(file_.get(), left.data(), left.size() - 1, 0);
    set(0);
    return length > 0 ? std::stoi(left.data()) : 1;
  }

 private:
  int set(int nth) const {
    const std::string text = std::to_string(nth);
    return pwrite(file_.get(), text.data(), text.size(), 0) < 0 ? errno : 0;
  }

  Descriptor file_{open("/proc/thread-self/fail-nth", O_RDWR)};
};

// Calls @attempt with a function that runs a step under injection, until no allocation is left to
// fail. A step returns 0 or an errno.
using Step = std::function<int()>;
using Inject = std::function<int(const Step&)>;

void fail_each(const std::function<void(const Inject&)>& attempt) {
  const Injector injector;
  int errors = 0;
  int nth = 1;
  for (int left = 0; left == 0; nth++) {
    attempt([&](const Step& step) {
      int error = 0;
      left = injector.run(nth, [&] { error = step(); });
      errors += error != 0 ? 1 : 0;
      EXPECT_TRUE(error == 0 || (left == 0 && kInjectedErrors.contains(error)))
          << "allocation " << nth << ": " << error_text(error);
      return error;
    });
  }
  EXPECT_GT(errors, 0);
  std::cout << "failed " << nth - 2 << " allocations\n";
}

template <typename Make>
void fail_each_creating(Make make) {
  fail_each([&](const Inject& inject) {
    decltype(make()) object;
    inject([&] { return (object = make()) ? 0 : errno; });
  });
}

TEST(FailingAllocations, Create) {
  LoadClient client(server_from_environment(), 4096);
  ibv_context* context = client.pd()->context;
  fail_each_creating([&] { return Owned<ibv_pd>(ibv_alloc_pd(context)); });
  fail_each_creating([&] { return Owned<ibv_cq>(ibv_create_cq(context, 1, nullptr, nullptr, 0)); });
  fail_each_creating([&] { return make_qp(client.pd(), client.cq()); });
  const Memory memory(kMiB);
  memory.clear();
  fail_each_creating([&] {
    return Owned<ibv_mr>(ibv_reg_mr(client.pd(), memory.data(), memory.size(), kAllAccess));
  });
  client.connect(1);
  EXPECT_TRUE(client.round());
}

TEST(FailingAllocations, Connect) {
  LoadClient client(server_from_environment(), 4096);
  fail_each([&](const Inject& inject) {
    const LoadConnection connection = client.prepare();
    const Bytes request{0, 0, 1, 0};
    rdma_conn_param offer{};
    offer.private_data = request.data();
    offer.private_data_len = request.size();
    if (inject([&] { return error_of(rdma_connect(connection.id.get(), &offer)); }) == 0) {
      next_cm_event(connection.id->channel);
    }
  });
}

TEST(FailingAllocations, Close) {
  fail_each([&](const Inject& inject) {
    LoadClient client(server_from_environment(), 4096);
    client.connect(1);
    inject([&] { return error_of(rdma_disconnect(client.connection(0).id.get())); });
  });
}

TEST(FailingAllocations, ListenAndAccept) {
  const Address any("0.0.0.0", server_from_environment().port());
  fail_each([&](const Inject& inject) {
    const CmId listener;
    check(listener.try_bind(any.with_port(0)), "rdma_bind_addr");
    inject([&] { return error_of(rdma_listen(listener.get(), 1)); });
  });
  CmId listener;
  check(listener.try_listen(any), "rdma_listen");
  fail_each([&](const Inject& inject) {
    Endpoint endpoint(first_device(), {});
    endpoint.create_qp(std::make_unique<CmId>(listener.expect(RDMA_CM_EVENT_CONNECT_REQUEST)));
    inject([&] { return endpoint.cm().try_accept({}); });
  });
}

// The module's own code runs last, after the loader's many allocations, so this works backwards.
// An adapter that cannot be added does not fail the load; a work queue, made first, does.
TEST(FailingLoad, EndsCleanly) {
  constexpr int kFailedLoads = 24;
  constexpr int kPlenty = 1000000;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread
  const Descriptor module(open(checked(std::getenv("T3_MODULE"), "T3_MODULE"), O_RDONLY));
  const auto load = [&] { return syscall(SYS_finit_module, module.get(), "", 0) == 0 ? 0 : errno; };
  const auto unload = [] { return syscall(SYS_delete_module, "iw_cxgb3", 0); };
  int total = 0;
  // The first load also fills caches.
  for (int i = 0; i < 2; i++) {
    ASSERT_EQ(unload(), 0);
    total = kPlenty - Injector().run(kPlenty, load);
  }
  ASSERT_EQ(unload(), 0);
  int nth = total;
  for (int failed = 0; failed < kFailedLoads; nth--) {
    ASSERT_GT(nth, 0);
    int error = 0;
    Injector().run(nth, [&] { error = load(); });
    if (error == 0) {
      ASSERT_EQ(unload(), 0);
    } else {
      EXPECT_TRUE(kInjectedErrors.contains(error)) << "allocation " << nth << ": " << error;
      failed++;
    }
  }
  std::cout << "failed " << total - nth << " allocations\n";
  EXPECT_EQ(load(), 0);
}

}  // namespace
}  // namespace t3verbs
