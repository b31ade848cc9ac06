#pragma once

#include <vector>

#include "apps/barehca/bench/workload.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::cli::bench {

struct Greeting {
  std::string device;
  bool model = false;
  Workload workload;
  std::vector<Endpoint> endpoints;
};

struct Welcome {
  std::string device;
  bool model = false;
  std::vector<Endpoint> endpoints;
  Remote buffer;
  u64 buffer_bytes = 0;
};

/// The responder as the requester sees it: in this process, or behind a TCP connection.
class Peer : Immovable {
 public:
  virtual ~Peer() = default;

  /// Comes first, and once.
  virtual Welcome greet(const Greeting& greeting) = 0;

  virtual void prepare(const Round& round) = 0;

  /// Lends the thread to a responder that has none. True if it had something to do.
  virtual bool poll() { return false; }

  /// Waits until the round has arrived, and checks it if the workload says so.
  virtual Verdict check() = 0;

  virtual void finish() {}
};

}  // namespace barehca::cli::bench
