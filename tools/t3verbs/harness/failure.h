// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The exception that ends a test, and checks of C library results that throw it.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace t3verbs {

using Where = std::source_location;

class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void fail(std::string_view what, Where where = Where::current());

// While it lives, its text is added to the thread's failures.
class Step {
 public:
  explicit Step(std::string text);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  Step(Step&&) = delete;
  Step& operator=(Step&&) = delete;
  ~Step();
};

std::string error_text(int error);

// Providers report errors as errno, -errno, or -1 with errno set. Gives 0 or the errno.
int error_of(int result);

void check(int result, std::string_view call, Where where = Where::current());

template <typename T>
T* checked(T* object, std::string_view call, Where where = Where::current()) {
  if (object == nullptr) {
    check(-1, call, where);
  }
  return object;
}

}  // namespace t3verbs
