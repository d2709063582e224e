// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/mpa.h"

#include <isa-l/crc.h>

namespace t3emu {
namespace {

constexpr size_t length_field_size = 2;
constexpr size_t crc_size = 4;
constexpr size_t marker_size = 4;
constexpr size_t marker_period = 512;

uint32_t crc32c(Bytes bytes) {
  return ~crc32_iscsi(const_cast<uint8_t*>(bytes.data()), static_cast<int>(bytes.size()),
                      0xffffffff);
}

size_t unmarked_size(size_t ulpdu_size) {
  return ((length_field_size + ulpdu_size + 3) & ~size_t{3}) + crc_size;
}

size_t to_next_marker(uint64_t position) {
  return (marker_period - (position % marker_period)) % marker_period;
}

// A marker that falls between two FPDUs belongs to the second.
size_t marked_size(uint64_t position, size_t unmarked) {
  constexpr size_t between = marker_period - marker_size;
  const size_t lead = to_next_marker(position);
  return unmarked <= lead ? unmarked
                          : unmarked + (marker_size * ((unmarked - lead + between - 1) / between));
}

size_t length_field_offset(uint64_t position) {
  return to_next_marker(position) == 0 ? marker_size : 0;
}

// The distance back to the length field, for a marker at offset `at` of the FPDU at `position`.
size_t marker_pointer(uint64_t position, size_t at) {
  return at == 0 ? 0 : at - length_field_offset(position);
}

}  // namespace

size_t MpaEncoder::longest_ulpdu(size_t segment_size) const {
  const size_t markers =
      markers_ ? marker_size * ((segment_size + marker_period - 1) / marker_period) : 0;
  return segment_size - (length_field_size + crc_size + markers + (segment_size % 4));
}

Buffer MpaEncoder::allocate(size_t ulpdu_size) {
  Buffer fpdu(unmarked_size(ulpdu_size));
  put_be64(fpdu.bytes(), fpdu.size() - 8, 0);  // the padding and the CRC
  put_be16(fpdu.bytes(), 0, ulpdu_size);
  return fpdu;
}

MutableBytes MpaEncoder::ulpdu_in(Buffer& fpdu) {
  return fpdu.bytes().subspan(length_field_size, be16(fpdu.bytes(), 0));
}

Buffer MpaEncoder::seal(Buffer fpdu) {
  if (markers_) fpdu = insert_markers(fpdu.bytes());
  position_ += fpdu.size();
  if (crc_)
    put_le32(fpdu.bytes(), fpdu.size() - crc_size,
             crc32c(fpdu.bytes().first(fpdu.size() - crc_size)));
  return fpdu;
}

Buffer MpaEncoder::insert_markers(Bytes fpdu) {
  Buffer marked(marked_size(position_, fpdu.size()));
  for (size_t at = 0; !fpdu.empty();) {
    if (to_next_marker(position_ + at) == 0) {
      put_be32(marked.bytes(), at, marker_pointer(position_, at));
      at += marker_size;
    }
    const Bytes piece = fpdu.first(std::min(fpdu.size(), to_next_marker(position_ + at)));
    put_bytes(marked.bytes(), at, piece);
    fpdu = fpdu.subspan(piece.size());
    at += piece.size();
  }
  return marked;
}

std::optional<MpaDecoder::Frame> MpaDecoder::next(Bytes& input) {
  if (const size_t size = known_size(input); partial_.empty() && size <= input.size()) {
    const Bytes fpdu = input.first(size);
    input = input.subspan(size);
    return check(fpdu);
  }
  while (partial_.size() < known_size(partial_)) {
    if (input.empty()) return std::nullopt;
    const Bytes piece = input.first(std::min(input.size(), known_size(partial_) - partial_.size()));
    partial_.insert(partial_.end(), piece.begin(), piece.end());
    input = input.subspan(piece.size());
  }
  whole_.swap(partial_);
  partial_.clear();
  return check(whole_);
}

// The size of the FPDU that begins with `start`, or of as much as it takes to tell.
size_t MpaDecoder::known_size(Bytes start) const {
  const size_t length_at = markers_ ? length_field_offset(position_) : 0;
  if (start.size() < length_at + length_field_size) return length_at + length_field_size;
  const size_t size = unmarked_size(be16(start, length_at));
  return markers_ ? marked_size(position_, size) : size;
}

MpaDecoder::Frame MpaDecoder::check(Bytes fpdu) {
  Status status = Status::success;
  if (markers_ && !strip_markers(fpdu)) status = Status::bad_marker;
  if (crc_ && crc32c(fpdu.first(fpdu.size() - crc_size)) != le32(fpdu, fpdu.size() - crc_size))
    status = Status::bad_crc;
  position_ += fpdu.size();
  const Bytes plain = markers_ ? Bytes(stripped_) : fpdu;
  return {.status = status, .ulpdu = plain.subspan(length_field_size, be16(plain, 0))};
}

bool MpaDecoder::strip_markers(Bytes fpdu) {
  bool sound = true;
  stripped_.clear();
  for (size_t at = 0; at < fpdu.size();) {
    if (to_next_marker(position_ + at) == 0) {
      sound = sound && (be16(fpdu, at + 2) & ~size_t{3}) == marker_pointer(position_, at);
      at += marker_size;
    }
    const Bytes piece =
        fpdu.subspan(at, std::min(fpdu.size() - at, to_next_marker(position_ + at)));
    stripped_.insert(stripped_.end(), piece.begin(), piece.end());
    at += piece.size();
  }
  return sound;
}

}  // namespace t3emu
