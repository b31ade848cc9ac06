// A pipe between two hosts. The sender writes into a ring in the receiver's memory, and both sleep when idle.
#include <unistd.h>

#include "apps/examples/example.hpp"

namespace example {
namespace {

constexpr const char* help =
    R"(Copies standard input into a ring on another host, and from there to standard output.

Usage: streamer receive OWN_IP/PREFIX
       streamer send OWN_IP/PREFIX RECEIVER_IP

Both fail unless their checksums of the whole stream agree. The card is the one
that BAREHCA_DEVICE names, or else the first.

Example:
  barehca run --model cx3 -- sh -c '
    streamer receive 10.0.0.1/24 | wc -l &
    seq 100000 | streamer send 10.0.0.2/24 10.0.0.1 && wait'
)";

constexpr std::uint16_t port = 7002;
constexpr std::uint32_t slots = 16;
constexpr std::uint32_t slot_bytes = 64 * 1024;
constexpr std::chrono::seconds probe_period{2};

/// A write's immediate is its length, or this if it holds the checksum and ends the stream.
constexpr std::uint32_t end_of_stream = ~0U;

/// The immediate of the empty message with which the receiver answers each write.
enum Answer : std::uint32_t { slot_is_free, checksums_agree, checksums_differ };

enum RequestId : std::uint64_t { data, probe };

/// Each end has a ring, and a slot of the sender's is written to the same one of the receiver's.
struct End : Node {
  End() {
    for (std::uint32_t slot = 0; slot < slots; ++slot) ib::check(qp.post(ib::Receive{}));
  }

  /// Sleeps until something completes. Nothing once the peer has disconnected.
  std::optional<ib::Completion> next_completion() {
    for (bool armed = false;; armed = !armed) {
      for (ib::Completion done{}; cq.poll({&done, 1}) == 1;) {
        if (ib::check(done).id == probe) continue;
        if (ib::has(done.flags, ib::CompletionFlags::with_immediate)) ib::check(qp.post(ib::Receive{}));
        return done;
      }
      if (!armed) {
        cq.arm();  // and poll once more, for what came in between
      } else if (manager.next_event()) {
        return std::nullopt;
      } else if (!sleep(probe_period)) {
        ib::check(qp.post(ib::Write{.id = probe}));  // fails if the peer has died without a word
      }
    }
  }

  ib::Completion expect_completion() {
    if (const auto done = next_completion()) return *done;
    throw std::runtime_error{"the peer has left before the end of the stream"};
  }

  std::vector<char> ring = std::vector<char>(slots * slot_bytes);
  ib::MemoryRegion region = pd.register_memory(ring, ib::Access::remote_write);
  ib::QueuePair qp = pd.create_rc({.cq = cq, .allow = ib::Access::remote_write});
  ib::Connection connection;
  std::uint64_t checksum = empty_hash;
};

class Receiver : End {
 public:
  explicit Receiver(const ib::IpInterface& ip) {
    const ib::Listener listener = manager.listen({.address = ib::SocketAddress{.port = port}});
    come_up_as(ip);
    connection = std::move(manager.next_event(ib::Timeout::max()).value().request);
    connection.accept(qp, {.private_data = encode(region.remote())});
    connection.wait_established(patience);
  }

  /// Whether the checksums agree.
  bool run() {
    for (std::uint64_t taken = 0;; ++taken) {
      const std::uint32_t length = next_write();
      const char* const slot = &ring[taken % slots * slot_bytes];
      if (length == end_of_stream) return finish(std::memcmp(slot, &checksum, sizeof checksum) == 0);
      const std::string_view bytes{slot, std::min(length, slot_bytes)};
      checksum = hash_of(bytes, checksum);
      if (!(std::cout << bytes << std::flush)) throw std::runtime_error{"cannot write to standard output"};
      answer(slot_is_free);
    }
  }

 private:
  std::uint32_t next_write() {
    for (;;) {
      const ib::Completion done = expect_completion();
      if (done.operation == ib::Operation::write_arrived) return done.immediate;
    }
  }

  void answer(Answer what) {
    ib::check(qp.post(ib::Send{.flags = ib::Flags::with_immediate, .immediate = what}));
  }

  bool finish(bool agree) {
    answer(agree ? checksums_agree : checksums_differ);
    manager.next_event(patience);  // the sender disconnects once it has that
    return agree;
  }
};

class Sender : End {
 public:
  Sender(const ib::IpInterface& ip, const ib::IpAddress& receiver) {
    come_up_as(ip);
    connection = manager.connect(qp, {.address = ib::SocketAddress{receiver, port}});
    connection.wait_established(patience);
    peer_ring_ = decode(connection.info().private_data);
  }

  /// Whether the checksums agree.
  bool run() {
    for (;;) {
      while (written_ - std::min(finished_, answered_) == slots) take_completion();
      const ssize_t length = read(STDIN_FILENO, &ring[offset()], slot_bytes);
      if (length < 0) throw std::system_error{errno, std::generic_category(), "cannot read standard input"};
      if (length == 0) break;
      checksum = hash_of({&ring[offset()], static_cast<std::size_t>(length)}, checksum);
      write(static_cast<std::uint32_t>(length), static_cast<std::uint32_t>(length));
    }
    std::memcpy(&ring[offset()], &checksum, sizeof checksum);
    write(sizeof checksum, end_of_stream);
    while (answered_ < written_) take_completion();
    return last_answer_ == checksums_agree;
  }

 private:
  [[nodiscard]] std::uint64_t offset() const { return written_ % slots * slot_bytes; }

  void write(std::uint32_t length, std::uint32_t immediate) {
    ib::check(qp.post(ib::Write{.from = region.slice(offset(), length),
                                .to = peer_ring_.at(offset()),
                                .flags = ib::Flags::with_immediate,
                                .immediate = immediate}));
    ++written_;
  }

  void take_completion() {
    const ib::Completion done = expect_completion();
    if (done.operation == ib::Operation::write) {
      ++finished_;
    } else {
      ++answered_;
      last_answer_ = done.immediate;
    }
  }

  ib::Remote peer_ring_;
  std::uint64_t written_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t answered_ = 0;
  std::uint32_t last_answer_ = slot_is_free;
};

bool act(const Arguments& arguments) {
  bool agree = false;
  if (arguments.size() == 2 && arguments[0] == "receive") {
    agree = Receiver{ib::IpInterface::parse(arguments[1])}.run();
  } else if (arguments.size() == 3 && arguments[0] == "send") {
    agree = Sender{ib::IpInterface::parse(arguments[1]), ib::IpAddress::parse(arguments[2])}.run();
  } else {
    return false;
  }
  if (!agree) throw std::runtime_error{"the stream was damaged: the two ends' checksums differ"};
  return true;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run({argv + 1, argv + argc}, example::help, example::act); }
