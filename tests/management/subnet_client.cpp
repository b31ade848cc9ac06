// A program on the native API for the management suites.
//
//   subnet-client stay   prints its LID and then the library's log, for as long as it lives
//   subnet-client work   uses the subnet's services on two cards; after a line of input, does so again
#include <unistd.h>

#include <barehca/connection.hpp>
#include <iostream>

namespace {

using namespace barehca;
using namespace std::chrono_literals;

constexpr Timeout patience = 5min;
constexpr Gid group_gid{0xff, 0x12, 0, 0, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0, 42};
constexpr std::uint32_t grh_size = 40;

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error{what};
}

[[noreturn]] void stay() {
  const auto log = [](LogLevel level, std::string_view line) {
    if (level <= LogLevel::info) std::cerr << line << '\n';
  };
  const Device device = Device::open("", {.description = "resident \x1b[2J", .log = log});
  device.port(1).wait_active(patience);
  std::cout << "LID " << value_of(device.port(1).info().lid) << '\n' << std::flush;
  for (;;) pause();
}

struct Node {
  Node() { port.wait_active(patience); }

  Device device = Device::open("");
  Port port = device.port(1);
  ProtectionDomain pd = device.create_pd();
  std::array<char, grh_size + 8> buffer{};
  MemoryRegion region = pd.register_memory(buffer);
  Membership membership = port.join(group_gid);
};

void check_path(Node& from, Node& to) {
  const PathRecord path = from.port.find_path(to.port.gid(), patience);
  require(path.source_lid == from.port.info().lid && path.destination_lid == to.port.info().lid,
          "wrong path");
}

/// The switch forwards a group only to the ports that the manager knows to be in it.
void check_multicast(Node& from, Node& to) {
  auto receive_cq = to.device.create_cq();
  const Group joined = to.membership.wait(patience);
  auto receiver = to.pd.create_ud({.cq = receive_cq, .qkey = joined.qkey});
  receiver.attach(group_gid);
  check(receiver.post(Receive{.into = to.region.slice()}));

  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (Completion completion{}; receive_cq.poll({&completion, 1}) == 0; usleep(20'000)) {
    require(std::chrono::steady_clock::now() < deadline, "no multicast arrives");
    const Group group = from.membership.wait(patience);
    auto cq = from.device.create_cq();
    const auto address = from.pd.create_address(group.address());
    auto sender = from.pd.create_ud({.cq = cq});
    check(
        sender.post(Datagram{.from = from.region.slice(0, 8), .to = address.to(multicast_qpn, group.qkey)}));
    check(cq.wait(patience));
  }
}

ConnectionEvent next_of(ConnectionManager& manager, ConnectionEventKind kind) {
  auto event = manager.next_event(patience);
  if (!event || event->kind != kind) throw std::runtime_error{std::string{"no event: "} + describe(kind)};
  return std::move(*event);
}

/// ARP needs the broadcast group, and the connection a path.
void check_connection(Node& from, Node& to) {
  const SocketAddress address{to.port.ip().value().address, 7000};
  ConnectionManager server{to.device};
  ConnectionManager client{from.device};
  const Listener listener = server.listen({.address = address});
  auto server_cq = to.device.create_cq();
  auto client_cq = from.device.create_cq();
  auto responder = to.pd.create_rc({.cq = server_cq});
  auto requester = from.pd.create_rc({.cq = client_cq});
  check(responder.post(Receive{.into = to.region.slice()}));

  Connection outgoing = client.connect(requester, {.address = address});
  Connection incoming = next_of(server, ConnectionEventKind::request).request;
  incoming.accept(responder);
  outgoing.wait_established(patience);
  check(requester.post(Send{.from = from.region.slice()}));
  check(server_cq.wait(patience));
}

void work() {
  Node a;
  Node b;
  a.port.set_ip(IpInterface::parse("10.0.0.1/24"));
  b.port.set_ip(IpInterface::parse("10.0.0.2/24"));
  const auto use_services = [&] {
    check_path(a, b);
    check_multicast(a, b);
    check_connection(a, b);
  };
  use_services();
  for (Node* node : {&a, &b}) {
    while (node->device.next_event()) continue;
  }
  std::cout << "worked\n" << std::flush;
  std::cin.get();
  for (Node* node : {&a, &b}) {
    while (node->device.next_event(patience).value().kind != EventKind::port_reregister) continue;
  }
  use_services();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 2 ? argv[1] : "";
  if (mode == "stay") stay();
  require(mode == "work", "say stay or work");
  work();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "subnet-client: " << error.what() << '\n';
  return 1;
}
