// Usage: ethdev-far-ends COUNT DEVICE [DEVICE]
// Stands at both far ends of a program that forwards between two DPDK ports: on two cards, or on the two
// ports of one. It sends COUNT datagrams each way, and fails unless just those come out, whole and in order.
#include <cstdio>
#include <thread>

#include "tests/ethdev/host.hpp"

namespace barehca::ethdev::test {
namespace {

constexpr u16 probe_type = 0x88b5;
constexpr u16 data_type = 0x88b6;

/// Few enough that no queue on the way overflows.
constexpr u32 window = 48;

/// Sizes from 0 to Ethernet's 1500.
Packet numbered(u32 number) { return datagram(data_type, pattern(1500 - number * 250 % 1501, number)); }

/// Until then the program may still be starting.
void probe(Host& from, Host& to) {
  wait_until("the program to forward", [&] {
    from.send(from.everyone(), datagram(probe_type, pattern(46)));
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    return to.poll().has_value();
  });
}

/// Leaves out the probes that were still on their way.
Host::Arrival next_data(Host& at) {
  for (;;) {
    Host::Arrival arrival = at.receive();
    if (arrival.datagram != datagram(probe_type, pattern(46))) return arrival;
  }
}

void pass(Host& from, Host& to, u32 count) {
  probe(from, to);
  for (u32 sent = 0, checked = 0; checked < count; ++checked) {
    while (sent < std::min(count, checked + window)) from.send(from.everyone(), numbered(sent++));
    if (next_data(to) != Host::Arrival{numbered(checked), to.broadcast_group()}) {
      throw std::runtime_error{"datagram " + std::to_string(checked) + " was lost or changed"};
    }
  }
  std::printf("%u datagrams checked\n", count);
}

void run(u32 count, std::span<char*> names) {
  std::vector<Device> devices;
  for (const char* name : names) devices.push_back(Device::open(name));
  Host left{devices.front()};
  Host right{devices.back(), static_cast<u8>(devices.size() == 1 ? 2 : 1)};
  pass(left, right, count);
  pass(right, left, count);
  if (left.poll() || right.poll()) throw std::runtime_error{"more came out than went in"};
}

}  // namespace
}  // namespace barehca::ethdev::test

int main(int argc, char** argv) try {
  if (argc < 3 || argc > 4) throw std::runtime_error{"give COUNT DEVICE [DEVICE]"};
  barehca::ethdev::test::run(static_cast<unsigned>(std::stoul(argv[1])), {argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "ethdev-far-ends: %s\n", error.what());
  return 1;
}
