// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace t3emu {
namespace {

[[noreturn]] void throw_error(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

File make_socket(int type) {
  File file(::socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!file) throw_error(errno, "cannot create a socket");
  return file;
}

// Calls bind() or connect(), and returns its errno or 0.
int with_address(int (*call)(int, const sockaddr*, socklen_t), const File& socket,
                 const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.empty() || path.size() >= sizeof(address.sun_path))
    return path.empty() ? ENOENT : ENAMETOOLONG;
  std::copy(path.begin(), path.end(), std::begin(address.sun_path));
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0
             ? 0
             : errno;
}

// A datagram probe tells a dead socket from a live one without using up the live one's accept.
bool is_stale_socket(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) &&
         with_address(::connect, make_socket(SOCK_DGRAM), path) == ECONNREFUSED;
}

bool is_transient(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

MutableBytes ByteQueue::reserve(size_t size) {
  if (storage_.size() - end_ < size && begin_ > 0) {
    const Bytes kept = bytes();
    std::copy(kept.begin(), kept.end(), storage_.begin());
    begin_ = 0;
    end_ = kept.size();
  }
  if (storage_.size() - end_ < size) storage_.resize(2 * (end_ + size));
  return MutableBytes(storage_).subspan(end_, size);
}

void ByteQueue::append(Bytes bytes) {
  put_bytes(reserve(bytes.size()), 0, bytes);
  commit(bytes.size());
}

void ByteQueue::consume(size_t size) {
  begin_ += size;
  if (begin_ == end_) begin_ = end_ = 0;
}

Stream::Stream(File socket) : socket_(std::move(socket)) {
  // Best effort: the kernel caps it, and a smaller buffer only costs more system calls.
  constexpr int send_buffer = 1 << 20;
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &send_buffer, sizeof(send_buffer));
}

bool Stream::fill() {
  constexpr size_t most_files = 64;
  const MutableBytes space = input_.reserve(288 * kibibyte);
  iovec vector{.iov_base = space.data(), .iov_len = space.size()};
  alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(most_files * sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &vector;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const ssize_t count = ::recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC);
  if (count <= 0) return count < 0 && is_transient(errno);
  input_.commit(static_cast<size_t>(count));

  // A read ends with the write that carried descriptors, so they belong to its last byte.
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header != nullptr && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= header->cmsg_len; at += sizeof(int)) {
      int descriptor = -1;
      std::memcpy(&descriptor, &control.at(at), sizeof(descriptor));
      attachments_.push_back(
          {.position = consumed_ + input().size() - 1, .file = File(descriptor)});
    }
  }
  return true;
}

bool Stream::flush() {
  const Bytes pending = output_.bytes();
  if (pending.empty()) return true;
  const ssize_t count = ::send(socket_.get(), pending.data(), pending.size(), MSG_NOSIGNAL);
  if (count < 0) return is_transient(errno);
  output_.consume(static_cast<size_t>(count));
  return true;
}

std::vector<File> Stream::consume(size_t size) {
  input_.consume(size);
  consumed_ += size;
  std::vector<File> files;
  for (; !attachments_.empty() && attachments_.front().position < consumed_;
       attachments_.pop_front())
    files.push_back(std::move(attachments_.front().file));
  return files;
}

Listener::Listener(std::string path) : path_(std::move(path)), socket_(make_socket(SOCK_STREAM)) {
  if (is_stale_socket(path_)) ::unlink(path_.c_str());
  int error = with_address(::bind, socket_, path_);
  if (error == 0 && ::listen(socket_.get(), SOMAXCONN) != 0) error = errno;
  if (error != 0) throw_error(error, "cannot listen on " + path_);
}

Listener::~Listener() { ::unlink(path_.c_str()); }

std::optional<Stream> Listener::accept() {
  File connection(::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connection && !is_transient(errno) && errno != ECONNABORTED)
    throw_error(errno, "cannot accept on " + path_);
  return connection ? std::optional<Stream>(std::move(connection)) : std::nullopt;
}

std::optional<Stream> try_connect(const std::string& path) {
  File socket = make_socket(SOCK_STREAM);
  const int error = with_address(::connect, socket, path);
  if (error != 0 && error != ENOENT && error != ECONNREFUSED && !is_transient(error))
    throw_error(error, "cannot connect to " + path);
  return error == 0 ? std::optional<Stream>(std::move(socket)) : std::nullopt;
}

}  // namespace t3emu
