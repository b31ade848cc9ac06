#pragma once

#include <list>
#include <memory>

#include "lib/fabric/sa_format.hpp"
#include "lib/subnet/local_port.hpp"

namespace barehca::subnet {

namespace sa = fabric::sa;
namespace mad = wire::mad;
using mad::Mad;

/// Puts one port's questions to whichever subnet manager it has, until they are answered.
class SaClient : Immovable {
  struct Query;

 public:
  /// Called for each attempt, since the port's GID and P_Keys may have changed.
  using Request = std::function<Mad()>;

  /// Gets a success, or one of the class's own refusals. Returns false if it is malformed.
  using Answer = std::function<bool(const Mad& response)>;

  /// Dropping it withdraws the question.
  using Ticket = std::shared_ptr<Query>;

  explicit SaClient(const LocalPort& port) : port_{port} {}

  /// It goes out at the next progress().
  [[nodiscard]] Ticket ask(Request request, Answer answer);

  /// The manager has changed: asks everything again at once.
  void restart();

  Instant progress(Instant now);

 private:
  void send(const Ticket& query);
  void take(Query& query, const Mad* response);
  [[nodiscard]] agent::Route route() const;

  const LocalPort& port_;
  std::list<std::weak_ptr<Query>> queries_;  // the one that was sent longest ago comes first
  u64 last_flight_ = 0;
};

}  // namespace barehca::subnet
