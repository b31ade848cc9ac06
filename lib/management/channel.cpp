#include "lib/management/channel.hpp"

#include <algorithm>
#include <array>

#include "lib/base/out_of_memory.hpp"
#include "lib/management/switchboard.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca_private {

using barehca::fail;
using barehca::fail_out_of_memory;
using barehca::u32;
using barehca::u8;
using barehca::detail::DeviceObject;
using barehca::detail::Internals;
using barehca::management::Inbox;
using barehca::management::Switchboard;

struct Channel::State {
  static constexpr u32 unused = 0;

  [[nodiscard]] std::shared_ptr<DeviceObject> usable_device() const {
    auto object = device.lock();
    if (!object || object->inherited()) {
      fail(std::errc::io_error, "this port's device has been closed, or belongs to the parent process");
    }
    return object;
  }

  u32& id_of(u32 agent) {
    if (agent >= ids.size() || ids[agent] == unused)
      fail(std::errc::invalid_argument, "there is no agent {}", agent);
    return ids[agent];
  }

  const std::weak_ptr<DeviceObject> device;
  const u8 port;
  const std::shared_ptr<Inbox> inbox = std::make_shared<Inbox>();
  std::array<u32, max_agents> ids{};  // the switchboard's, by agent number, and under its lock
};

Channel::Channel(const barehca::Device& device, u8 port) try {
  state_ = std::make_unique<State>(State{Internals::share(device), port});
  const auto object = state_->usable_device();
  barehca::verbs::check_port(object->info, "port", port);
  object->service<Switchboard>();  // so that the destructor cannot fail to make it
} catch (const std::bad_alloc&) {
  fail_out_of_memory("opening a management channel");
}

Channel::~Channel() {
  const auto device = state_->device.lock();
  if (!device || device->inherited()) return;
  const auto board = device->service<Switchboard>();
  for (const u32 id : state_->ids) board->remove(id);
}

u32 Channel::add_agent(const Registration& registration) try {
  const auto device = state_->usable_device();
  const auto board = device->service<Switchboard>();
  auto* const id = std::ranges::find(state_->ids, State::unused);
  if (id == state_->ids.end()) {
    fail(std::errc::not_enough_memory, "an open port holds {} agents; open it again for more", max_agents);
  }
  const auto number = static_cast<u32>(id - state_->ids.begin());
  *id = board->add(registration, {state_->port, state_->inbox, number});
  return number;
} catch (const std::bad_alloc&) {
  fail_out_of_memory("adding a management agent");
}

void Channel::remove_agent(u32 agent) {
  const auto device = state_->usable_device();
  const auto board = device->service<Switchboard>();
  board->remove(std::exchange(state_->id_of(agent), State::unused));
}

void Channel::send(const Message& message, Waiting waiting) try {
  const auto device = state_->usable_device();
  const auto board = device->service<Switchboard>();
  board->send(state_->id_of(message.agent), message, waiting);
} catch (const std::bad_alloc&) {
  fail_out_of_memory("sending a management message");
}

std::optional<Message> Channel::receive(std::size_t room) try {
  const auto device = state_->usable_device();
  return state_->inbox->take(room);
} catch (const std::bad_alloc&) {
  fail_out_of_memory("receiving a management message");
}

bool Channel::wait(barehca::Timeout timeout) {
  const Inbox& inbox = *state_->inbox;
  return state_->usable_device()->wait_until([&] { return inbox.has_news(); }, timeout, &inbox.signal());
}

int Channel::descriptor() const noexcept { return state_->inbox->signal().descriptor(); }

std::vector<std::uint16_t> pkeys_of(const barehca::Device& device, u8 port) try {
  DeviceObject& object = barehca::detail::object_of(device);
  barehca::verbs::check_port(object.info, "port", port);
  std::vector<std::uint16_t> pkeys(object.info.limits.pkeys);
  for (u32 index = 0; index < pkeys.size(); ++index) pkeys[index] = object.loop.agent().pkey(port, index);
  return pkeys;
} catch (const std::bad_alloc&) {
  fail_out_of_memory("reading the P_Key table");
}

std::string subnet_manager_file(const barehca::Device& device, u8 port) try {
  DeviceObject& object = barehca::detail::object_of(device);
  barehca::verbs::check_port(object.info, "port", port);
  return object.service<Switchboard>()->manager_file(port);
} catch (const std::bad_alloc&) {
  fail_out_of_memory("making the subnet manager's file");
}

}  // namespace barehca_private
