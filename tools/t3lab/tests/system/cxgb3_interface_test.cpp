// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The build's comparison of include/cxgb3_if.h with the kernel's cxgb3. It needs no guest.
#include <gmock/gmock.h>

#include "fixture.h"
#include "lab/directories.h"

namespace t3lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string kernel_directory() { return "/cache/kernels/" + default_kernel(); }

std::string against_headers() {
  return "CXGB3_SOURCE=" + kernel_directory() + "/source/drivers/net/ethernet/chelsio/cxgb3";
}

// Builds the first object that depends on the comparison, after a sed script has changed our side.
Result build_after(const std::string& edit, const std::string& variables) {
  const TemporaryDirectory copy;
  return run_program(
      {"sh", "-ec",
       "cd " + copy.path() + "; for part in Kbuild include core hal scripts; do " +
           "cp -r /src/$part .; done; sed -i '" + edit + "' include/cxgb3_if.h; " + "make -s -C " +
           kernel_directory() + "/headers M=$PWD " + variables + " hal/offload.o"},
      Seconds(300));
}

void expect_layout_changes_noticed(const std::string& variables) {
  const Result result = build_after(
      "s/char name.16./char name[24]/; s/u16 smt_idx/s16 smt_idx/; "
      "/^.RDMA_CQ_OP/s/14/16/; s/OFFLOAD_DB_DROP/OFFLOAD_DB_LOST/",
      variables);
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(
      result.output,
      AllOf(HasSubstr("struct t3cdev has another size"), HasSubstr("ulp has moved"),
            HasSubstr("smt_idx has another type"), HasSubstr("RDMA_CQ_OP has another value"),
            HasSubstr("OFFLOAD_DB_LOST does not exist"),
            HasSubstr("does not support that kernel")));
}

TEST(Cxgb3Interface, MatchesTheKernelsHeaders) {
  const Result result = build_after("", against_headers());
  EXPECT_TRUE(succeeded(result));
  EXPECT_THAT(result.output, testing::Not(HasSubstr("not compared")));
}

TEST(Cxgb3Interface, ADifferenceFromTheBtfStopsTheBuild) {
  if (default_kernel() != "6.12") {
    GTEST_SKIP() << "not every kernel's header package has the BTF that modules build on";
  }
  expect_layout_changes_noticed("");
}

TEST(Cxgb3InterfaceSlow, ADifferenceFromTheHeadersStopsTheBuild) {
  expect_layout_changes_noticed(against_headers());
  const Result result = build_after("s/int atid)/long atid)/", against_headers());
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.output, AllOf(HasSubstr("conflicting types"), HasSubstr("cxgb3_free_atid")));
}

}  // namespace
}  // namespace t3lab
