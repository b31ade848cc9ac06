#pragma once

#include <optional>

#include "apps/barehca/bench/peer.hpp"
#include "apps/barehca/bench/side.hpp"

namespace barehca::cli::bench {

/// The side that is written to, read from or sent to. It trusts nothing that the requester asks.
class Responder : public Peer {
 public:
  explicit Responder(const Station& station) : station_{station} {}

  Welcome greet(const Greeting& greeting) override;
  void prepare(const Round& round) override;
  bool poll() override;
  Verdict check() override;

  /// Whether messages of this round have yet to show up in the CQ.
  [[nodiscard]] bool expecting() const { return expected_ != 0; }
  [[nodiscard]] Seconds timeout() const { return station_.timeout; }

 private:
  void check_round(const Round& round) const;
  void arrived(const Completion& completion);
  [[nodiscard]] Verdict check_message(u64 message) const;
  [[nodiscard]] u8* payload_of(u64 message) const;
  [[nodiscard]] u32 header_bytes() const { return workload_.transport == Transport::ud ? grh_bytes : 0; }

  Station station_;
  Workload workload_;
  std::optional<Side> side_;
  std::optional<Round> round_;
  u32 expected_ = 0;
};

}  // namespace barehca::cli::bench
