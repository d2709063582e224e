// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Anything from the hypervisor. Each request that wants a reply must get a well-formed one.
#include "fuzz/input.h"
#include "program/vfio_user.h"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

namespace t3emu::testbed {
namespace {

Data request(uint32_t command, std::initializer_list<uint32_t> body) {
  Data bytes = join({words({command << 16, 0, 0, 0}), words(body)});
  for (size_t at = 0; at < bytes.size(); at += 4) put_le32(bytes, at, be32(bytes, at));
  return bytes;
}

void fuzz_vfio_user(Input& input) {
  const std::vector<Data> requests{request(1, {0}),
                                   request(2, {32, 3, 0, 0, 0, 1, 0x10000, 0}),
                                   request(3, {24, 0, 0x1000, 1, 0x1000, 0}),
                                   request(4, {16, 0, 0, 0}),
                                   request(5, {32, 0, 0, 0, 0, 0, 0, 0}),
                                   request(7, {16, 0, 0, 0}),
                                   request(8, {20, 0x24, 2, 0, 1}),
                                   request(8, {20, 0x11, 0, 0, 1}),
                                   request(9, {0, 0, 0, 4}),
                                   request(9, {0x94, 0, 7, 8}),
                                   request(10, {4, 0, 0, 4, 0x8000fff8}),
                                   request(10, {0x1000, 0, 2, 4, 0x20}),
                                   request(10, {0x94, 0, 7, 4, 0x8c000000}),
                                   request(13, {})};
  Host host(1, {});
  VfioUser server(host.card);
  const File ram(::memfd_create("ram", 0));
  require(::ftruncate(ram.get(), 0x10000) == 0, "no guest memory");

  while (!input.empty()) {
    const uint8_t form = input.byte();
    Data message = input.mutation(requests);
    if (form > 200) message.resize(VfioUser::header_size + (input.byte() % 40));
    put_le32(message, 4, message.size());
    std::vector<File> files;
    if (bit(form, 0)) files.emplace_back(::dup(ram.get()));
    if (bit(form, 1)) files.emplace_back(::eventfd(0, EFD_NONBLOCK));

    const Bytes reply = server.handle(message, std::move(files));
    if (bits(le32(message, 8), 4, 0) == 0)
      require(VfioUser::message_size(reply) == reply.size() && le32(reply, 0) == le32(message, 0),
              "a malformed reply");
    else
      require(reply.empty(), "a reply that nobody wants");
    server.send_interrupt(form);
    server.set_interrupt_line(bit(form, 2));
    host.card.run();
  }
}

}  // namespace
}  // namespace t3emu::testbed

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  t3emu::testbed::Input input(data, size);
  t3emu::testbed::fuzz_vfio_user(input);
  return 0;
}
