// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Storage that one host exports and the other uses, set up by the recipes in the manual.
#pragma once

#include <string>
#include <vector>

#include "support.h"

namespace t3lab {

// Undoing is left to close(), because a failed test's hosts are thrown away as they are.
class RemoteStorage {
 public:
  static constexpr uint64_t kSize = 32 * kMiB;
  // On the server: the file that the data ends up in.
  static constexpr const char* kBackingFile = "/tmp/export/data";

  RemoteStorage(Host& server, Host& client);
  RemoteStorage(const RemoteStorage&) = delete;
  RemoteStorage& operator=(const RemoteStorage&) = delete;
  virtual ~RemoteStorage() = default;

  virtual void attach() = 0;
  virtual void detach() = 0;
  // After detach().
  virtual void close();

  // On the client, while attached.
  [[nodiscard]] const std::string& path() const { return path_; }
  // Of a request that bypasses the page cache.
  [[nodiscard]] virtual uint64_t alignment() const { return 512; }

 protected:
  // Commands that have the recipes' variables.
  std::string on_server(const std::string& command);
  std::string on_client(const std::string& command);
  void make_block_device();
  void find_block_device(const std::string& pattern);

  Host& server_;
  Host& client_;
  std::string variables_;
  std::string path_;
  std::vector<Job> daemons_;
};

class NvmeStorage : public RemoteStorage {
 public:
  NvmeStorage(Host& server, Host& client);

  void attach() override { attach_with(""); }
  // The options are for `nvme connect`.
  void attach_with(const std::string& options);
  void detach() override;
  void close() override;

  void stop_listening();
  void listen();
  void wait_for_state(const std::string& state);
  // Such as nvme0.
  [[nodiscard]] const std::string& controller() const { return controller_; }
  [[nodiscard]] const std::string& discovery_log() const { return discovery_log_; }

 private:
  std::string controller_;
  std::string discovery_log_;
};

class NfsStorage : public RemoteStorage {
 public:
  NfsStorage(Host& server, Host& client, const std::string& version);

  void attach() override;
  void detach() override;
  void close() override;
  [[nodiscard]] uint64_t alignment() const override { return 1; }

  void start_server();
  void stop_server();
};

class IserStorage : public RemoteStorage {
 public:
  IserStorage(Host& server, Host& client);

  void attach() override;
  void detach() override;
  void close() override;
};

}  // namespace t3lab
