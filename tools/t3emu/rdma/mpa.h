// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// MPA framing (RFC 5044): length, padding, markers and CRC.
#pragma once

#include "base/bytes.h"
#include "rdma/cqe.h"

#include <optional>
#include <vector>

namespace t3emu {

class MpaEncoder {
 public:
  MpaEncoder(bool markers, bool crc) : markers_(markers), crc_(crc) {}

  // The longest ULPDU whose FPDU fits a TCP segment wherever the markers fall.
  [[nodiscard]] size_t longest_ulpdu(size_t segment_size) const;
  // An FPDU whose ulpdu_in() part the caller fills before seal().
  static Buffer allocate(size_t ulpdu_size);
  static MutableBytes ulpdu_in(Buffer& fpdu);
  Buffer seal(Buffer fpdu);

 private:
  Buffer insert_markers(Bytes fpdu);

  bool markers_;
  bool crc_;
  uint64_t position_ = 0;
};

class MpaDecoder {
 public:
  struct Frame {
    Status status;
    Bytes ulpdu;  // valid until the next call
  };

  MpaDecoder(bool markers, bool crc) : markers_(markers), crc_(crc) {}

  // Consumes `input` up to the end of an FPDU. Nothing if the input ends first.
  std::optional<Frame> next(Bytes& input);

 private:
  [[nodiscard]] size_t known_size(Bytes start) const;
  Frame check(Bytes fpdu);
  bool strip_markers(Bytes fpdu);

  bool markers_;
  bool crc_;
  uint64_t position_ = 0;  // of the FPDU being gathered
  std::vector<uint8_t> partial_;
  std::vector<uint8_t> whole_;
  std::vector<uint8_t> stripped_;
};

}  // namespace t3emu
