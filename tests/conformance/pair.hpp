// Connected queue pairs with memory, and checks of what they moved.
#pragma once

#include <span>

#include "tests/conformance/harness.hpp"

namespace barehca::conformance {

using View = std::span<const std::uint8_t>;

inline constexpr Access every_remote_right =
    Access::remote_write | Access::remote_read | Access::remote_atomic;
inline constexpr std::uint32_t page_bytes = 4096;

/// Bytes that depend on the seed and repeat nowhere.
void fill(std::span<std::uint8_t> bytes, std::uint64_t seed);

/// Names the first byte that differs.
testing::AssertionResult same(View actual, View expected);

/// Registered memory. No two buffers start alike, so equal bytes prove a transfer.
class Buffer {
 public:
  Buffer(ProtectionDomain& pd, std::size_t size, Access access = every_remote_right);

  [[nodiscard]] Slice slice(std::size_t offset, std::uint32_t length) const;
  [[nodiscard]] Remote remote(std::size_t offset = 0) const { return region_.remote(offset); }
  [[nodiscard]] std::span<std::uint8_t> bytes(std::size_t offset, std::size_t length);
  [[nodiscard]] std::vector<std::uint8_t> copy(std::size_t offset, std::size_t length) const;
  [[nodiscard]] std::uint64_t word(std::size_t offset) const;
  void set_word(std::size_t offset, std::uint64_t value);

 private:
  std::vector<std::uint8_t> bytes_;
  MemoryRegion region_;
};

struct Plan {
  Transport transport = Transport::rc;
  QpSizes sizes;
  std::size_t bytes = 4UL * page_bytes;
  Access allow = every_remote_right;  ///< As far as the transport carries it.
  std::uint8_t port = 1;
  ConnectOptions connect;
};

/// A queue pair, as create_rc(), create_uc() or create_ud() leaves it, with a CQ that fits it.
struct End {
  explicit End(Device& owner, const Plan& plan = {});

  ProtectionDomain pd;
  Buffer memory;
  CompletionQueue cq;
  QueuePair qp;
};

struct Pair {
  End client;  ///< On device().
  End server;  ///< On peer().
};

/// UD ends are merely ready.
Pair connected_pair(const Plan& plan = {});
Pair connected_pair(Device& client, Device& server, const Plan& plan = {});

void connect(QueuePair& one, QueuePair& other, const ConnectOptions& options = {});

/// Requests with ids from `first_id` on, each with 8 bytes of its own at 8 times its place in the list.
std::vector<Write> writes(const End& from, const End& to, std::uint32_t count, std::uint64_t first_id = 0);
std::vector<Send> sends(const Buffer& from, std::uint32_t count, std::uint64_t first_id = 0);
std::vector<Receive> receives(const Buffer& into, std::uint32_t count, std::uint64_t first_id = 0);

/// The next completion. Throws if it failed, or if none comes.
Completion next(CompletionQueue& cq);

/// The next `count`, in as few polls as can be: a driver may have other code for a batch.
std::vector<Completion> next_batch(CompletionQueue& cq, std::size_t count);

/// The next completion is this one.
testing::AssertionResult completes(CompletionQueue& cq, std::uint64_t id, Status status = Status::success);

/// The next `count` have consecutive ids and this status.
testing::AssertionResult complete_in_order(CompletionQueue& cq, std::uint64_t first_id, std::uint64_t count,
                                           Status status = Status::success);

testing::AssertionResult is_empty(CompletionQueue& cq);

/// A fresh RDMA write goes from one to the other and its bytes arrive.
testing::AssertionResult carries_a_write(End& from, End& to);

QpAttributes attributes(QueuePair& qp);

/// Each way of asking gives this state.
testing::AssertionResult is_in(QueuePair& qp, QpState state);

/// Has the card move a UC queue pair to send_error without the library's knowing.
void fail_send_queue(End& client);

/// Lets whatever is under way arrive, by sending a message after it on other queue pairs. It takes the
/// place of a sleep before a test asserts that something did not happen.
void settle();

}  // namespace barehca::conformance
