// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fio.h"

#include <algorithm>

#include "lab/error.h"

namespace t3lab {
namespace {

using std::to_string;

constexpr uint64_t kPage = 4 * kKiB;

class FioBuilder {
 public:
  // Shared memory has small pages, so its lists do not collapse into a few large ones.
  explicit FioBuilder(const RemoteStorage& storage)
      : run_{"fio --thread --eta=never --group_reporting --filename=" + storage.path() +
             " --allow_file_create=0 --fallocate=none --ioengine=libaio --direct=1 --iodepth=8"
             " --iomem=shm --rw=randwrite --randrepeat=0 --verify=crc32c --verify_fatal=1"
             " --verify_state_save=0"} {}

  // Each job has pages of the storage to itself.
  void add(uint64_t size, uint64_t requests, const std::string& options = "") {
    const uint64_t bytes = size * requests;
    run_.command += " --name=" + to_string(size) + " --bs=" + to_string(size) +
                    " --offset=" + to_string(offset_) + " --size=" + to_string(bytes) + " " +
                    options;
    run_.bytes += bytes;
    offset_ += (bytes / kPage + 1) * kPage;
    if (offset_ > RemoteStorage::kSize) throw Error("the fio jobs do not fit the storage");
  }

  [[nodiscard]] const FioRun& run() const { return run_; }

 private:
  FioRun run_;
  uint64_t offset_ = 0;
};

}  // namespace

FioRun fio_every_size(const RemoteStorage& storage, uint64_t least_alignment) {
  const uint64_t odd = std::max<uint64_t>(storage.alignment(), least_alignment);
  const std::string within_page = "--iomem_align=" + to_string(3 * odd);
  FioBuilder fio(storage);
  fio.add(512, 64);
  fio.add(kPage, 64);
  fio.add(kPage + odd, 32, within_page);
  // The longest list that the card's own request holds, and the shortest that it does not.
  fio.add(10 * kPage, 16);
  fio.add(11 * kPage, 16);
  fio.add(64 * kKiB + odd, 16, within_page);
  fio.add(kMiB, 2, "--iodepth=2");
  fio.add(kMiB + odd, 2, "--iodepth=2 " + within_page);
  fio.add(4 * kMiB, 2, "--iodepth=2");
  fio.add(77777, 16, "--direct=0 --ioengine=psync --iodepth=1 --end_fsync=1");
  return fio.run();
}

FioRun fio_short_and_long(const RemoteStorage& storage) {
  FioBuilder fio(storage);
  fio.add(2 * kPage, 32);
  fio.add(17 * kPage, 24);
  fio.add(65 * kPage, 8);
  return fio.run();
}

FioRun fio_one_size(const RemoteStorage& storage, uint64_t size, uint64_t requests,
                    const std::string& options) {
  FioBuilder fio(storage);
  fio.add(size, requests, options);
  return fio.run();
}

std::string fio_endless(const RemoteStorage& storage) {
  constexpr uint64_t kRequest = 128 * kKiB;
  return "exec " + fio_one_size(storage, kRequest, kFioPass / kRequest, "--loops=1000000").command;
}

}  // namespace t3lab
