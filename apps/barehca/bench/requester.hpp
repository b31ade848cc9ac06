#pragma once

#include <tuple>

#include "apps/barehca/bench/peer.hpp"
#include "apps/barehca/bench/side.hpp"

namespace barehca::cli::bench {

/// What the rounds of one size add up to.
struct Tally {
  Clock::duration elapsed{};
  std::vector<Clock::duration> round_trips;  ///< With Workload::latency.
  Verdict verdict;
};

/// The side that posts the requests and holds the clock.
class Requester {
 public:
  /// Greets the peer, which must outlive it, and connects to it.
  Requester(const Station& station, const Workload& workload, Peer& peer);

  [[nodiscard]] const Welcome& welcome() const { return welcome_; }

  /// By the transport, whatever the buffers hold.
  [[nodiscard]] u32 largest_message() const { return largest_message_; }

  /// Throws if the transport or the peer's buffer cannot take messages of that size.
  void check_size(u32 size) const;

  /// The longest round, up to `remaining` messages, that both sides can take.
  [[nodiscard]] Round plan(u64 first, u64 remaining, u32 size) const;

  void run(const Round& round, Tally& tally);

 private:
  /// One queue pair's progress through a round.
  struct Lane {
    u64 next_message = 0;
    u32 in_flight = 0;
  };

  template <class Kind>
  using Burst = std::array<Kind, burst_length>;

  void stream(const Round& round);
  Clock::duration round_trip(const Round& round, u64 message);
  void refill(const Round& round, u32 qp);

  /// Posts `message` and the following ones of its QP. Only the last is signalled.
  void post(const Round& round, u64 message, u32 count);
  template <class Make>
  void post_burst(const Round& round, u64 message, u32 count, Make make);

  Station station_;
  Workload workload_;
  Peer& peer_;
  Side side_;
  Welcome welcome_;
  u32 largest_message_;
  std::vector<Lane> lanes_;
  std::tuple<Burst<Write>, Burst<Read>, Burst<Send>, Burst<Datagram>, Burst<FetchAdd>> bursts_;
};

}  // namespace barehca::cli::bench
