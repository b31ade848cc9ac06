#include "lib/compat/rdmacm/host.hpp"

#include <pthread.h>

#include <cstdlib>

#include "lib/compat/ibverbs/shared.hpp"
#include "lib/compat/ibverbs/threads.hpp"
#include "lib/compat/rdmacm/arrivals.hpp"

namespace barehca::rdmacm {
namespace {

struct Process {
  std::mutex mutex;
  Host* host = nullptr;
  std::map<const rdma_event_channel*, std::shared_ptr<Channel>> channels;
};

/// Never destroyed: it is needed after the static objects are gone.
Process& process() {
  static auto& only = *new Process;
  return only;
}

ibv_context* open_context() {
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list{
      checked(ibv_get_device_list(nullptr)), ibv_free_device_list};
  return checked(ibv_open_device(*list));
}

/// The address belongs to port 1. Without one, any port will do that is up.
Port choose_port(const Device& device) {
  if (device.port(1).ip()) return device.port(1);
  for (std::uint8_t number = 1; number <= device.info().ports; ++number) {
    if (device.port(number).info().state == PortState::active) return device.port(number);
  }
  return device.port(1);
}

std::string_view device_string() {
  const char* const name = secure_getenv("BAREHCA_DEVICE");
  return name != nullptr ? name : "";
}

}  // namespace

Host::Host()
    : context_{open_context()},
      default_pd_{checked(ibv_alloc_pd(context_))},
      card_{open_card()},
      directory{device_string(), card_.ip} {
  arrivals_.emplace(watches, card_.manager.event_descriptor(), [this] { deliver_arrivals(*this); });
  ibverbs::start_thread("barehca-rdmacm", [this] { run(); });
}

Host::Card Host::open_card() {
  Card card;
  ibverbs::with_device([&](Device& device) {
    card = {ConnectionManager{device}, std::make_shared<Port>(choose_port(device)), device.info().limits};
  });
  if (const auto interface = card.port->ip()) card.ip = interface->address;
  return card;
}

Host& Host::current() {
  // This comes first so that fork() takes our lock before that of the libibverbs drop-in, as we do.
  require(error_of([] { ibverbs::with_device([](Device&) {}); }) == 0, ENODEV);
  [[maybe_unused]] static const int watching =
      pthread_atfork([] { process().mutex.lock(); }, [] { process().mutex.unlock(); }, disown_current);
  const std::scoped_lock lock{process().mutex};
  if (process().host == nullptr) process().host = new Host;
  return *process().host;
}

std::shared_ptr<Channel> Host::find(rdma_event_channel* channel) noexcept {
  const std::scoped_lock lock{process().mutex};
  const auto found = process().channels.find(channel);
  return found == process().channels.end() ? nullptr : found->second;
}

int Host::control(const std::function<void()>& action) noexcept {
  return error_of([&] {
    require(!inherited_, EPERM);
    const std::scoped_lock lock{process().mutex};
    action();
  });
}

void Host::run() {
  while (const auto tag = watches.wait()) control([&] { watches.handle(*tag); });
}

const std::shared_ptr<Port>& Host::port() const {
  require(card_.port != nullptr, EIO);
  return card_.port;
}

ConnectionManager& Host::manager() {
  require(static_cast<bool>(card_.manager), EIO);
  return card_.manager;
}

std::shared_ptr<Channel> Host::create_channel() {
  auto channel = std::make_shared<Channel>(*this);
  process().channels[channel.get()] = channel;
  return channel;
}

std::shared_ptr<Channel> Host::share(rdma_event_channel* channel) const {
  if (channel == nullptr) return nullptr;
  const auto found = process().channels.find(channel);
  require(found != process().channels.end(), EBADF);
  require(&found->second->host == this, EPERM);
  return found->second;
}

void Host::destroy(Channel& channel) {
  for (const auto& [key, id] : std::map{ids_}) {  // closing a listener removes others
    if (id->queue.get() == &channel) id->close();
  }
  forget(channel);
}

void Host::forget(Channel& channel) { process().channels.erase(&channel); }

Id& Host::add(std::shared_ptr<Id> id) {
  Id& added = *id;
  ids_[&added] = std::move(id);
  return added;
}

void Host::remove(Id& id) {
  id.close();
  if (id.synchronous) forget(*id.queue);
  ids_.erase(&id);
}

void Host::set_connection(Id& id, Connection connection) {
  if (id.connection) connections_.erase(id.connection.id());
  id.connection = std::move(connection);
  if (id.connection) connections_[id.connection.id()] = &id;
}

Id* Host::owner_of(ConnectionId connection) const {
  const auto found = connections_.find(connection);
  return found == connections_.end() ? nullptr : found->second;
}

void Host::acknowledge(Id& id) {
  --id.unacknowledged;
  acknowledged_.notify_all();
}

void Host::wait_until_acknowledged(const Id& id) {
  acknowledged_.wait(process().mutex, [&] { return id.unacknowledged == 0; });
}

void Host::in_background(Id& id, Lookup lookup, std::function<void(Id&, int)> failed) {
  workers_.submit([this, id = id.shared_from_this(), port = port(), lookup = std::move(lookup),
                   failed = std::move(failed)]() mutable {
    Finish finish;
    int error = error_of([&] { finish = lookup(*port); });
    // The program may exit as soon as it hears, and the card is shut down only if nobody holds it.
    lookup = nullptr;
    port = nullptr;
    control([&] {
      if (id->stage == Stage::closed) return;
      if (error == 0) error = error_of([&] { finish(*id); });
      if (error != 0) failed(*id, error);
    });
  });
}

void Host::shut_down() {
  for (const auto& [key, id] : std::map{ids_}) id->close();
  arrivals_.reset();
  card_.manager = {};
  card_.port = nullptr;
}

// Peers are told that their connections are over, as the kernel tells them. If the exit comes from a signal
// handler that interrupted one of our calls, the lock is never freed, and it is as if the process were
// killed.
void Host::shut_down_current() noexcept {
  std::unique_lock lock{process().mutex, std::defer_lock};
  if (!ibverbs::ExitPatience{}.until([&] { return lock.try_lock(); })) return;
  if (Host* const host = process().host) error_of([&] { host->shut_down(); });
}

void Host::disown_current() noexcept {
  if (Host* const host = std::exchange(process().host, nullptr)) {
    host->inherited_ = true;
    for (const auto& [key, id] : host->ids_) {
      if (id->service != nullptr) id->service->entry->abandon();
    }
  }
  process().mutex.unlock();
}

}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

ibv_context** rdma_get_devices(int* num_devices) {
  ibv_context** const list = pointer_from([] {
    ibv_context* const context = Host::current().context();
    return new ibv_context* [2] { context, nullptr };
  });
  if (num_devices != nullptr) *num_devices = list != nullptr ? 1 : 0;
  return list;
}

void rdma_free_devices(ibv_context** list) { delete[] list; }
