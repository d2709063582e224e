// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace t3lab {

// The first line of what() names the cause; further lines are evidence.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Timeout : public Error {
 public:
  using Error::Error;
};

class BadConfig : public Error {
 public:
  using Error::Error;
};

[[noreturn]] inline void throw_errno(const std::string& action) {
  throw Error("cannot " + action + ": " + std::strerror(errno));
}

}  // namespace t3lab
