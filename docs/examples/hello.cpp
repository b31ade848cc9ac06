#include <algorithm>
#include <barehca/barehca.hpp>
#include <iostream>
namespace ib = barehca;
constexpr std::chrono::seconds patience{60};
constexpr std::uint16_t service = 7000;
constexpr std::size_t message_bytes = 1024;

int main(int argc, char** argv) try {
  const bool sends = argc == 4;
  std::string text = sends ? argv[3] : "";
  if ((argc != 2 && !sends) || text.size() > message_bytes) {
    std::cerr << "Usage: hello OWN_IP/PREFIX [PEER_IP TEXT], with up to 1024 bytes of text\n";
    return 2;
  }
  text.resize(message_bytes);
  const auto own_ip = ib::IpInterface::parse(argv[1]);

  auto device = ib::Device::open("");  // what BAREHCA_DEVICE names, or else the first card
  auto pd = device.create_pd();
  auto region = pd.register_memory(text);
  auto cq = device.create_cq();
  auto qp = pd.create_rc({.cq = cq});
  ib::ConnectionManager manager{device};

  if (sends) {
    device.port(1).set_ip(own_ip);
    device.port(1).wait_active(patience);
    const ib::SocketAddress peer{ib::IpAddress::parse(argv[2]), service};
    auto connection = manager.connect(qp, {.address = peer});
    connection.wait_established(patience);
    ib::check(qp.post(ib::Send{.from = region.slice()}));
    ib::check(cq.wait(patience));  // the peer's card has acknowledged it
    return 0;
  }

  // It listens first, so that whoever finds the address finds the service too.
  const auto listener = manager.listen({.address = ib::SocketAddress{.port = service}});
  device.port(1).set_ip(own_ip);
  auto connection = std::move(manager.next_event(ib::Timeout::max()).value().request);
  ib::check(qp.post(ib::Receive{.into = region.slice()}));
  connection.accept(qp);
  ib::check(cq.wait(patience));
  std::string shown = text.substr(0, text.find('\0'));
  const auto could_steer_a_terminal = [](unsigned char c) { return c < ' ' || c > '~'; };
  std::ranges::replace_if(shown, could_steer_a_terminal, '?');
  std::cout << shown << '\n';

  // Closing the card now could lose the acknowledgement, so it waits for the sender to leave.
  while (const auto event = manager.next_event(patience)) {
    if (event->kind == ib::ConnectionEventKind::disconnected) break;
  }
} catch (const ib::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
