// Ends a stream to `streamer receive 10.0.0.1/24` with a checksum that cannot be right.
#include "apps/examples/example.hpp"

int main() {
  using namespace example;
  Node node;
  node.come_up_as(ib::IpInterface::parse("10.0.0.2/24"));
  std::uint64_t checksum = ~empty_hash;
  const auto region = node.pd.register_memory(&checksum, sizeof checksum);
  auto qp = node.pd.create_rc({.cq = node.cq});
  ib::check(qp.post(ib::Receive{}));
  auto connection = node.manager.connect(qp, {.address = ib::SocketAddress::parse("10.0.0.1:7002")});
  connection.wait_established(patience);
  ib::check(qp.post(ib::Write{.from = region.slice(),
                              .to = decode(connection.info().private_data),
                              .flags = ib::Flags::with_immediate | ib::Flags::unsignalled,
                              .immediate = ~0U}));
  ib::check(node.cq.wait(patience));
}
