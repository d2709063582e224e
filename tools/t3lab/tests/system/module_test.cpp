// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Loading and unloading iw_cxgb3.
#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

class Module : public SystemTest {
 protected:
  static void expect_working_device(Lab& lab) {
    lab.a().wait_until("ibv_devinfo -d $DEV | grep PORT_ACTIVE");
    const int port = fresh_port();
    const std::string options = " -a $A -v -V -C 3 -p " + std::to_string(port);
    const Exchange exchange =
        serve_and_connect(lab.a(), "rping -s" + options, lab.b(), "rping -c" + options, port);
    EXPECT_EQ(occurrences(exchange.client.output, "ping data:"), 3);
  }
};

TEST_F(Module, UnloadsAndLoadsWhileTheLinkIsUp) {
  Lab& lab = shared_lab();
  EXPECT_EQ(lab.a().check("rmmod iw_cxgb3; ls /sys/class/infiniband"), "");
  lab.a().check("insmod $(modinfo -n iw_cxgb3)");
  expect_working_device(lab);
}

TEST_F(Module, LoadsBeforeTheLinkIsUp) {
  Lab& lab = shared_lab();
  EXPECT_EQ(lab.a().check("rmmod iw_cxgb3 cxgb3; modprobe cxgb3; insmod $(modinfo -n iw_cxgb3); "
                          "ls /sys/class/infiniband"),
            "");
  lab.a().check("ip address add $A/24 dev $IF; ip link set $IF up");
  expect_working_device(lab);
}

}  // namespace
}  // namespace t3lab
