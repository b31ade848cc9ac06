// A seeded random walk over create, modify, post, poll, resize and destroy, checked against a reference.
#include <algorithm>
#include <list>
#include <thread>

#include "tests/conformance/walk/connection.hpp"

namespace barehca::conformance {
namespace {

using RandomWalk = Fixture;

constexpr std::size_t most_connections = 6;
constexpr std::uint32_t longest_burst = 24;

class Walk {
 public:
  Walk(Device& one, Device& other, std::uint64_t seed)
      : dice_{seed}, hosts_{Host{one}, Host{other}}, marker_{connected_pair(one, other)} {}

  void step() {
    if (connections_.empty()) return create();
    const auto chosen = std::next(connections_.begin(), dice_.below(connections_.size()));
    CompletionQueue& cq = dice_.one_in(2) ? chosen->sender_cq() : chosen->receiver_cq();
    const std::uint32_t count = dice_.one_in(3) ? 1 : 1 + dice_.below(longest_burst);
    const std::uint32_t percent = dice_.below(100);
    if (percent < 30) {
      make_room(chosen->sender_cq(), count);
      chosen->post_requests(count);
    } else if (percent < 45) {
      make_room(chosen->receiver_cq(), count);
      chosen->post_receives(count);
    } else if (percent < 65) {
      poll(cq, count);
    } else if (percent < 80) {
      await(cq, count);
    } else if (percent < 87) {
      resize(cq, outstanding(cq) + count);
    } else if (percent < 92) {
      chosen->modify();
    } else if (percent < 96) {
      chosen->audit();
      require(cq.demand() == sum(&Connection::demand, cq), "the CQ's demand");
    } else if (percent < 98 && connections_.size() < most_connections) {
      create();
    } else {
      connections_.erase(chosen);
    }
  }

  /// Collects all that is owed.
  void finish() {
    for (Host& host : hosts_)
      for (CompletionQueue& cq : host.cqs) await(cq, UINT32_MAX);
    for (Connection& connection : connections_) connection.audit();
  }

  [[nodiscard]] std::uint64_t completions() const { return completions_; }

 private:
  struct Host {
    explicit Host(Device& card) : pd{card.create_pd()}, cqs{card.create_cq({1}), card.create_cq({1})} {}

    ProtectionDomain pd;
    CompletionQueue cqs[2];
  };

  Home pick_home(Host& host) { return {host.pd, host.cqs[dice_.below(2)]}; }

  void create() {
    const std::uint32_t sender = dice_.below(2);
    const Home from = pick_home(hosts_[sender]);
    const Home to = pick_home(hosts_[1 - sender]);
    connections_.emplace_back(dice_, from, to, [this] {
      require(carries_a_write(marker_.client, marker_.server), "a write on a quiet connection");
    });
  }

  std::uint64_t sum(std::uint64_t (Connection::*share)(const CompletionQueue&) const,
                    const CompletionQueue& cq) {
    std::uint64_t total = 0;
    for (const Connection& connection : connections_) total += (connection.*share)(cq);
    return total;
  }

  std::uint32_t outstanding(const CompletionQueue& cq) { return sum(&Connection::outstanding, cq); }

  static void resize(CompletionQueue& cq, std::uint32_t depth) {
    require(cq.resize(depth) >= depth && cq.depth() >= depth, "at least the depth asked for");
  }

  void make_room(CompletionQueue& cq, std::uint32_t count) {
    if (outstanding(cq) + count <= cq.depth()) return;
    if (dice_.one_in(2)) return resize(cq, outstanding(cq) + count);
    require(cq.fit() >= sum(&Connection::demand, cq), "fit() to cover the demand");
  }

  void take(const CompletionQueue& cq, const Completion& completion) {
    ++completions_;
    require(std::ranges::any_of(connections_, [&](Connection& each) { return each.take(cq, completion); }),
            "completions of living queue pairs only");
  }

  void poll(CompletionQueue& cq, std::uint32_t count) {
    std::vector<Completion> found(count);
    found.resize(cq.poll(found));
    for (const Completion& completion : found) take(cq, completion);
  }

  void await(CompletionQueue& cq, std::uint32_t count) {
    const auto owes = [&cq](const Connection& each) { return each.owes_a_completion(cq); };
    for (; count > 0 && std::ranges::any_of(connections_, owes); --count) take(cq, cq.wait(patience));
  }

  Dice dice_;
  Host hosts_[2];
  Pair marker_;
  std::list<Connection> connections_;
  std::uint64_t completions_ = 0;
};

void walk(Device& one, Device& other, std::uint64_t seed, std::uint32_t steps) {
  std::uint32_t step = 0;
  try {
    Walk walk{one, other, seed};
    for (; step < steps; ++step) walk.step();
    walk.finish();
    require(walk.completions() > steps / 4, "a walk that moves data");
  } catch (const std::exception& error) {
    ADD_FAILURE() << "--seed " << settings().seed << ", step " << step << ": " << error.what();
  }
}

bool offers_all_it_needs() {
  return offers(Capability::uc | Capability::ud | Capability::rdma_read | Capability::atomics |
                Capability::cq_resize);
}

// One seed always gives the same run here.
TEST_F_IF(RandomWalk, OnASteppedModel, on_model()) {
  auto card = open_stepped_model("seed=" + std::to_string(settings().seed));
  walk(card, card, settings().seed, 20000);
}

TEST_F_IF(RandomWalk, InTwoThreadsOnTheirOwnQueues, offers_all_it_needs()) {
  const std::uint32_t steps = on_model() ? 5000 : 1000;  // commands take longer behind VFIO
  const std::jthread second{walk, std::ref(device()), std::ref(peer()), ~settings().seed, steps};
  walk(device(), peer(), settings().seed, steps);
}

}  // namespace
}  // namespace barehca::conformance
