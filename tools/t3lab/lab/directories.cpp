// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/directories.h"

#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <set>

#include "lab/error.h"

namespace t3lab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCheckout = "/src";
constexpr size_t kLogsKept = 200;

std::string create_unique_directory(const std::string& prefix) {
  std::string path = prefix + "-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw_errno("create " + path);
  return path;
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() : path_(create_unique_directory("/tmp/t3lab")) {}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string create_log_directory() {
  const fs::path logs = fs::path(kCheckout) / "build/logs";
  fs::create_directories(logs);
  std::set<fs::path> by_age;
  for (const fs::directory_entry& entry : fs::directory_iterator(logs)) by_age.insert(entry.path());
  std::error_code ignored;
  while (by_age.size() >= kLogsKept)
    fs::remove_all(by_age.extract(by_age.begin()).value(), ignored);

  const std::time_t now = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", std::gmtime(&now));
  return create_unique_directory(logs / stamp.data());
}

std::string outside_path(const std::string& path) {
  const char* checkout = std::getenv("T3LAB_CHECKOUT");
  if (checkout == nullptr || !path.starts_with(kCheckout)) return path;
  return checkout + path.substr(kCheckout.size());
}

}  // namespace t3lab
