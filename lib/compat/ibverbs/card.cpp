#include "lib/compat/ibverbs/card.hpp"

#include <cstdio>
#include <cstdlib>

#include "lib/compat/ibverbs/threads.hpp"

namespace barehca::ibverbs {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<Card*> cards;
};

/// Never destroyed: it is needed after the static objects are gone.
Registry& registry() {
  static auto& only = *new Registry;
  return only;
}

Device open_or_explain(const std::string& name, Opening opening) {
  const auto log = [](LogLevel level, std::string_view line) {
    if (level <= LogLevel::warning) warn(line);
  };
  try {
    return Device::open(name, {.subnet_manager = opening.subnet_manager, .log = log});
  } catch (const Error& error) {
    warn(error.what());
    throw;
  }
}

Listed list_entry(const DeviceInfo& info, Card& card) {
  Listed entry{{.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB}, {}, &card};
  std::snprintf(entry.name, sizeof entry.name, "%s", device_name(info));
  std::snprintf(entry.dev_name, sizeof entry.dev_name, "barehca0");
  // No such folders exist. The usual ones may, for a card that the kernel drives.
  std::snprintf(entry.dev_path, sizeof entry.dev_path, "/sys/class/barehca_verbs/%s", entry.dev_name);
  std::snprintf(entry.ibdev_path, sizeof entry.ibdev_path, "/sys/class/barehca/%s", entry.name);
  return entry;
}

void release(Object& object) {
  std::optional<GroupLock::Guard> guard;
  if (GroupLock* const lock = object.group()) guard.emplace(*lock);
  object.release();
}

}  // namespace

Card::Card(std::string name, Opening opening)
    : name_{std::move(name)},
      device_{open_or_explain(name_, opening)},
      info_{device_.info()},
      listed_{list_entry(info_, *this)} {}

Card& Card::chosen(Opening opening) {
  const char* const name = secure_getenv("BAREHCA_DEVICE");
  return named(name != nullptr ? name : "", opening);
}

Card& Card::named(const std::string& name, Opening opening) {
  [[maybe_unused]] static const int watching =
      pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); }, disown_all);
  const std::scoped_lock lock{registry().mutex};
  for (Card* card : registry().cards) {
    if (card->name_ == name && !card->inherited_) return *card;
  }
  return *registry().cards.emplace_back(new Card{name, opening});
}

Card* Card::at(std::string_view path) {
  const std::scoped_lock lock{registry().mutex};
  for (Card* card : registry().cards) {
    if (card->listed_.ibdev_path == path && !card->inherited_) return card;
  }
  return nullptr;
}

void Card::disown_all() noexcept {
  for (Card* card : registry().cards) card->inherited_ = true;
  registry().mutex.unlock();
}

int Card::control(const std::function<void()>& action) noexcept {
  return error_of([&] {
    require(!inherited_, EPERM);
    const std::scoped_lock lock{mutex_};
    require(!closed_, EIO);
    action();
  });
}

void Card::start() {
  if (events_) return;
  wait_for_a_port(device_);
  events_.emplace(device_);
}

void Card::adopt(std::unique_ptr<Object> object, const std::function<void()>& fill) {
  Object& adopted = *object;
  adopted.serial = ++serials_;
  objects_.emplace(adopted.serial, std::move(object));
  try {
    fill();
  } catch (...) {
    adopted.parents.clear();
    remove(adopted);
    throw;
  }
  for (Object* parent : adopted.parents) ++parent->children;
}

void Card::remove(Object& object) {
  events_->forget(object);
  release(object);
  for (Object* parent : object.parents) --parent->children;
  objects_.erase(std::uint64_t{object.serial});
}

int Card::destroy(Object& object) noexcept {
  if (inherited_ || closed_) return 0;
  const int error = control([&] {
    require(!object.is_busy(), EBUSY);
    events_->forget(object);
  });
  if (error != 0) return error;
  // With no lock, as the thread that has the event may use the object before it acknowledges.
  error_of([&] { events_->wait_until_acknowledged(object); });
  return control([&] { remove(object); });
}

int Card::close(Context& context) noexcept {
  if (inherited_ || closed_) return 0;
  return control([&] {
    std::vector<Object*> owned;
    for (const auto& [serial, object] : objects_) {
      if (&object->owner == &context) owned.push_back(object.get());
    }
    for (Object* object : owned) remove(*object);
  });
}

// The exit may come from a signal handler that interrupted one of our calls, whose lock is then never
// freed. In that case the card is left to the kernel, as if the process had been killed.
void Card::shut_down() noexcept {
  const ExitPatience patience;
  std::unique_lock lock{mutex_, std::defer_lock};
  if (!patience.until([&] { return lock.try_lock(); })) return;
  closed_ = true;
  if (events_ && !patience.until([&] { return events_->try_stop(); })) return;
  for (const auto& [serial, object] : objects_) {
    GroupLock* const group = object->group();
    if (group != nullptr && !patience.until([&] { return group->try_close(); })) return;
  }
  for (const auto& [serial, object] : objects_) object->release();
  device_ = {};
}

// This runs after the program's own exit handlers and destructors, which may still use the card.
void Card::shut_down_all() noexcept {
  const std::unique_lock lock{registry().mutex, std::try_to_lock};
  if (!lock) return;
  for (Card* card : registry().cards) {
    if (!card->inherited_) card->shut_down();
  }
}

}  // namespace barehca::ibverbs
