#include <barehca/barehca.hpp>
#include <future>
#include <iostream>
#include <map>
namespace ib = barehca;
constexpr std::chrono::seconds patience{60};

struct Client {
  ib::QueuePair qp;
  ib::Connection connection;
};

// Serves any number of clients, until the last has left.
void serve(ib::Device& device, ib::ConnectionManager& manager) {
  auto pd = device.create_pd();
  auto cq = device.create_cq();
  std::map<ib::ConnectionId, Client> clients;
  while (auto event = manager.next_event(patience)) {
    if (event->kind == ib::ConnectionEventKind::established) continue;
    if (event->kind != ib::ConnectionEventKind::request) {
      clients.erase(event->connection);  // rejected, unreachable or disconnected
      if (clients.empty()) return;
    } else if (!event->private_data.starts_with("version 1\n")) {
      event->request.reject("I speak only version 1");
    } else {
      Client client{pd.create_rc({.cq = cq, .allow = ib::Access::remote_read}), std::move(event->request)};
      try {
        client.connection.accept(client.qp, {.private_data = "welcome", .responder_resources = 4});
        clients.emplace(event->connection, std::move(client));
      } catch (const ib::Error& error) {
        if (error.code() != std::errc::connection_aborted) throw;  // else the client has given up
      }
    }
  }
}

void visit(ib::Device& device) {
  auto pd = device.create_pd();
  auto cq = device.create_cq();
  auto qp = pd.create_rc({.cq = cq});
  ib::ConnectionManager manager{device};
  const ib::Target server{.address = ib::SocketAddress::parse("10.0.0.1:7471")};
  auto connection = manager.connect(qp, server, {.private_data = "version 1\n"});
  connection.wait_established(patience);
  const ib::ConnectionInfo info = connection.info();
  std::cout << info.private_data.c_str() << ", with " << info.initiator_depth << " reads in flight\n";
}

int main(int argc, char** argv) try {
  auto device = ib::Device::open(argc > 1 ? argv[1] : "");
  device.port(1).set_ip(ib::IpInterface::parse("10.0.0.1/24"));
  device.port(1).wait_active(patience);
  ib::ConnectionManager manager{device};
  const auto listener = manager.listen({.address = ib::SocketAddress::parse(":7471")});
  auto client = std::async(std::launch::async, visit, std::ref(device));
  serve(device, manager);
  client.get();
} catch (const ib::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
