// The open card that all contexts of a process share, and the life of the objects on it.
#pragma once

#include "lib/compat/ibverbs/boundary.hpp"
#include "lib/compat/ibverbs/events.hpp"
#include "lib/compat/ibverbs/shared.hpp"

namespace barehca::ibverbs {

/// What the program is given for a card.
struct Listed : ibv_device {
  /// The real library's providers read what follows an ibv_device, to tell whether it is theirs.
  std::array<void*, 8> no_provider{};
  Card* card = nullptr;
};

/// It stays open until the process exits, so that its GUID and LID do not change between calls, and it is
/// never destroyed, since other threads may go on calling during the exit.
class Card : Immovable {
 public:
  /// Opens it unless this process has. If that fails, it says why on the standard error and throws.
  static Card& named(const std::string& name, Opening opening = {});

  /// The same, for the one that BAREHCA_DEVICE names.
  static Card& chosen(Opening opening = {});

  static Card& of(ibv_device* device) { return *static_cast<Listed*>(device)->card; }

  /// The one with that `ibdev_path`, or null.
  static Card* at(std::string_view path);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const DeviceInfo& info() const noexcept { return info_; }
  [[nodiscard]] ibv_device* listed() noexcept { return &listed_; }

  /// True in a child of fork(), which must touch none of it.
  [[nodiscard]] bool is_inherited() const noexcept { return inherited_; }

  /// Runs `action` under the card's lock, and gives its errno value.
  int control(const std::function<void()>& action) noexcept;

  /// The same, for a call that makes an object: `fill` completes it, and names its parents.
  template <class Made, class Owner, class Fill>
  Made* create(Owner& owner, Fill fill) noexcept {
    Made* made = nullptr;
    control([&] {
      auto object = std::make_unique<Made>(owner);
      Made& filled = *object;
      adopt(std::move(object), [&] { fill(filled); });
      made = &filled;
    });
    return made;
  }

  /// Refuses while it is busy, and waits until its events are acknowledged.
  int destroy(Object& object) noexcept;

  /// Destroys the context and whatever was left in it.
  int close(Context& context) noexcept;

  // These two only within control() or create().
  [[nodiscard]] Device& device() noexcept { return device_; }

  /// Before each context is made. The first time, it waits for a port and starts delivering events.
  void start();

  /// Once there has been a context.
  [[nodiscard]] Events& events() noexcept { return *events_; }

 private:
  Card(std::string name, Opening opening);

  void adopt(std::unique_ptr<Object> object, const std::function<void()>& fill);
  void remove(Object& object);
  void shut_down() noexcept;

  [[gnu::destructor]] static void shut_down_all() noexcept;
  static void disown_all() noexcept;

  std::string name_;
  Device device_;
  DeviceInfo info_;
  Listed listed_;
  std::optional<Events> events_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::unique_ptr<Object>, std::greater<>> objects_;  ///< By serial, children first.
  std::uint64_t serials_ = 0;
  std::atomic<bool> closed_ = false;
  bool inherited_ = false;
};

/// Card::control() for a queue, whose group is locked too.
template <class Queue, class Action>
int control_queue(Queue& queue, Action action) noexcept {
  return queue.card.control([&] {
    const GroupLock::Guard guard{queue.lock};
    action();
  });
}

}  // namespace barehca::ibverbs
