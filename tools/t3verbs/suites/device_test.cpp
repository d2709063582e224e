// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a device advertises, that it keeps to it, and that it refuses the rest.
// Each host runs these on its own device.
#include <cerrno>
#include <cstdlib>
#include <functional>
#include <vector>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

::testing::AssertionResult is_refusal(int error) {
  if (error == EOPNOTSUPP || error == EINVAL) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "got '" << error_text(error) << "'";
}

int errno_unless(const void* created) { return created != nullptr ? 0 : errno; }

class Device : public TwoHosts {
 protected:
  // 0 or the errno of creating a QP with changed attributes.
  int create_qp_with(const std::function<void(ibv_qp_init_attr_ex&)>& change) {
    if (base_ == nullptr) base_ = &make<Endpoint>(context(), Shape{});
    ibv_qp_init_attr_ex attributes = base_->qp_attributes();
    change(attributes);
    const Owned<ibv_qp> qp(ibv_create_qp_ex(context(), &attributes));
    return errno_unless(qp.get());
  }

  int create_qp_with(uint32_t ibv_qp_cap::* limit, int value) {
    return create_qp_with([&](auto& qp) { qp.cap.*limit = static_cast<uint32_t>(value); });
  }

  static int create_cq(int entries, int vector = 0) {
    const Owned<ibv_cq> cq(ibv_create_cq(context(), entries, nullptr, nullptr, vector));
    return errno_unless(cq.get());
  }

 private:
  Endpoint* base_ = nullptr;
};

TEST_F(Device, IsAnRnicWithAnActiveEthernetPort) {
  EXPECT_EQ(context()->device->node_type, IBV_NODE_RNIC);
  ibv_port_attr port{};
  check(ibv_query_port(context(), session().device_port(), &port), "ibv_query_port");
  EXPECT_EQ(port.state, IBV_PORT_ACTIVE);
  EXPECT_EQ(port.link_layer, IBV_LINK_LAYER_ETHERNET);
  EXPECT_NE(ibv_query_port(context(), device().phys_port_cnt + 1, &port), 0);

  ibv_gid gid{};
  check(ibv_query_gid(context(), session().device_port(), 0, &gid), "ibv_query_gid");
  EXPECT_NE(gid.global.subnet_prefix, 0U) << "GID 0 starts with the MAC address";
  EXPECT_EQ(gid.global.interface_id, 0U);
}

TEST_F(Device, AdvertisesWhatTheCardHas) {
  NEEDS(kHere, kT3Limits);
  EXPECT_EQ(device().max_sge, 4);
  EXPECT_EQ(device().max_sge_rd, 1);
  EXPECT_EQ(device().max_qp_wr, 1023);
  EXPECT_EQ(device().max_qp_rd_atom, 8);
  EXPECT_EQ(device().max_qp_init_rd_atom, 8);
  EXPECT_LE(device().max_cqe, 32768);
  EXPECT_EQ(device().max_mr_size, UINT32_MAX);
  EXPECT_TRUE(std::string(&device().fw_ver[0]).starts_with("7.")) << &device().fw_ver[0];
}

TEST_F(Device, AdvertisesNothingThatTheCardLacks) {
  NEEDS(kHere, kT3Limits);
  EXPECT_EQ(device().max_srq, 0);
  EXPECT_EQ(device().max_mw, 0);
  EXPECT_EQ(device().max_ah, 0);
  EXPECT_EQ(device().max_mcast_grp, 0);
  EXPECT_EQ(device().atomic_cap, IBV_ATOMIC_NONE);
  EXPECT_EQ(device().device_cap_flags & (IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2A |
                                         IBV_DEVICE_MEM_WINDOW_TYPE_2B | IBV_DEVICE_SRQ_RESIZE |
                                         IBV_DEVICE_RESIZE_MAX_WR | IBV_DEVICE_XRC),
            0U);
}

TEST_F(Device, RefusesObjectsThatTheCardLacks) {
  NEEDS(kHere, kT3Limits);
  Endpoint& endpoint = unconnected();
  ibv_srq_init_attr srq{nullptr, {16, 1, 0}};
  EXPECT_TRUE(is_refusal(errno_unless(ibv_create_srq(endpoint.pd(), &srq))));
  EXPECT_TRUE(is_refusal(errno_unless(ibv_alloc_mw(endpoint.pd(), IBV_MW_TYPE_1))));
  EXPECT_TRUE(is_refusal(errno_unless(ibv_alloc_mw(endpoint.pd(), IBV_MW_TYPE_2))));
  ibv_ah_attr address{};
  address.port_num = session().device_port();
  EXPECT_TRUE(is_refusal(errno_unless(ibv_create_ah(endpoint.pd(), &address))));
  EXPECT_TRUE(is_refusal(ibv_resize_cq(endpoint.send_cq().get(), 1000)));
  for (const ibv_qp_type type : {IBV_QPT_UD, IBV_QPT_UC, IBV_QPT_XRC_SEND}) {
    EXPECT_TRUE(is_refusal(create_qp_with([&](auto& qp) { qp.qp_type = type; }))) << type;
  }
}

TEST_F(Device, CreatesQueuesOfTheAdvertisedSizes) {
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_wr, device().max_qp_wr), 0);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_recv_wr, device().max_qp_wr), 0);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_sge, device().max_sge), 0);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_recv_sge, device().max_sge), 0);
  EXPECT_EQ(create_cq(1), 0);
}

TEST_F(Device, RefusesOneMoreThanAdvertised) {
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_recv_wr, device().max_qp_wr + 1), EINVAL);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_sge, device().max_sge + 1), EINVAL);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_recv_sge, device().max_sge + 1), EINVAL);
  EXPECT_EQ(create_cq(device().max_cqe + 1), EINVAL);
  EXPECT_EQ(create_cq(0), EINVAL);
  EXPECT_EQ(create_cq(-1), EINVAL);
  EXPECT_EQ(create_cq(16, context()->num_comp_vectors), EINVAL);
}

TEST_F(Device, KeepsToTheLimitsThatItCannotAdvertise) {
  NEEDS(kHere, kT3Limits);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_inline_data, 64), 0);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_inline_data, 65), EINVAL);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_wr, 1024), 0);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_wr, 8192), 0);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_wr, 8193), EINVAL);
  // The size fields of the card have 16 bits, and those of the verbs 32.
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_send_wr, -1), EINVAL);
  EXPECT_EQ(create_qp_with(&ibv_qp_cap::max_recv_wr, -1), EINVAL);
  EXPECT_EQ(create_cq(65536), EINVAL);
  EXPECT_EQ(create_cq(device().max_cqe), 0);
}

TEST_F(Device, QueryQpRepeatsWhatCreateGranted) {
  NEEDS(kHere, kT3Limits);
  const Endpoint& endpoint = unconnected(
      {.send_depth = 37, .recv_depth = 21, .segments = 2, .inline_bytes = 9, .signal_all = true});
  const ibv_qp_cap& granted = endpoint.capacity();
  EXPECT_GE(granted.max_send_wr, 37U);
  EXPECT_GE(granted.max_recv_wr, 21U);
  EXPECT_GE(granted.max_send_sge, 2U);
  EXPECT_GE(granted.max_inline_data, 9U);

  ibv_qp_attr now{};
  ibv_qp_init_attr initial{};
  check(ibv_query_qp(endpoint.qp(), &now, IBV_QP_STATE | IBV_QP_CAP, &initial), "ibv_query_qp");
  EXPECT_EQ(now.qp_state, IBV_QPS_INIT);
  EXPECT_EQ(initial.qp_type, IBV_QPT_RC);
  EXPECT_EQ(initial.sq_sig_all, 1);
  for (const auto limit :
       {&ibv_qp_cap::max_send_wr, &ibv_qp_cap::max_recv_wr, &ibv_qp_cap::max_send_sge,
        &ibv_qp_cap::max_recv_sge, &ibv_qp_cap::max_inline_data}) {
    EXPECT_EQ(now.cap.*limit, granted.*limit);
    EXPECT_EQ(initial.cap.*limit, granted.*limit);
  }
}

TEST_F(Device, OnlyAConnectionMakesAQpReadyToSend) {
  NEEDS(kHere, kT3Errors);
  Endpoint& endpoint = unconnected();
  EXPECT_EQ(endpoint.try_move_to(IBV_QPS_RTS), EINVAL);
  const PostResult result = post_chain(endpoint.qp(), {send(1, {}), send(2, {})});
  EXPECT_EQ(result.error, EINVAL);
  EXPECT_EQ(result.refused, 0);
  endpoint.move_to(IBV_QPS_ERR);
  endpoint.send_cq().expect_empty();
}

TEST_F(Device, AFullReceiveQueueRefusesTheFirstRequestTooMany) {
  Endpoint& endpoint = unconnected({.recv_depth = 32});
  const uint32_t depth = endpoint.capacity().max_recv_wr;
  std::vector<Receive> chain;
  for (uint32_t id = 0; id < depth + 3; ++id) {
    chain.push_back({id, {endpoint.buffer().segment(0, 8)}});
  }
  const PostResult result = post_chain(endpoint.qp(), chain);
  EXPECT_EQ(std::abs(result.error), ENOMEM);
  EXPECT_EQ(result.refused, depth);

  endpoint.move_to(IBV_QPS_ERR);
  for (uint32_t id = 0; id < depth; ++id) endpoint.recv_cq().expect_flushed(id);
  endpoint.recv_cq().expect_empty();
}

TEST_F(Device, AReceiveChainStopsAtTooManySegments) {
  NEEDS(kHere, kPostErrors);
  Endpoint& endpoint = unconnected();
  const ibv_sge segment = endpoint.buffer().segment(0, 8);
  const Segments too_many(endpoint.capacity().max_recv_sge + 1, segment);
  const PostResult result = post_chain(
      endpoint.qp(), std::vector<Receive>{{1, {segment}}, {2, too_many}, {3, {segment}}});
  EXPECT_EQ(result.error, EINVAL);
  EXPECT_EQ(result.refused, 1);

  endpoint.move_to(IBV_QPS_ERR);
  endpoint.recv_cq().expect_flushed(1);
  endpoint.recv_cq().expect_empty();
}

TEST_F(Device, ObjectsInUseCannotBeDestroyed) {
  const Endpoint& endpoint = unconnected();
  ASSERT_EQ(ibv_destroy_cq(endpoint.send_cq().get()), EBUSY);
  ASSERT_EQ(ibv_dealloc_pd(endpoint.pd()), EBUSY);
}

TEST_F(Device, QpNumbersAreUniqueAcrossContexts) {
  ibv_context* other = keep(ibv_open_device(context()->device), "ibv_open_device");
  ibv_pd* pd = keep(ibv_alloc_pd(other), "ibv_alloc_pd");
  auto& own = make<Endpoint>(other, Shape{.pd = pd});
  own.create_qp();
  EXPECT_NE(own.qp()->qp_num, unconnected().qp()->qp_num);
}

// These take all there is of something, so nothing else may use the device meanwhile.
class ExhaustionSlow : public TwoHosts {
 protected:
  // `in_use` allows for what the test and librdmacm hold already.
  template <typename T>
  static void expect_limit(int advertised, int in_use, const std::function<T*()>& create) {
    for (int round = 0; round < 2; ++round) {
      std::vector<Owned<T>> objects;
      while (std::ssize(objects) <= advertised) {
        T* object = create();
        if (object == nullptr) break;
        objects.emplace_back(object);
      }
      EXPECT_TRUE(errno == ENOMEM || errno == ENOSPC) << error_text(errno);
      EXPECT_LE(std::ssize(objects), advertised);
      EXPECT_GE(std::ssize(objects), advertised - in_use) << "in round " << round;
    }
  }
};

TEST_F(ExhaustionSlow, ProtectionDomains) {
  be_patient();
  NEEDS(kHere, kT3Limits);
  expect_limit<ibv_pd>(device().max_pd, 1, [] { return ibv_alloc_pd(context()); });
}

TEST_F(ExhaustionSlow, MemoryRegions) {
  be_patient();
  NEEDS(kHere, kT3Limits);
  ibv_pd* pd = keep(ibv_alloc_pd(context()), "ibv_alloc_pd");
  const Memory page(4 * kKiB);
  expect_limit<ibv_mr>(device().max_mr, 0, [&] {
    return ibv_reg_mr(pd, page.data(), page.size(), IBV_ACCESS_LOCAL_WRITE);
  });
}

}  // namespace
}  // namespace t3verbs
