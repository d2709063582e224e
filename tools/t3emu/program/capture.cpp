// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/capture.h"

#include <pcap/pcap.h>
#include <sys/time.h>

#include <cstdio>
#include <stdexcept>

namespace t3emu {

Capture::Capture(const std::string& path) : path_(path), dumper_(nullptr, pcap_dump_close) {
  constexpr int longest_frame = 262144;
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> handle(pcap_open_dead(DLT_EN10MB, longest_frame),
                                                          pcap_close);
  if (!handle) throw std::bad_alloc();
  // To libpcap "-" is standard output, which carries the "ready" line.
  dumper_.reset(pcap_dump_open(handle.get(), path == "-" ? "./-" : path.c_str()));
  if (!dumper_) throw std::runtime_error(std::string("cannot write ") + pcap_geterr(handle.get()));
  flush();
}

void Capture::record(Bytes head, Bytes tail) {
  frame_.assign(head.begin(), head.end());
  frame_.insert(frame_.end(), tail.begin(), tail.end());
  pcap_pkthdr header{};
  ::gettimeofday(&header.ts, nullptr);
  header.caplen = header.len = static_cast<bpf_u_int32>(frame_.size());
  pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, frame_.data());
}

void Capture::flush() {
  if (pcap_dump_flush(dumper_.get()) != 0 || std::ferror(pcap_dump_file(dumper_.get())) != 0)
    throw std::runtime_error("cannot write " + path_);
}

}  // namespace t3emu
