#pragma once

#include <barehca/subnet.hpp>

#include "lib/subnet/sa_client.hpp"
#include "lib/subnet/waiters.hpp"

namespace barehca::subnet {

/// Finds one port's paths. Callers that want the same at the same time share a query; nothing is cached.
class Paths : Immovable {
 public:
  Paths(const LocalPort& port, SaClient& client) : port_{port}, client_{client} {}

  void find(const Gid& destination, const PathOptions& options, Timeout timeout, Callback<PathRecord> done);
  void fail_all(const Error& error) { waiters_.fail_all(error); }
  Instant progress(Instant now);

 private:
  struct Question {
    Gid destination;
    u16 pkey_index;
    u64 service_id;

    auto operator<=>(const Question&) const = default;
  };

  [[nodiscard]] Mad request(const Question& question) const;
  [[nodiscard]] std::optional<Result<PathRecord>> decode(const Question& question, const Mad& response) const;
  bool take(const Question& question, const Mad& response);

  const LocalPort& port_;
  SaClient& client_;
  Waiters<Question, PathRecord> waiters_;
  std::map<Question, SaClient::Ticket> asked_;
};

}  // namespace barehca::subnet
