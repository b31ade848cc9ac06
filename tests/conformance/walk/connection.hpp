// A queue pair that sends and one that responds, each with its reference.
#pragma once

#include <random>

#include "tests/conformance/walk/reference.hpp"

namespace barehca::conformance {

/// The same on every platform for one seed, which the standard's distributions are not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_{seed} {}

  std::uint64_t any() { return engine_(); }
  std::uint32_t below(std::uint64_t bound) { return static_cast<std::uint32_t>(any() % bound); }
  bool one_in(std::uint32_t chances) { return below(chances) == 0; }

 private:
  std::mt19937_64 engine_;
};

/// Where one end of a connection lives.
struct Home {
  ProtectionDomain& pd;
  CompletionQueue& cq;
};

class Connection {
 public:
  /// `barrier` returns once the packets sent before it have arrived.
  Connection(Dice& dice, Home from, Home to, std::function<void()> barrier);

  /// Each tries one burst, which may be longer than its queue has room for.
  void post_receives(std::uint32_t count);
  void post_requests(std::uint32_t count);

  /// Moves to one of the states that may follow.
  void modify();

  /// False if it belongs to another connection.
  bool take(const CompletionQueue& cq, const Completion& completion);

  /// Compares states and counters with the reference.
  void audit();

  [[nodiscard]] CompletionQueue& sender_cq() const { return sender_.cq; }
  [[nodiscard]] CompletionQueue& receiver_cq() const { return receiver_.cq; }

  /// The completions that this CQ could be given now, and those it could if the queues were full.
  [[nodiscard]] std::uint64_t outstanding(const CompletionQueue& cq) const;
  [[nodiscard]] std::uint64_t demand(const CompletionQueue& cq) const;

  [[nodiscard]] bool owes_a_completion(const CompletionQueue& cq) const;

 private:
  struct Side {
    Side(Home home, Transport transport, const QpSizes& sizes);

    CompletionQueue& cq;
    std::optional<Buffer> memory;
    QueuePair qp;
    ReferenceQueue queue;
    std::uint64_t refused = 0;
  };

  /// Chosen when its receive is posted, so that no message is sent without one.
  struct Message {
    std::vector<std::uint8_t> bytes;
    std::optional<std::uint32_t> immediate;
  };

  void start();
  void restart();
  Message invent_message();
  Request prepare(Operation operation, Slice& local);
  void load(Request& request, Slice& local, std::size_t offset, View bytes);
  Posted post(std::span<const Request> burst);
  static void expect_posted(Side& side, Posted posted, std::size_t fits, std::size_t count);

  Dice& dice_;
  std::function<void()> barrier_;
  Transport transport_;
  Side receiver_;
  AddressHandle address_;
  Side sender_;  // destroyed first, so that nothing is sent to memory that is gone
  Destination destination_;
  QpState state_ = QpState::ready_to_send;  ///< The sender's. The receiver follows it into error.
  std::deque<Message> unsent_;
  std::uint64_t counter_ = 0;  ///< What the atomics' target holds once all of them have run.
};

}  // namespace barehca::conformance
