// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An MPI job that checks every word it receives, point to point and in collectives.
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

using Words = std::vector<uint32_t>;

// Inline, eager, segmented and rendezvous messages, in words.
constexpr std::array kLengths{0, 1, 15, 1000, 4097, 30001, 262144, 1048576};

// Differs with each of its arguments.
Words pattern(int source, int tag, int length) {
  Words words(length);
  uint32_t next = (source * 0x01000193U) + (tag * 0x9e3779b9U) + length;
  for (uint32_t& word : words) word = next = (next * 1664525U) + 1013904223U;
  return words;
}

class Checks {
 public:
  Checks() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }

  void pass_round_the_ring(int length) {
    const Words sent = pattern(rank_, 0, length);
    Words received(length);
    MPI_Sendrecv(sent.data(), length, MPI_UINT32_T, next(), 0, received.data(), length,
                 MPI_UINT32_T, previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    expect("ring", received, pattern(previous(), 0, length));
  }

  // Taken in reverse order, so that nearly all arrive unexpected.
  void send_burst(int messages, int length) {
    std::vector<Words> sent(messages);
    std::vector<MPI_Request> requests(messages);
    for (int tag = 0; tag < messages; ++tag) {
      sent[tag] = pattern(rank_, tag, length);
      MPI_Isend(sent[tag].data(), length, MPI_UINT32_T, next(), tag, MPI_COMM_WORLD,
                &requests[tag]);
    }
    for (int tag = messages - 1; tag >= 0; --tag) {
      Words received(length);
      MPI_Recv(received.data(), length, MPI_UINT32_T, previous(), tag, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
      expect("burst", received, pattern(previous(), tag, length));
    }
    MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
  }

  void broadcast(int length) {
    for (int root = 0; root < ranks_; ++root) {
      Words words = pattern(rank_, 1, length);
      MPI_Bcast(words.data(), length, MPI_UINT32_T, root, MPI_COMM_WORLD);
      expect("broadcast", words, pattern(root, 1, length));
    }
  }

  void reduce(int length) {
    Words words = pattern(rank_, 2, length);
    MPI_Allreduce(MPI_IN_PLACE, words.data(), length, MPI_UINT32_T, MPI_BXOR, MPI_COMM_WORLD);
    Words expected(length);
    for (int source = 0; source < ranks_; ++source) {
      const Words share = pattern(source, 2, length);
      for (int i = 0; i < length; ++i) expected[i] ^= share[i];
    }
    expect("all-reduce", words, expected);
  }

  void all_to_all(int length) {
    Words sent;
    Words expected;
    for (int other = 0; other < ranks_; ++other) {
      append(sent, pattern(rank_, other, length));
      append(expected, pattern(other, rank_, length));
    }
    Words received(expected.size());
    MPI_Alltoall(sent.data(), length, MPI_UINT32_T, received.data(), length, MPI_UINT32_T,
                 MPI_COMM_WORLD);
    expect("all-to-all", received, expected);
  }

  void report() const {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::printf("rank %d of %d on %s: %d checks passed\n", rank_, ranks_, host.data(), passed_);
  }

 private:
  static void append(Words& to, const Words& more) {
    to.insert(to.end(), more.begin(), more.end());
  }

  [[nodiscard]] int next() const { return (rank_ + 1) % ranks_; }
  [[nodiscard]] int previous() const { return (rank_ + ranks_ - 1) % ranks_; }

  void expect(const char* what, const Words& received, const Words& expected) {
    if (received != expected) {
      std::fprintf(stderr, "rank %d: wrong data in %s of %zu words\n", rank_, what,
                   expected.size());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    ++passed_;
  }

  int rank_ = 0;
  int ranks_ = 0;
  int passed_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Checks checks;
  for (const int length : kLengths) checks.pass_round_the_ring(length);
  checks.send_burst(200, 64);
  for (const int length : {1, 5000, 100000}) {
    checks.broadcast(length);
    checks.reduce(length);
    checks.all_to_all(length);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  checks.report();
  MPI_Finalize();
  return 0;
}
