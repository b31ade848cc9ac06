// What all of a process's ids share: the card, its address, one lock and one thread.
#pragma once

#include <condition_variable>

#include "lib/compat/rdmacm/bindings.hpp"
#include "lib/compat/rdmacm/workers.hpp"

namespace barehca::rdmacm {

/// It is never destroyed, since other threads may go on calling during the exit. Its lock is taken before any
/// of the libibverbs drop-in's, and every call but the first four needs it.
class Host : Immovable {
 public:
  /// Opens the card and waits for a port, unless this process has. Refuses with ENODEV if there is no card.
  static Host& current();

  /// The one of these that is still there, or null. Programs destroy a channel while a thread still reads it.
  static std::shared_ptr<Channel> find(rdma_event_channel* channel) noexcept;

  /// True in a child of fork(), which must touch none of it.
  [[nodiscard]] bool is_inherited() const noexcept { return inherited_; }

  /// Runs `action` under the lock, and gives its errno value.
  int control(const std::function<void()>& action) noexcept;

  [[nodiscard]] ibv_context* context() const noexcept { return context_; }
  [[nodiscard]] ibv_pd* default_pd() const noexcept { return default_pd_; }
  [[nodiscard]] const Limits& limits() const noexcept { return card_.limits; }
  [[nodiscard]] const std::optional<IpAddress>& ip() const noexcept { return card_.ip; }

  // These two refuse once the program is exiting.
  [[nodiscard]] const std::shared_ptr<Port>& port() const;
  [[nodiscard]] ConnectionManager& manager();

  std::shared_ptr<Channel> create_channel();

  /// Null for null.
  [[nodiscard]] std::shared_ptr<Channel> share(rdma_event_channel* channel) const;

  /// Closes the ids that are still on it.
  void destroy(Channel& channel);
  void forget(Channel& channel);

  Id& add(std::shared_ptr<Id> id);
  void remove(Id& id);

  void set_connection(Id& id, Connection connection);
  [[nodiscard]] Id* owner_of(ConnectionId connection) const;

  void acknowledge(Id& id);

  /// It lets go of the lock meanwhile.
  void wait_until_acknowledged(const Id& id);

  using Finish = std::function<void(Id&)>;
  using Lookup = std::function<Finish(Port&)>;

  /// Runs `lookup` on another thread, with no lock. Then, if the id is still open, it runs the lookup's
  /// result under the lock, or `failed` with the errno value for what either threw.
  void in_background(Id& id, Lookup lookup, std::function<void(Id&, int)> failed);

 private:
  struct Card {
    ConnectionManager manager;
    std::shared_ptr<Port> port;
    Limits limits;
    std::optional<IpAddress> ip;
  };

  Host();

  static Card open_card();
  void run();
  void shut_down();

  [[gnu::destructor]] static void shut_down_current() noexcept;
  static void disown_current() noexcept;

  ibv_context* context_;
  ibv_pd* default_pd_;
  Card card_;

 public:
  const Directory directory;  ///< Needs no lock.
  Bindings bindings{directory};
  Watches watches;

 private:
  std::optional<Watches::Watch> arrivals_;
  Workers workers_;
  std::map<const Id*, std::shared_ptr<Id>> ids_;
  std::map<ConnectionId, Id*> connections_;
  std::condition_variable_any acknowledged_;
  bool inherited_ = false;
};

}  // namespace barehca::rdmacm
