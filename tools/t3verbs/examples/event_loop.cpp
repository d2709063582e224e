// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One thread serves rdma_cm events, completions and asynchronous events with a single poll().
//
//   event_loop server ADDRESS PORT    echoes messages, until its standard input is readable
//   event_loop client ADDRESS PORT    sends ten messages and checks the echoes
//
// Standard input stands for the pipe by which another thread would wake the loop.
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <system_error>

namespace {

constexpr uint32_t kMessages = 10;
constexpr int kResolveMilliseconds = 10000;

void check(bool ok, const char* call) {
  if (!ok) throw std::system_error(errno, std::generic_category(), call);
}

// poll() can report a descriptor whose event is then withdrawn, so reads must not block.
int nonblocking(int fd) {
  check(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) == 0, "fcntl");
  return fd;
}

// Serves one connection; the end of the process frees its objects.
class Loop {
 public:
  Loop(bool server, const char* host, const char* port)
      : server_(server), events_(rdma_create_event_channel()) {
    addrinfo* address = nullptr;
    if (getaddrinfo(host, port, nullptr, &address) != 0) throw std::runtime_error("bad address");
    if (events_ == nullptr) throw std::runtime_error("there is no RDMA device");
    check(rdma_create_id(events_, &id_, nullptr, RDMA_PS_TCP) == 0, "rdma_create_id");
    fds_[kCm].fd = nonblocking(events_->fd);
    if (server) {
      check(rdma_bind_addr(id_, address->ai_addr) == 0 && rdma_listen(id_, 1) == 0, "listen");
      fds_[kWake].fd = STDIN_FILENO;
    } else {
      check(rdma_resolve_addr(id_, nullptr, address->ai_addr, kResolveMilliseconds) == 0,
            "resolve");
    }
    freeaddrinfo(address);
  }

  void run() {
    while (!done_) {
      for (pollfd& fd : fds_) fd.events = POLLIN;
      check(poll(fds_.data(), fds_.size(), -1) >= 0 || errno == EINTR, "poll");
      if (fds_[kCompletions].revents != 0) on_completion_event();
      if (fds_[kAsync].revents != 0) on_async_event();
      if (fds_[kCm].revents != 0) on_cm_event();
      if (fds_[kWake].revents != 0) finish("woken");
    }
  }

 private:
  enum Source : uint8_t { kCm, kCompletions, kAsync, kWake, kSources };

  void finish(const std::string& why) {
    std::cout << why << " after " << received_ << " messages\n";
    done_ = true;
  }

  void create_qp(rdma_cm_id* id) {
    id_ = id;
    // Given no CQs, librdmacm makes one for each queue, with a completion channel.
    ibv_qp_init_attr attributes{};
    attributes.qp_type = IBV_QPT_RC;
    attributes.cap = {2 * kMessages, 1, 1, 1, sizeof inbox_};
    check(rdma_create_qp(id_, nullptr, &attributes) == 0, "rdma_create_qp");
    region_ = rdma_reg_msgs(id_, &inbox_, sizeof inbox_);
    check(region_ != nullptr && ibv_req_notify_cq(id_->recv_cq, 0) == 0, "setting up");
    post_receive();
    fds_[kCompletions].fd = nonblocking(id_->recv_cq_channel->fd);
    fds_[kAsync].fd = nonblocking(id_->verbs->async_fd);
  }

  void post_receive() {
    check(rdma_post_recv(id_, nullptr, &inbox_, sizeof inbox_, region_) == 0, "rdma_post_recv");
  }

  void send(uint32_t number) const {
    check(rdma_post_send(id_, nullptr, &number, sizeof number, nullptr, IBV_SEND_INLINE) == 0,
          "rdma_post_send");
  }

  void on_cm_event() {
    rdma_cm_event* event = nullptr;
    if (rdma_get_cm_event(events_, &event) != 0) return check(errno == EAGAIN, "rdma_get_cm_event");
    const rdma_cm_event copy = *event;
    rdma_ack_cm_event(event);
    switch (copy.event) {
      case RDMA_CM_EVENT_ADDR_RESOLVED:
        return check(rdma_resolve_route(id_, kResolveMilliseconds) == 0, "rdma_resolve_route");
      case RDMA_CM_EVENT_ROUTE_RESOLVED:
        create_qp(id_);
        return check(rdma_connect(id_, nullptr) == 0, "rdma_connect");
      case RDMA_CM_EVENT_CONNECT_REQUEST:
        if (region_ != nullptr) return check(rdma_destroy_id(copy.id) == 0, "rdma_destroy_id");
        create_qp(copy.id);
        return check(rdma_accept(id_, nullptr) == 0, "rdma_accept");
      case RDMA_CM_EVENT_ESTABLISHED:
        if (!server_) send(0);
        return;
      case RDMA_CM_EVENT_DISCONNECTED:
        if (!server_ && received_ < kMessages) throw std::runtime_error("the server has gone");
        if (!server_) finish("disconnected");
        return;
      default:
        throw std::runtime_error(rdma_event_str(copy.event));
    }
  }

  void on_completion_event() {
    ibv_cq* cq = nullptr;
    void* context = nullptr;
    if (ibv_get_cq_event(id_->recv_cq_channel, &cq, &context) != 0) {
      return check(errno == EAGAIN, "ibv_get_cq_event");
    }
    ibv_ack_cq_events(cq, 1);
    // Arm first and poll afterwards, or a completion in between would wake nobody.
    check(ibv_req_notify_cq(cq, 0) == 0, "ibv_req_notify_cq");
    ibv_wc completion{};
    while (ibv_poll_cq(cq, 1, &completion) > 0) {
      if (completion.status == IBV_WC_SUCCESS) on_message();
    }
  }

  void on_message() {
    if (inbox_ != received_++) throw std::runtime_error("a message has the wrong number");
    const uint32_t next = server_ ? inbox_ : received_;
    post_receive();
    if (next < kMessages) {
      send(next);
    } else {
      check(rdma_disconnect(id_) == 0, "rdma_disconnect");
    }
  }

  void on_async_event() const {
    ibv_async_event event{};
    if (ibv_get_async_event(id_->verbs, &event) != 0) {
      return check(errno == EAGAIN, "ibv_get_async_event");
    }
    std::cout << "event: " << ibv_event_type_str(event.event_type) << '\n' << std::flush;
    ibv_ack_async_event(&event);
  }

  bool server_;
  rdma_event_channel* events_;
  rdma_cm_id* id_ = nullptr;
  ibv_mr* region_ = nullptr;
  std::array<pollfd, kSources> fds_{{{-1, 0, 0}, {-1, 0, 0}, {-1, 0, 0}, {-1, 0, 0}}};
  uint32_t inbox_ = 0;
  uint32_t received_ = 0;
  bool done_ = false;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string role = argc == 4 ? argv[1] : "";
  if (role != "server" && role != "client") {
    std::cerr << "usage: event_loop server|client ADDRESS PORT\n";
    return 2;
  }
  try {
    Loop(role == "server", argv[2], argv[3]).run();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "event_loop: " << error.what() << '\n';
    return 1;
  }
}
