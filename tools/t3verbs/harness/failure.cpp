// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/failure.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

namespace t3verbs {
namespace {

std::vector<std::string>& steps() {
  static thread_local std::vector<std::string> texts;
  return texts;
}

}  // namespace

Step::Step(std::string text) { steps().push_back(std::move(text)); }

Step::~Step() { steps().pop_back(); }

void fail(std::string_view what, Where where) {
  std::string_view file = where.file_name();
  file.remove_prefix(file.rfind('/') + 1);
  std::string text =
      std::string(file) + ":" + std::to_string(where.line()) + ": " + std::string(what);
  for (const std::string& step : steps()) text += " (" + step + ")";
  throw Failure(text);
}

std::string error_text(int error) { return std::generic_category().message(error); }

int error_of(int result) {
  if (result == -1) {
    return errno != 0 ? errno : EPERM;
  }
  return std::abs(result);
}

void check(int result, std::string_view call, Where where) {
  if (const int error = error_of(result); error != 0) {
    fail(std::string(call) + ": " + error_text(error), where);
  }
}

}  // namespace t3verbs
