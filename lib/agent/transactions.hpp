#pragma once

#include <map>

#include "lib/agent/service.hpp"

namespace barehca::agent {

/// Requests that wait for their responses.
class Transactions {
 public:
  using Sender = std::function<void(const Mad&, const Route&)>;

  explicit Transactions(Sender send) : send_{std::move(send)} {}

  void start(Mad request, const Route& route, Patience patience, MadService::Answer answer, Instant now);

  /// False if nothing waits for this response.
  bool finish(const Mad& response, u8 port);

  /// Sends again, or gives up, where the time has run out.
  void expire(Instant now);

  [[nodiscard]] Instant next_due() const;

 private:
  struct Pending {
    Mad request;
    Route route;
    Patience left;
    Instant deadline;
    MadService::Answer answer;
  };

  Sender send_;
  std::map<u64, Pending> pending_;
  u64 last_id_ = 0;
};

}  // namespace barehca::agent
