// The calls of Peer between two hosts, as one JSON object a line. docs/cli.md describes them.
// Neither side trusts the other: every value is checked for its type and range.
#pragma once

#include <memory>

#include "apps/barehca/bench/connection.hpp"
#include "apps/barehca/bench/responder.hpp"

namespace barehca::cli::bench {

std::unique_ptr<Peer> make_remote_peer(Connection connection);

struct Served {
  std::string device;  ///< The client's.
  bool model = false;
  Workload workload;
  Verdict verdict;  ///< Of what this side checked.
};

/// Answers one client until it has finished. If that fails, the client is told why.
Served serve(Connection& connection, Responder& responder);

}  // namespace barehca::cli::bench
