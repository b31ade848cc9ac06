#include <barehca/barehca.hpp>
#include <barehca/connection.hpp>
#include <future>
#include <iostream>
namespace ib = barehca;
using namespace std::chrono_literals;

void client(ib::Device& device) {
  auto pd = device.create_pd();
  auto cq = device.create_cq();
  auto qp = pd.create_rc({.cq = cq, .sizes = {.inline_bytes = 16}});
  ib::ConnectionManager manager{device};
  auto connection = manager.connect(qp, {.address = ib::SocketAddress::parse("10.0.0.1:7471")});
  connection.wait_established(30s);
  ib::check(qp.post(ib::Send{.from = ib::inline_bytes("connected", 10), .flags = ib::Flags::inline_data}));
  ib::check(cq.wait(30s));
}

// Takes one client's message, and prints it when the client has left.
void serve(ib::Device& device, ib::ConnectionManager& manager) {
  std::array<char, 16> inbox{};
  auto pd = device.create_pd();
  auto target = pd.register_memory(inbox);
  auto cq = device.create_cq();
  auto qp = pd.create_rc({.cq = cq});
  ib::Connection connection;
  while (auto event = manager.next_event(30s)) {
    if (event->kind == ib::ConnectionEventKind::request) {
      connection = std::move(event->request);
      ib::check(qp.post(ib::Receive{.into = target.slice()}));
      connection.accept(qp);
    } else if (event->kind == ib::ConnectionEventKind::disconnected) {
      ib::check(cq.wait(30s));
      std::cout << inbox.data() << '\n';
      return;
    }
  }
}

int main(int argc, char** argv) try {
  auto device = ib::Device::open(argc > 1 ? argv[1] : "");
  device.port(1).wait_active(30s);
  device.port(1).set_ip(ib::IpInterface::parse("10.0.0.1/24"));
  ib::ConnectionManager manager{device};
  const auto listener = manager.listen({.address = ib::SocketAddress::parse(":7471")});
  auto visit = std::async(std::launch::async, client, std::ref(device));
  serve(device, manager);
  visit.get();
} catch (const ib::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
