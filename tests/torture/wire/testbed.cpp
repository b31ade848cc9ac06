#include "tests/torture/wire/testbed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/model/embedded/control.hpp"

namespace barehca::torture {
namespace {

std::string name_on_a_new_cable(const std::string& profile, u64 seed) {
  static u32 cables = 0;
  return fmt::format("model:{},stepped,seed={},cable=testbed{}", profile, seed, ++cables);
}

/// Small tables make a card quicker to open, and leave its event queue at the smallest size.
Device open(const std::string& name) {
  constexpr u32 few = 256;
  return Device::open(name, {.profile = {.queue_pairs = few, .completion_queues = few},
                             .pages = Pages::ordinary,
                             .progress = Progress::manual});
}

}  // namespace

void Tap::inject(const wire::Headers& headers, ConstBytes payload) { inject(make_packet(headers, payload)); }

void Tap::receive(ConstBytes bytes) {
  wire::Packet packet;
  if (!admits || wire::parse(bytes, packet) != wire::ParseError::none || admits(packet)) inject(bytes);
}

std::vector<u8> make_packet(const wire::Headers& headers, ConstBytes payload) {
  std::vector<u8> bytes(wire::max_packet_size);
  std::ranges::copy(payload, wire::write_headers(bytes, headers, payload.size()).begin());
  bytes.resize(wire::seal(bytes));
  return bytes;
}

// A stepped card has no thread, so it is safe to use between calls to its driver.
model::Card& card_of(const Device& device) {
  model::Card* found = nullptr;
  model::embedded::Control::of(*device.model()).with_card([&](model::Card& card) { found = &card; });
  return *found;
}

Testbed::Testbed(const std::string& profile, u64 seed)
    : name{name_on_a_new_cable(profile, seed)},
      server{open(name)},
      client{open(name)},
      model{server.model()},
      to_client{card_of(client).port(1)},
      to_server{card_of(server).port(1)} {
  model->pull_cable(1);
  cable.emplace(card_of(server).world(), to_client, to_server);
  wait_active();
}

void Testbed::run_drivers(Timeout duration) {
  constexpr Timeout shortest_step = 50us;
  constexpr int growth = 8;
  for (Timeout step = shortest_step, passed{}; passed < duration;) {
    const u64 packets = cable->packets();
    client.progress();
    server.progress();
    run_cards(step);
    passed += step;
    step = cable->packets() == packets ? std::min(growth * step, duration - passed) : shortest_step;
  }
}

void Testbed::replug() {
  cable->unplug();
  run_drivers(1ms);
  cable->plug();
}

void Testbed::wait_active() const {
  constexpr Timeout virtual_patience = 5s;
  client.port(1).wait_active(virtual_patience);
  server.port(1).wait_active(virtual_patience);
}

}  // namespace barehca::torture
