// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The check that the driver gets back what it has handed out.
#pragma once

#include <map>
#include <string>

#include "lab/host.h"

namespace t3lab {

// By the names in debugfs.
using Resources = std::map<std::string, long>;

// Throws unless use falls to `most`, in which a missing name stands for 0.
void wait_for_resources(Host& host, const Resources& most = {});

// Notes what is in use now, so as to wait later until all else is back. Less is fine: an earlier
// test's connections may still have been closing.
class ResourceBaseline {
 public:
  explicit ResourceBaseline(Host& host);
  void wait_for_return() const { wait_for_resources(host_, before_); }

 private:
  Host& host_;
  Resources before_;
};

}  // namespace t3lab
