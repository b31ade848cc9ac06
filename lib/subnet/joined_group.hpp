#pragma once

#include <barehca/subnet.hpp>
#include <set>

#include "lib/subnet/sa_client.hpp"

namespace barehca::subnet {

class JoinedGroup;

/// One user of a group. Make, use and destroy it under the loop's lock.
class Member : Immovable {
 public:
  /// At most one of the two.
  struct Standing {
    std::optional<Group> group;
    std::optional<Error> refusal;
  };

  Member(std::shared_ptr<JoinedGroup> group, bool send_only, std::function<void()> on_change = {});
  ~Member();

  [[nodiscard]] const JoinedGroup& group() const { return *group_; }
  [[nodiscard]] const Standing& standing() const { return standing_; }

 private:
  friend JoinedGroup;
  void update();

  const std::shared_ptr<JoinedGroup> group_;
  const bool send_only_;
  const std::function<void()> on_change_;
  Standing standing_;
};

/// A port's place in one multicast group. It keeps what the subnet manager holds in step with what the
/// members want, by one request at a time.
class JoinedGroup : Immovable {
 public:
  /// It may be created like `pattern`, unless that is null.
  JoinedGroup(const LocalPort& port, SaClient& client, const Gid& gid, const JoinOptions& options,
              std::shared_ptr<JoinedGroup> pattern);

  [[nodiscard]] const Gid& gid() const { return gid_; }
  [[nodiscard]] u16 pkey_index() const { return pkey_index_; }

  /// For a later member that may create the group, where the earlier ones may not.
  void allow_creation(std::shared_ptr<JoinedGroup> pattern, std::optional<u32> qkey);

  /// It has no members, and the manager knows so.
  [[nodiscard]] bool is_left() const { return members_.empty() && maybe_held_ == 0; }

  /// The manager may have forgotten the port. Members keep what they have until it answers.
  void join_again();

  /// The link is down, or with an error, the card is.
  void lose(const std::optional<Error>& error);

  Instant progress(Instant now);

 private:
  friend Member;
  enum class Role : u8 { none, sender, member };

  /// One way of asking, of those that are tried in turn.
  struct Attempt {
    u8 join_state;
    bool creates;
  };

  [[nodiscard]] Role wanted() const;
  [[nodiscard]] bool is_settled() const { return !stale_ && (group_ || refusal_); }
  [[nodiscard]] std::optional<Attempt> attempt(Role role, u32 number) const;
  [[nodiscard]] Mad request(mad::Method method, const Attempt& way) const;
  void join(Role role);
  bool take_grant(Role role, u8 join_state, const Mad& response);
  void take_refusal(Role role, u16 status);
  void leave(u8 join_state);
  void tell_members();

  const LocalPort& port_;
  SaClient& client_;
  Gid gid_;
  const u16 pkey_index_;
  std::optional<u32> qkey_;
  std::optional<Member> pattern_;
  std::set<Member*> members_;

  std::optional<Group> group_;
  std::optional<Error> refusal_;
  Role role_ = Role::none;  // what group_ was granted for
  bool stale_ = false;      // and that was by a manager that may be gone
  u8 join_state_ = 0;       // the bit that it was granted with
  u8 maybe_held_ = 0;       // every bit that was asked for, and neither refused nor given back

  SaClient::Ticket asked_;
  Role asked_for_ = Role::none;  // none for a leave
  u32 attempts_ = 0;
  Instant retry_at_{};
  Duration retry_pause_{};
};

}  // namespace barehca::subnet
