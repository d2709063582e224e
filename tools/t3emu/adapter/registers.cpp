// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/registers.h"

#include <bit>

namespace t3emu {
namespace {

constexpr uint32_t all_bits = 0xffffffff;

struct Special {
  uint32_t offset;
  uint32_t initial;
  uint32_t fixed_bits;
};

constexpr uint32_t mc7_size_bits = 0x37c;
constexpr uint32_t mc7_half_size = 1U << 5;
constexpr uint32_t calibration_bits = 0xc0100000;

// Every operation that cxgb3 polls for has finished by the time it looks.
constexpr auto specials = std::to_array<Special>({
    {reg::pl_rev, 4, all_bits},  // T3C
    {reg::pl_rst, 0, 0x3},
    {reg::mc7_pmtx, 0, mc7_size_bits},            // 256 MiB
    {reg::mc7_cm, mc7_half_size, mc7_size_bits},  // 128 MiB
    {reg::mc7_pmrx + reg::mc7_cal, 0, calibration_bits},
    {reg::mc7_pmtx + reg::mc7_cal, 0, calibration_bits},
    {reg::mc7_cm + reg::mc7_cal, 0, calibration_bits},
    {reg::mc5_db_config, 0x74000004, 0x7c000004},  // 32K entries, ready
    {reg::mc5_db_dbgi_rsp_status, 1, all_bits},
    {reg::tp_reset, 0, 0x3},
    {reg::sf_data, 0x10070c00, all_bits},  // firmware T 7.12.0
    {reg::tp_embed_op_field0, 1, 0x1},
    {reg::tp_embed_op_field1, 0x00010100, all_bits},  // TP 1.1.0
    {reg::xgm_rxfifo_cfg, 1U << 31, 1U << 31},        // the FIFO is empty
    {reg::xgm_rxfifo_cfg + reg::xgm_stride, 1U << 31, 1U << 31},
});

constexpr auto cause_registers =
    std::to_array<uint32_t>({0x04c, 0x05c, 0x084, 0x0a4, 0x0dc, 0x17c, 0x1fc, 0x27c, 0x29c, 0x474,
                             0x508, 0x588, 0x5dc, 0x5fc, 0x620, 0x654, 0x6e4, 0x744, 0x8d8, 0xad8});

// Density doubles 256 MiB; the organisation bit and each step of width halve it.
uint32_t mc7_size_fields(uint64_t mebibytes) {
  if (mebibytes >= 256) return static_cast<uint32_t>(std::countr_zero(mebibytes / 256)) << 2;
  return mc7_half_size | static_cast<uint32_t>(std::countr_zero(128 / mebibytes)) << 8;
}

}  // namespace

Registers::Registers(uint64_t pmrx_mebibytes) {
  for (const Special& special : specials)
    define(special.offset, special.initial, special.fixed_bits);
  define(reg::mc7_pmrx, mc7_size_fields(pmrx_mebibytes), mc7_size_bits);
  for (const uint32_t offset : cause_registers) clear_on_one_.at(offset / 4) = true;
}

void Registers::host_write(uint32_t offset, uint32_t value) {
  uint32_t& word = at(offset);
  const uint32_t fixed = fixed_.at(offset / 4);
  word = clear_on_one_.at(offset / 4) ? word & ~value : (word & fixed) | (value & ~fixed);
}

void Registers::define(uint32_t offset, uint32_t initial, uint32_t fixed_bits) {
  at(offset) = initial;
  fixed_.at(offset / 4) = fixed_bits;
}

}  // namespace t3emu
