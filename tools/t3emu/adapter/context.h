// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An SGE context: four words, taken as one 128-bit number because fields straddle the words.
#pragma once

#include <cstdint>

namespace t3emu {

__extension__ using ContextBits = unsigned __int128;

struct ContextField {
  unsigned low;
  unsigned width;
};

// Where a type of context keeps the state of its ring.
struct RingLayout {
  ContextField page;  // the base address, in units of 4 KiB
  ContextField index;
  ContextField size;
  ContextField generation;
  unsigned entry_size;
};

class Context {
 public:
  Context() = default;
  explicit Context(ContextBits value) : bits_(value) {}

  [[nodiscard]] ContextBits value() const { return bits_; }
  void merge(ContextBits data, ContextBits mask) { bits_ = (bits_ & ~mask) | (data & mask); }

  uint64_t operator[](ContextField field) const {
    return static_cast<uint64_t>(bits_ >> field.low) & ones(field);
  }
  void set(ContextField field, uint64_t value) {
    merge(ContextBits{value} << field.low, ContextBits{ones(field)} << field.low);
  }

  [[nodiscard]] bool generation(const RingLayout& ring) const {
    return (*this)[ring.generation] != 0;
  }
  [[nodiscard]] uint64_t entry_address(const RingLayout& ring) const {
    return ((*this)[ring.page] << 12) + ((*this)[ring.index] * ring.entry_size);
  }

  void advance(const RingLayout& ring) {
    const uint64_t next = (*this)[ring.index] + 1;
    const bool wraps = next >= (*this)[ring.size];
    set(ring.index, wraps ? 0 : next);
    if (wraps) set(ring.generation, generation(ring) ? 0 : 1);
  }

 private:
  static constexpr uint64_t ones(ContextField field) { return (uint64_t{1} << field.width) - 1; }
  ContextBits bits_ = 0;
};

namespace egress_context {
constexpr RingLayout ring{{48, 52}, {16, 16}, {32, 16}, {106, 1}, 128};
constexpr ContextField response_queue{100, 3};
constexpr ContextField type{103, 3};
constexpr ContextField valid{127, 1};
}  // namespace egress_context

namespace free_list_context {
constexpr RingLayout ring{{0, 52}, {52, 16}, {68, 16}, {84, 1}, 16};
constexpr ContextField buffer_size{85, 32};
}  // namespace free_list_context

namespace response_context {
constexpr RingLayout ring{{32, 52}, {0, 16}, {16, 16}, {92, 1}, 64};
constexpr ContextField vector{84, 6};
constexpr ContextField interrupt_enable{90, 1};
constexpr ContextField threshold{96, 32};
}  // namespace response_context

namespace cq_context {
constexpr RingLayout ring{{32, 52}, {0, 16}, {16, 16}, {93, 1}, 16};
constexpr ContextField armed{91, 1};
constexpr ContextField solicited_only{92, 1};
constexpr ContextField overflow_mode{95, 1};
constexpr ContextField credits{96, 16};
}  // namespace cq_context

}  // namespace t3emu
