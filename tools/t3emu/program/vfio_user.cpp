// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/vfio_user.h"

#include <linux/vfio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

namespace t3emu {
namespace {

enum Command : uint8_t {
  command_version = 1,
  command_dma_map = 2,
  command_dma_unmap = 3,
  command_device_info = 4,
  command_region_info = 5,
  command_irq_info = 7,
  command_set_irqs = 8,
  command_region_read = 9,
  command_region_write = 10,
  command_device_reset = 13,
};

constexpr uint32_t flags_type = 0x0f;
constexpr uint32_t flag_reply = 0x01;
constexpr uint32_t flag_no_reply = 0x10;
constexpr uint32_t flag_error = 0x20;
constexpr size_t longest_transfer = 64 * kibibyte;

std::optional<Space> space_of(uint32_t region) {
  switch (region) {
    case VFIO_PCI_BAR0_REGION_INDEX:
      return Space::registers;
    case VFIO_PCI_BAR2_REGION_INDEX:
      return Space::doorbells;
    case VFIO_PCI_BAR4_REGION_INDEX:
      return Space::msix_table;
    case VFIO_PCI_CONFIG_REGION_INDEX:
      return Space::configuration;
    default:
      return std::nullopt;
  }
}

InterruptMode mode_of(uint32_t index) {
  if (index == VFIO_PCI_MSIX_IRQ_INDEX) return InterruptMode::msix;
  return index == VFIO_PCI_MSI_IRQ_INDEX ? InterruptMode::msi : InterruptMode::intx;
}

}  // namespace

// A file of guest memory, mapped whole and once: with a guest IOMMU every page comes as a request
// of its own.
struct VfioUser::GuestFile : Pinned {
  GuestFile(MutableBytes mapped, bool can_write) : bytes(mapped), writable(can_write) {}
  ~GuestFile() { ::munmap(bytes.data(), bytes.size()); }

  MutableBytes bytes;
  bool writable;
};

std::optional<size_t> VfioUser::message_size(Bytes header) {
  const size_t size = le32(header, 4);
  return size >= header_size && size <= 2 * longest_transfer ? std::optional(size) : std::nullopt;
}

Bytes VfioUser::handle(Bytes message, std::vector<File> files) {
  const uint32_t flags = le32(message, 8);
  if ((flags & flags_type) != 0) return {};
  reply_.assign(header_size, 0);
  const int error = dispatch(le16(message, 2), message.subspan(header_size), files);
  if ((flags & flag_no_reply) != 0) return {};
  if (error != 0) reply_.resize(header_size);
  put_bytes(reply_, 0, message.first(4));
  put_le32(reply_, 4, reply_.size());
  put_le32(reply_, 8, flag_reply | (error != 0 ? flag_error : 0));
  put_le32(reply_, 12, static_cast<uint32_t>(error));
  return reply_;
}

int VfioUser::dispatch(uint16_t command, Bytes body, std::vector<File>& files) {
  switch (command) {
    case command_version:
      return negotiate(body);
    case command_dma_map:
      return map_dma(body, files);
    case command_dma_unmap:
      return unmap_dma(body);
    case command_device_info:
      return describe_device();
    case command_region_info:
      return describe_region(body);
    case command_irq_info:
      return describe_interrupts(body);
    case command_set_irqs:
      return set_interrupts(body, files);
    case command_region_read:
    case command_region_write:
      return access_region(body, command == command_region_write);
    case command_device_reset:
      card_.reset();
      missed_.reset();
      return 0;
    default:
      return ENOTSUP;
  }
}

int VfioUser::negotiate(Bytes body) {
  if (body.size() < 4 || le16(body, 0) != 0) return EINVAL;
  const std::string capabilities = fmt::format(
      R"({{"capabilities":{{"max_msg_fds":16,"max_data_xfer_size":{}}}}})", longest_transfer);
  extend_reply(4);  // version 0.0
  reply_.insert(reply_.end(), capabilities.begin(), capabilities.end());
  reply_.push_back(0);
  return 0;
}

int VfioUser::map_dma(Bytes body, std::vector<File>& files) {
  if (body.size() < 32) return EINVAL;
  const bool readable = (le32(body, 4) & VFIO_DMA_MAP_FLAG_READ) != 0;
  const bool writable = (le32(body, 4) & VFIO_DMA_MAP_FLAG_WRITE) != 0;
  const uint64_t offset = le64(body, 8);
  const uint64_t address = le64(body, 16);
  const uint64_t size = le64(body, 24);
  if (size == 0 || size - 1 > UINT64_MAX - address) return EINVAL;
  // ROM comes without a descriptor. The card has no business there.
  if (files.empty()) return 0;
  const std::shared_ptr<GuestFile> file = map_file(files.front(), writable);
  if (!file || offset > file->bytes.size() || size > file->bytes.size() - offset) return EINVAL;
  card_.memory().map(address, file->bytes.subspan(offset, size), readable, writable, file);
  ++card_.counters().dma_maps;
  return 0;
}

std::shared_ptr<VfioUser::GuestFile> VfioUser::map_file(const File& file, bool writable) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || status.st_size <= 0) return nullptr;
  const auto size = static_cast<size_t>(status.st_size);
  std::weak_ptr<GuestFile>& known = guest_files_[{status.st_dev, status.st_ino}];
  std::shared_ptr<GuestFile> mapped = known.lock();
  if (mapped && mapped->bytes.size() == size && (mapped->writable || !writable)) return mapped;

  void* start =
      ::mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return nullptr;
  mapped = std::make_shared<GuestFile>(MutableBytes(static_cast<uint8_t*>(start), size), writable);
  known = mapped;
  return mapped;
}

int VfioUser::unmap_dma(Bytes body) {
  constexpr size_t size = 24;
  if (body.size() < size || (le32(body, 4) & ~uint32_t{VFIO_DMA_UNMAP_FLAG_ALL}) != 0)
    return EINVAL;
  if (le32(body, 4) != 0)
    card_.memory().unmap_all();
  else
    card_.memory().unmap(le64(body, 8), le64(body, 16));
  ++card_.counters().dma_unmaps;
  put_bytes(extend_reply(size), 0, body.first(size));
  return 0;
}

int VfioUser::describe_device() {
  const MutableBytes info = extend_reply(16);
  put_le32(info, 0, info.size());
  put_le32(info, 4, VFIO_DEVICE_FLAGS_RESET | VFIO_DEVICE_FLAGS_PCI);
  put_le32(info, 8, VFIO_PCI_NUM_REGIONS);
  put_le32(info, 12, VFIO_PCI_NUM_IRQS);
  return 0;
}

// No region is offered for mapping: QEMU would then stop posting writes.
int VfioUser::describe_region(Bytes body) {
  if (body.size() < 12 || le32(body, 8) >= VFIO_PCI_NUM_REGIONS) return EINVAL;
  const MutableBytes info = extend_reply(32);
  put_le32(info, 0, info.size());
  put_le32(info, 8, le32(body, 8));
  if (const auto space = space_of(le32(body, 8))) {
    put_le32(info, 4, VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE);
    put_le64(info, 16, card_.size_of(*space));
  }
  return 0;
}

int VfioUser::describe_interrupts(Bytes body) {
  if (body.size() < 12 || le32(body, 8) >= VFIO_PCI_NUM_IRQS) return EINVAL;
  const uint32_t index = le32(body, 8);
  const MutableBytes info = extend_reply(16);
  put_le32(info, 0, info.size());
  put_le32(info, 4,
           VFIO_IRQ_INFO_EVENTFD |
               (index == VFIO_PCI_INTX_IRQ_INDEX ? VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED
                                                 : 0));
  put_le32(info, 8, index);
  put_le32(info, 12, vectors_of(index));
  return 0;
}

unsigned VfioUser::vectors_of(uint32_t index) const {
  // The error interrupt is never raised, but QEMU warns about a device without one.
  if (index == VFIO_PCI_INTX_IRQ_INDEX || index == VFIO_PCI_ERR_IRQ_INDEX) return 1;
  return index <= VFIO_PCI_MSIX_IRQ_INDEX && mode_of(index) >= card_.switches().interrupts
             ? PciConfig::vectors
             : 0;
}

int VfioUser::set_interrupts(Bytes body, std::vector<File>& files) {
  if (body.size() < 20) return EINVAL;
  const uint32_t flags = le32(body, 4);
  const uint32_t index = le32(body, 8);
  const uint64_t start = le32(body, 12);
  const uint64_t count = le32(body, 16);
  if (start + count > vectors_of(index) || files.size() > count) return EINVAL;
  if (index > VFIO_PCI_MSIX_IRQ_INDEX) return 0;

  if ((flags & VFIO_IRQ_SET_ACTION_TRIGGER) == 0) {
    if (index != VFIO_PCI_INTX_IRQ_INDEX || (flags & VFIO_IRQ_SET_DATA_NONE) == 0) return ENOTSUP;
    line_masked_ = (flags & VFIO_IRQ_SET_ACTION_MASK) != 0;
  } else if (count == 0) {
    if (mode_ == mode_of(index)) select_mode(InterruptMode::intx);
  } else if ((flags & VFIO_IRQ_SET_DATA_EVENTFD) != 0) {
    if (mode_ != mode_of(index)) select_mode(mode_of(index));
    files.resize(count);
    for (auto vector = static_cast<unsigned>(start); vector < start + count; ++vector) {
      events_.at(vector) = std::move(files[vector - start]);
      if (missed_[vector]) send_interrupt(vector);
    }
  } else {
    return ENOTSUP;
  }
  signal_line();
  return 0;
}

void VfioUser::select_mode(InterruptMode mode) {
  mode_ = mode;
  events_ = {};
  missed_.reset();
  line_masked_ = false;
  card_.set_interrupt_mode(mode);
}

int VfioUser::access_region(Bytes body, bool writing) {
  constexpr size_t head_size = 16;
  if (body.size() < head_size) return EINVAL;
  const uint64_t offset = le64(body, 0);
  const auto space = space_of(le32(body, 8));
  const size_t count = le32(body, 12);
  if (!space || count > longest_transfer || (writing && body.size() != head_size + count))
    return EINVAL;
  put_bytes(extend_reply(head_size), 0, body.first(head_size));
  const bool done = writing ? card_.write(*space, offset, body.subspan(head_size))
                            : card_.read(*space, offset, extend_reply(count));
  return done ? 0 : EINVAL;
}

MutableBytes VfioUser::extend_reply(size_t size) {
  reply_.resize(reply_.size() + size);
  return MutableBytes(reply_).last(size);
}

void VfioUser::send_interrupt(unsigned vector) {
  if (vector < events_.size())
    missed_[vector] = !events_.at(vector) || ::eventfd_write(events_.at(vector).get(), 1) != 0;
}

void VfioUser::set_interrupt_line(bool high) {
  line_high_ = high;
  signal_line();
}

// The line masks itself when signalled, and the client unmasks it after the guest's handler.
void VfioUser::signal_line() {
  if (mode_ != InterruptMode::intx || !line_high_ || line_masked_ || !events_[0]) return;
  line_masked_ = true;
  send_interrupt(0);
}

}  // namespace t3emu
