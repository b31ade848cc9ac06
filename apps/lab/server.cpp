#include "apps/lab/server.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/wire/capture_file.hpp"

namespace barehca::lab {

Server::Server(const Options& options) : referee_{world_.rules(), options.allowed_rules} {
  if (options.profiles.size() > max_cards) {
    fail(std::errc::invalid_argument, "{} cards are too many; a guest holds {}", options.profiles.size(),
         max_cards);
  }
  for (u32 index = 0; index < options.profiles.size(); ++index) {
    connections_.push_back(std::make_unique<Connection>(
        options.profiles[index], Placement{index, options.root_ports}, world_, qtest_));
  }
  lay_cables(options.capture_path);
}

void Server::lay_cables(const std::string& capture_path) {
  const auto capture = capture_path.empty() ? nullptr : std::make_shared<wire::CaptureFile>(capture_path);
  for (std::size_t i = 0; i + 1 < connections_.size(); i += 2) {
    model::Card& first = connections_[i]->slot.card();
    model::Card& second = connections_[i + 1]->slot.card();
    for (u32 port = 1; port <= std::min(first.port_count(), second.port_count()); ++port) {
      cables_.emplace_back(world_, first.port(port), second.port(port)).capture(capture);
    }
  }
}

int Server::run(std::vector<std::string> qemu) {
  add_devices(qemu);
  Child child{std::move(qemu)};
  // With our copies of its ends closed, QEMU's exit ends every read.
  qtest_sockets_.theirs = {};
  meter_.close_qemu_end();
  for (const auto& connection : connections_) connection->sockets.theirs = {};
  serve();
  return child.wait();
}

void Server::add_devices(std::vector<std::string>& qemu) const {
  qemu.insert(qemu.end(), {"-chardev", fmt::format("socket,id=qtest,fd={}", qtest_sockets_.theirs.get()),
                           "-object", "qtest,id=qtest-server,chardev=qtest,log=none"});
  std::ranges::copy(meter_.qemu_arguments(), std::back_inserter(qemu));
  for (const auto& connection : connections_) {
    const auto arguments = connection->placement.qemu_arguments(connection->sockets.theirs.get());
    qemu.insert(qemu.end(), arguments.begin(), arguments.end());
  }
}

std::optional<Usage> Server::usage_of(u32 index) const {
  if (index >= connections_.size()) return std::nullopt;
  return connections_[index]->slot.usage();
}

void Server::serve() {
  std::vector<pollfd> watched;
  watched.reserve(connections_.size() + 2);
  for (const auto& connection : connections_) watched.push_back({connection->sockets.ours.get(), POLLIN});
  watched.push_back({meter_.descriptor(), POLLIN});
  watched.push_back({qtest_sockets_.ours.get(), POLLIN});

  for (;;) {
    wait_for_events(watched, run_cards());
    if (watched.back().revents != 0 && !qtest_.take_answers()) return;
    if (watched[connections_.size()].revents != 0 && !meter_.answer()) return;
    for (std::size_t i = 0; i < connections_.size(); ++i) {
      if (watched[i].revents != 0 && !serve_request(connections_[i]->sockets.ours, connections_[i]->slot))
        return;
    }
  }
}

/// Returns how long the cards can then be left alone.
std::optional<Duration> Server::run_cards() {
  const Instant now = std::chrono::steady_clock::now();
  world_.run(now);
  const auto due = world_.next_due();
  return due ? std::optional{std::max(*due - now, Duration::zero())} : std::nullopt;
}

}  // namespace barehca::lab
