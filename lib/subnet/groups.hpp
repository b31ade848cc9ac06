#pragma once

#include "lib/subnet/joined_group.hpp"

namespace barehca::subnet {

/// The multicast groups that one port is in, or is joining or leaving.
class Groups : Immovable {
 public:
  static constexpr std::size_t capacity = 4096;

  Groups(const LocalPort& port, SaClient& client) : port_{port}, client_{client} {}

  /// For making a Member.
  std::shared_ptr<JoinedGroup> find_or_add(const Gid& gid, const JoinOptions& options);

  void join_again();
  void lose(const std::optional<Error>& error = {});
  Instant progress(Instant now);

 private:
  const LocalPort& port_;
  SaClient& client_;
  std::vector<std::shared_ptr<JoinedGroup>> groups_;
};

}  // namespace barehca::subnet
