// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Non-blocking UNIX stream sockets with buffers in both directions.
#pragma once

#include "base/bytes.h"

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace t3emu {

class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

// Bytes that are appended at one end and consumed at the other, kept contiguous.
class ByteQueue {
 public:
  [[nodiscard]] Bytes bytes() const { return Bytes(storage_).subspan(begin_, end_ - begin_); }
  // At least `size` free bytes after the contents, of which commit() appends some.
  MutableBytes reserve(size_t size);
  void commit(size_t size) { end_ += size; }
  void append(Bytes bytes);
  void consume(size_t size);

 private:
  std::vector<uint8_t> storage_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

class Stream {
 public:
  explicit Stream(File socket);

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  // One system call each. False once the other end has gone.
  bool fill();
  bool flush();

  [[nodiscard]] Bytes input() const { return input_.bytes(); }
  // Returns the descriptors that came with those bytes.
  std::vector<File> consume(size_t size);
  void write(Bytes bytes) { output_.append(bytes); }
  [[nodiscard]] size_t unwritten() const { return output_.bytes().size(); }

 private:
  struct Attachment {
    uint64_t position;
    File file;
  };

  File socket_;
  ByteQueue input_;
  ByteQueue output_;
  uint64_t consumed_ = 0;
  std::deque<Attachment> attachments_;
};

// Owns its path: a stale socket there is replaced, and the socket is removed at the end.
class Listener : Pinned {
 public:
  // Throws std::system_error.
  explicit Listener(std::string path);
  ~Listener();

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  std::optional<Stream> accept();

 private:
  std::string path_;
  File socket_;
};

// Nothing while nobody listens there. Throws std::system_error if that cannot change.
std::optional<Stream> try_connect(const std::string& path);

}  // namespace t3emu
