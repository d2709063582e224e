// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/pci_config.h"

#include "adapter/registers.h"

#include <fmt/core.h>

#include <numeric>

namespace t3emu {
namespace {

constexpr size_t pci_command = 0x04;
constexpr size_t power_capability = 0x40;
constexpr size_t msi_capability = 0x48;
constexpr size_t express_capability = 0x58;
constexpr size_t vpd_capability = 0x94;
constexpr size_t msix_capability = 0x9c;

// cxgb3 finds each field by its position.
std::vector<uint8_t> make_vpd(Board board, const MacAddress& mac) {
  constexpr size_t vpd_size = 8192;
  constexpr size_t start = 0xc00;
  constexpr size_t checksum_field_size = 80;
  const bool two_ports = board == Board::t320;
  const std::string address = fmt::format("{:02X}{:02X}{:02X}{:02X}{:02X}{:02X}", mac[0], mac[1],
                                          mac[2], mac[3], mac[4], mac[5]);

  std::vector<uint8_t> vpd(start);
  const auto text = [&](std::string_view value, size_t width) {
    vpd.insert(vpd.end(), value.begin(), value.end());
    vpd.insert(vpd.end(), width - value.size(), ' ');
  };
  const auto resource = [&](uint8_t tag, uint8_t length) {
    vpd.insert(vpd.end(), {tag, length, 0});
  };
  const auto field = [&](std::string_view key, uint8_t width, std::string_view value) {
    text(key, 2);
    vpd.push_back(width);
    text(value, width);
  };

  resource(0x82, 16);
  text(two_ports ? "T320 (t3emu)" : "T310 (t3emu)", 16);
  resource(0x90, 234);
  field("PN", 16, "T3EMU");
  field("EC", 16, "0");
  field("SN", 16, "EMU" + address);
  field("NA", 12, address);
  field("V0", 6, "175000");  // core, memory, processor and MDIO clocks in kHz
  field("V1", 6, "266666");
  field("V2", 6, "266666");
  field("V3", 6, "2000");
  field("V4", 2, "1");   // memory timing
  field("V5", 6, "c2");  // XAUI settings
  field("V6", 6, "0");
  field("V7", 2, "4");  // port types; 4 is direct XAUI, which has no PHY
  field("V8", 2, two_ports ? "4" : "0");
  field("V9", 2, "0");
  field("VA", 2, "0");
  text("RV", 2);
  vpd.push_back(checksum_field_size);
  vpd.push_back(static_cast<uint8_t>(-std::accumulate(vpd.begin(), vpd.end(), 0)));
  vpd.insert(vpd.end(), checksum_field_size - 1, 0);
  resource(0x91, 252);
  vpd.insert(vpd.end(), 252, 0);
  vpd.push_back(0x78);
  vpd.resize(vpd_size);
  return vpd;
}

}  // namespace

PciConfig::PciConfig(const Switches& switches, const MacAddress& mac)
    : vpd_(make_vpd(switches.board, mac)) {
  define(0x00, switches.board == Board::t320 ? 0x00311425 : 0x00301425, 0);
  define(pci_command, 0x00100000, 0x0546);  // has capabilities
  define(0x08, 0x02000000, 0);              // Ethernet controller
  define(0x0c, 0, 0xff);
  define_bar(0, reg::space_size);
  define_bar(2, switches.bar2_size * mebibyte);
  define_bar(4, 4 * kibibyte);
  define(0x2c, 0x00011425, 0);
  define(0x34, power_capability, 0);
  define(0x3c, 0x0100, 0xff);  // pin A
  define_capabilities(switches.interrupts);
}

void PciConfig::define_capabilities(InterruptMode interrupts) {
  const auto capability = [&](size_t offset, uint32_t id, size_t next, uint32_t control,
                              uint32_t writable) {
    define(offset, id | static_cast<uint32_t>(next) << 8 | control << 16, writable << 16);
  };
  const bool msi = interrupts != InterruptMode::intx;
  const bool msix = interrupts == InterruptMode::msix;

  capability(power_capability, 0x01, msi ? msi_capability : express_capability, 0x0003, 0);
  define(power_capability + 4, 0x0008, 0x0003);
  if (msi) {
    capability(msi_capability, 0x05, express_capability, 0x008a, 0x0071);  // 32 vectors, 64 bits
    define(msi_capability + 4, 0, 0xfffffffc);
    define(msi_capability + 8, 0, 0xffffffff);
    define(msi_capability + 12, 0, 0xffff);
  }
  capability(express_capability, 0x10, vpd_capability, 0x0002, 0);  // endpoint
  define(express_capability + 0x04, 0x00008005, 0);                 // payload up to 4096
  define(express_capability + 0x08, 0x00002810, 0x7fff);
  define(express_capability + 0x0c, 0x00000081, 0);  // 2.5 GT/s, x8
  define(express_capability + 0x10, 0x00810000, 0x00cb);
  capability(vpd_capability, 0x03, msix ? msix_capability : 0, 0, 0xffff);
  define(vpd_capability + 4, 0, 0xffffffff);
  if (msix) {
    capability(msix_capability, 0x11, 0, vectors - 1, 0xc000);
    define(msix_capability + 4, 0x000 | 4, 0);  // table and pending bits, in BAR 4
    define(msix_capability + 8, 0x800 | 4, 0);
  }
}

void PciConfig::read(size_t offset, MutableBytes target) const {
  put_bytes(target, 0, Bytes(bytes_).subspan(offset, target.size()));
}

void PciConfig::write(size_t offset, Bytes source) {
  for (size_t i = 0; i < source.size(); ++i) {
    const uint8_t writable = writable_.at(offset + i);
    bytes_.at(offset + i) =
        static_cast<uint8_t>((bytes_.at(offset + i) & ~writable) | (source[i] & writable));
  }
  constexpr size_t vpd_flag = vpd_capability + 3;
  if (offset <= vpd_flag && vpd_flag < offset + source.size()) access_vpd();
}

bool PciConfig::bus_master() const { return bit(bytes_[pci_command], 2); }

void PciConfig::define(size_t offset, uint32_t value, uint32_t writable) {
  put_le32(bytes_, offset, value);
  put_le32(writable_, offset, writable);
}

void PciConfig::define_bar(unsigned bar, uint64_t bytes) {
  constexpr uint32_t memory_64bit = 0x4;
  const size_t offset = 0x10 + (size_t{4} * bar);
  define(offset, memory_64bit, static_cast<uint32_t>(~(bytes - 1)));
  define(offset + 4, 0, 0xffffffff);
}

void PciConfig::access_vpd() {
  const uint16_t control = le16(bytes_, vpd_capability + 2);
  const size_t address = control & 0x7ffcU;
  const bool exists = address < vpd_.size();
  if (!bit(control, 15))
    put_le32(bytes_, vpd_capability + 4, exists ? le32(vpd_, address) : 0);
  else if (exists)
    put_le32(vpd_, address, le32(bytes_, vpd_capability + 4));
  put_le16(bytes_, vpd_capability + 2, control ^ 0x8000U);
}

}  // namespace t3emu
