// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "testbed/verbs.h"

#include <gtest/gtest.h>

namespace t3emu::testbed {

// Fails the test if either card ends it with other violations than those named.
template <typename Base>
class Strict : public Base {
 public:
  explicit Strict(const std::vector<std::string>& settings = {}) : Base(settings) {}
  Strict(const std::vector<std::string>& for_a, const std::vector<std::string>& for_b)
      : Base(for_a, for_b) {}
  ~Strict() {
    EXPECT_EQ(this->a.violations(), violations_of_a) << testing::PrintToString(this->a.logged);
    EXPECT_EQ(this->b.violations(), violations_of_b) << testing::PrintToString(this->b.logged);
  }

  std::string violations_of_a;
  std::string violations_of_b;
};

using TcpRig = Strict<Pair>;
using RdmaRig = Strict<RdmaPair>;
using Kinds = std::vector<std::string>;

inline Kinds kinds(const std::vector<Completion>& completions) {
  Kinds result;
  for (const Completion& completion : completions) result.push_back(completion.kind());
  return result;
}

inline bool drop_all(const Host& /*sender*/, Data& /*frame*/) { return false; }

}  // namespace t3emu::testbed
