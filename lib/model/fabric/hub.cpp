#include "lib/model/fabric/hub.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <cerrno>
#include <random>

#include "lib/base/fail.hpp"
#include "lib/pci/thread.hpp"

namespace barehca::model::fabric {
namespace {

/// A card takes four: its own, its ports' and its system image's.
constexpr u64 first_card_guid = SwitchAgent::guid + 0x10, guids_per_card = 4;

[[noreturn]] void fail_for_descriptors() {
  fail(std::errc::too_many_files_open, "a model switch has run out of file descriptors; raise `ulimit -n`");
}

std::unique_ptr<wire::CaptureFile> open_capture(const std::string& path) {
  return path.empty() ? nullptr : std::make_unique<wire::CaptureFile>(path);
}

bool has_ended(const Descriptor& process) {
  pollfd ended{.fd = process.get(), .events = POLLIN};
  return ::poll(&ended, 1, 0) > 0;
}

}  // namespace

std::string Hub::make_address() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}", entropy(), entropy());
}

Hub::Hub(std::string_view address, HubOptions options) : Hub{listen_at(address), std::move(options)} {}

Hub::Hub(HubOptions options) : Hub{Descriptor{}, std::move(options)} {}

Hub::Hub(Descriptor listener, HubOptions options)
    : options_{std::move(options)},
      listener_{std::move(listener)},
      changed_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)},
      switch_{backplane_, open_capture(options_.capture)} {
  if (!changed_) fail_for_descriptors();
  try {
    switch_thread_ = pci::start_library_thread("barehca-switch", [this] { run_switch(); });
    guest_thread_ = pci::start_library_thread("barehca-ports", [this] { watch_guests(); });
  } catch (...) {
    stop();
    throw;
  }
}

bool Hub::stop() noexcept {
  {
    const std::unique_lock lock = take_turn();
    stopping_ = true;
  }
  ::eventfd_write(changed_.get(), 1);
  backplane_.station(management_port).bell.force();
  for (std::thread* thread : {&guest_thread_, &switch_thread_}) {
    if (thread->joinable()) thread->join();
  }
  hear_guests();
  for (u32 port = 1; port <= last_port; ++port) {
    if (guests_[port].socket) dismiss(port);
  }
  switch_.serve();
  return switch_.capture_is_whole();
}

Descriptor Hub::connect() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_for_descriptors();
  const std::unique_lock lock = take_turn();
  admit(Descriptor{ends[0]});
  ::eventfd_write(changed_.get(), 1);
  return Descriptor{ends[1]};
}

/// A mutex is not fair: a busy switch would take it again and again, and keep new guests waiting.
std::unique_lock<std::mutex> Hub::take_turn() {
  const std::scoped_lock next_in_line{turnstile_};
  return std::unique_lock{mutex_};
}

void Hub::run_switch() {
  Station& station = backplane_.station(management_port);
  for (;;) {
    Instant due;
    {
      const std::unique_lock lock = take_turn();
      if (stopping_) return;
      due = switch_.serve();
      station.bell.arm();
    }
    if (station.callers == 0) station.bell.sleep(due);
    station.bell.disarm();
  }
}

void Hub::watch_guests() {
  std::unique_lock lock = take_turn();
  while (!stopping_) {
    std::vector<pollfd> watched{{changed_.get(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Guest& guest : guests_) {
      if (guest.socket)
        watched.insert(watched.end(), {{guest.socket.get(), POLLIN}, {guest.process.get(), POLLIN}});
    }
    lock.unlock();
    ::poll(watched.data(), watched.size(), -1);
    lock = take_turn();
    eventfd_t ignored = 0;
    ::eventfd_read(changed_.get(), &ignored);
    hear_guests();
    if (listener_) accept_guests();
  }
}

void Hub::accept_guests() {
  constexpr std::chrono::milliseconds pause_without_descriptors{50};
  if (Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    admit(std::move(socket));
  } else if (errno == EMFILE || errno == ENFILE) {
    std::this_thread::sleep_for(pause_without_descriptors);
  }
}

/// Ports are given in rotation, so that packets for a card that has just gone do not reach another.
void Hub::admit(Descriptor socket) {
  Welcome welcome{.version = Backplane::version};
  const std::optional<ucred> peer = peer_if_same_user(socket);
  if (!peer) {
    welcome.verdict = Verdict::other_user;
    return send_welcome(socket, welcome, nullptr);
  }
  hear_guests();  // which frees the port of a device that was closed a moment ago
  for (u32 step = 0; step < last_port && welcome.port == 0; ++step) {
    const u32 port = (last_port_given_ + step) % last_port + 1;
    if (!guests_[port].socket) welcome.port = port;
  }
  if (welcome.port == 0) {
    welcome.verdict = Verdict::full;
    return send_welcome(socket, welcome, nullptr);
  }

  last_port_given_ = welcome.port;
  welcome.tapped = options_.capture.empty() ? 0 : 1;
  welcome.node_guid = first_card_guid + guids_per_card * guests_so_far_++;
  welcome.seed = options_.seed;
  welcome.loss = options_.loss;
  switch_.set_occupied(welcome.port, true);
  send_welcome(socket, welcome, &memory_);
  guests_[welcome.port] = {std::move(socket),
                           Descriptor{static_cast<int>(::syscall(SYS_pidfd_open, peer->pid, 0))}, peer->pid};
}

void Hub::hear_guests() {
  for (u32 port = 1; port <= last_port; ++port) {
    if (guests_[port].socket && !hear(guests_[port])) dismiss(port);
  }
}

/// False if the guest has gone.
bool Hub::hear(const Guest& guest) const {
  constexpr u32 most_at_once = 1024;
  const bool ended = has_ended(guest.process);
  std::array<char, longest_report> text{};
  for (u32 heard = 0; heard < most_at_once; ++heard) {
    const ssize_t size = ::recv(guest.socket.get(), text.data(), text.size(), MSG_DONTWAIT);
    if (size <= 0) return size < 0 && errno == EAGAIN && !ended;
    if (options_.on_broken_rule) {
      options_.on_broken_rule(guest.process_id, {text.data(), static_cast<std::size_t>(size)});
    }
  }
  return true;
}

void Hub::dismiss(u32 port) {
  guests_[port] = {};
  switch_.set_occupied(port, false);
  backplane_.station(management_port).call(management_port);
}

}  // namespace barehca::model::fabric
