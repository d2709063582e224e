// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// BAR 0. Offsets are named as in cxgb3's regs.h; those not listed are plain storage.
#pragma once

#include "base/bytes.h"

namespace t3emu {

namespace reg {

constexpr uint32_t sg_control = 0x000;
constexpr uint32_t sg_kdoorbell = 0x004;
constexpr uint32_t sg_gts = 0x008;
constexpr uint32_t sg_context_cmd = 0x00c;
constexpr uint32_t sg_context_data0 = 0x010;
constexpr uint32_t sg_context_mask0 = 0x020;
constexpr uint32_t sg_rspq_credit_return = 0x030;
constexpr uint32_t sg_data_intr = 0x034;
constexpr uint32_t sg_int_cause = 0x05c;
constexpr uint32_t sg_int_enable = 0x060;

// The three memory controllers, and offsets within each.
constexpr uint32_t mc7_pmrx = 0x100;
constexpr uint32_t mc7_pmtx = 0x180;
constexpr uint32_t mc7_cm = 0x200;
constexpr uint32_t mc7_cal = 0x28;
constexpr uint32_t mc7_bd_addr = 0x54;
constexpr uint32_t mc7_bd_data0 = 0x58;
constexpr uint32_t mc7_bd_data1 = 0x5c;
constexpr uint32_t mc7_bd_op = 0x64;

constexpr uint32_t cim_boot_cfg = 0x280;
constexpr uint32_t cim_host_acc_data = 0x2b4;
constexpr uint32_t tp_in_config = 0x300;
constexpr uint32_t tp_out_config = 0x304;
constexpr uint32_t tp_mtu_table = 0x3e4;
constexpr uint32_t tp_rss_map_table = 0x3e8;
constexpr uint32_t tp_reset = 0x44c;
constexpr uint32_t tp_mib_index = 0x450;
constexpr uint32_t tp_mib_rdata = 0x454;
constexpr uint32_t tp_embed_op_field0 = 0x4e8;
constexpr uint32_t tp_embed_op_field1 = 0x4ec;

// Each is followed by the address of the region's last byte.
constexpr uint32_t ulprx_rq_llimit = 0x534;
constexpr uint32_t ulptx_tpt_llimit = 0x58c;
constexpr uint32_t ulptx_pbl_llimit = 0x594;

constexpr uint32_t sf_data = 0x6d8;
constexpr uint32_t pl_int_enable0 = 0x6e0;
constexpr uint32_t pl_int_cause0 = 0x6e4;
constexpr uint32_t pl_rst = 0x6f0;
constexpr uint32_t pl_rev = 0x6f4;
constexpr uint32_t mc5_db_config = 0x704;
constexpr uint32_t mc5_db_filter_table = 0x710;
constexpr uint32_t mc5_db_server_index = 0x714;
constexpr uint32_t mc5_db_dbgi_rsp_status = 0x7b0;

// The MAC of port 0; that of port 1 is one stride further.
constexpr uint32_t xgm_stride = 0x200;
constexpr uint32_t xgm_tx_ctrl = 0x800;
constexpr uint32_t xgm_rx_ctrl = 0x80c;
constexpr uint32_t xgm_rx_cfg = 0x810;
constexpr uint32_t xgm_rx_hash_low = 0x814;
constexpr uint32_t xgm_rx_exact_match_low = 0x81c;
constexpr uint32_t xgm_stat_ctrl = 0x880;
constexpr uint32_t xgm_rxfifo_cfg = 0x884;
constexpr uint32_t xgm_txfifo_cfg = 0x888;
constexpr uint32_t xgm_rx_max_pkt_size = 0x8a8;
constexpr uint32_t xgm_serdes_stat0 = 0x8f0;
constexpr uint32_t xgm_stat_tx_byte_low = 0x900;
constexpr uint32_t xgm_stat_tx_frame_low = 0x908;
constexpr uint32_t xgm_stat_rx_bytes_low = 0x93c;
constexpr uint32_t xgm_stat_rx_frames_low = 0x944;
constexpr uint32_t xgm_rx_max_pkt_size_err_cnt = 0x9a4;

constexpr uint32_t space_size = 0x1000;

}  // namespace reg

// The words behind BAR 0, with their reset values and the bits that a write cannot change.
class Registers {
 public:
  explicit Registers(uint64_t pmrx_mebibytes);

  uint32_t operator[](uint32_t offset) const { return words_.at(offset / 4); }
  // For the card's own use: any bit can be changed.
  uint32_t& at(uint32_t offset) { return words_.at(offset / 4); }
  void host_write(uint32_t offset, uint32_t value);

 private:
  static constexpr size_t count = reg::space_size / 4;
  void define(uint32_t offset, uint32_t initial, uint32_t fixed_bits);

  std::array<uint32_t, count> words_{};
  std::array<uint32_t, count> fixed_{};
  std::array<bool, count> clear_on_one_{};
};

}  // namespace t3emu
