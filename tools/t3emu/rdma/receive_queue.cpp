// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/receive_queue.h"

namespace t3emu {
namespace {

// The real entry's layout is unknown. Ours has four records: PBL index, length, offset, page code,
// status.
constexpr size_t record_size = 16;
using RqtEntry = std::array<uint8_t, ReceiveQueue::entry_size>;

}  // namespace

Status ReceiveQueue::post(const RingRequest& request) {
  if (posted_ - completed_ >= qp_.rqt_entries - 1) {
    env_.violate(Violation::rqt_overflow, "QP {} has an RQT of {} entries", qp_.qpid,
                 qp_.rqt_entries);
    return Status::rqt_out_of_range;
  }
  RqtEntry entry{};
  for (size_t index = 0; index < request.segment_count(); ++index) {
    Place place;
    const Status status = translate(request, index, place);
    if (status != Status::success && env_.switches.early_receive_errors) return status;
    const unsigned shift = base_page_shift + place.page_code;
    const MutableBytes record = MutableBytes(entry).subspan(index * record_size);
    put_be32(record, 0, place.pbl_index + (place.offset >> shift));
    put_be32(record, 4, request.segment(index).length);
    put_be32(record, 8, bits(place.offset, shift - 1, 0));
    record[12] = static_cast<uint8_t>(place.page_code);
    record[13] = static_cast<uint8_t>(status);
  }
  memory_.write(address_of(posted_++), entry);
  ++env_.counters.rdma_receives_posted;
  return Status::success;
}

Status ReceiveQueue::translate(const RingRequest& request, size_t index, Place& place) {
  const Segment segment = request.segment(index);
  if (!qp_.privileged()) return protection_.resolve(qp_, segment, Access::local_write, place);

  place = {.pbl_index = request.receive_pbl_index(index),
           .page_code = request.receive_page_code(index),
           .offset = segment.offset};
  if (segment.stag != 0) {
    compare_with_tpt(segment, place);
    return Status::success;
  }
  // The firmware builds a list of two huge pages in the scratch entries that the host has lent it.
  constexpr uint64_t huge_page = uint64_t{1} << (base_page_shift + largest_page_code);
  place.offset = segment.offset % huge_page;
  std::array<uint8_t, 2 * flit_size> pages{};
  put_be64(pages, 0, segment.offset - place.offset);
  put_be64(pages, flit_size, segment.offset - place.offset + huge_page);
  return protection_.write_pages(place.pbl_index, pages);
}

void ReceiveQueue::compare_with_tpt(const Segment& segment, const Place& place) {
  const TptEntry region = protection_.entry(segment.stag >> 8);
  // The consumer may have deregistered the region since it posted the receive.
  if (!region.matches(segment.stag) || segment.length == 0) return;
  const uint64_t first_page = region.start() - (region.start() % region.page_size());
  const uint64_t address = first_page +
                           ((uint64_t{place.pbl_index} - region.pbl_index()) * region.page_size()) +
                           place.offset;
  if (region.pdid() != qp_.pdid || !region.permits(Access::local_write) ||
      region.page_code() != place.page_code || !region.contains(address, segment.length))
    env_.violate(Violation::receive_mismatch,
                 "QP {}: STag {:#x}, PBL index {:#x}, page code {}, offset {:#x}, {} bytes",
                 qp_.qpid, segment.stag, place.pbl_index, place.page_code, place.offset,
                 segment.length);
}

Status ReceiveQueue::place(uint64_t offset, Bytes data) {
  RqtEntry entry{};
  memory_.read(address_of(completed_), entry);
  uint64_t capacity = 0;
  for (size_t at = 0; at < entry.size(); at += record_size) {
    if (entry.at(at + 13) != 0) return static_cast<Status>(bits(entry.at(at + 13), 4, 0));
    capacity += be32(entry, at + 4);
  }
  if (offset + data.size() > std::min<uint64_t>(capacity, UINT32_MAX))
    return env_.switches.overlong_is_pdu_error ? Status::bad_pdu_length : Status::out_of_bounds;

  for (size_t at = 0; !data.empty(); at += record_size) {
    const uint64_t length = be32(entry, at + 4);
    const uint64_t skipped = std::min(offset, length);
    const Bytes piece = data.first(std::min<uint64_t>(data.size(), length - skipped));
    const Place start{.pbl_index = be32(entry, at),
                      .page_code = bits(entry.at(at + 12), 3, 0),
                      .offset = be32(entry, at + 8) + skipped};
    if (const Status status = protection_.write(start, piece); status != Status::success)
      return status;
    data = data.subspan(piece.size());
    offset -= skipped;
  }
  return Status::success;
}

}  // namespace t3emu
