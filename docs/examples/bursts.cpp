#include <barehca/barehca.hpp>
#include <iostream>
#include <numeric>
namespace ib = barehca;

constexpr std::uint32_t count = 32;
constexpr std::uint32_t bytes = sizeof(std::uint64_t);

int main(int argc, char** argv) try {
  auto device = ib::Device::open(argc > 1 ? argv[1] : "");
  device.port(1).wait_active(std::chrono::seconds{5});
  std::array<std::uint64_t, count> outbox{}, inbox{};
  std::iota(outbox.begin(), outbox.end(), 1);
  auto pd = device.create_pd();
  auto source = pd.register_memory(outbox);
  auto target = pd.register_memory(inbox);
  auto cq = device.create_cq({.depth = 1});
  auto client = pd.create_rc({.cq = cq, .sizes = {.send_depth = count}});
  auto server = pd.create_rc({.cq = cq, .sizes = {.receive_depth = count}});
  cq.fit();  // now it holds all that both queue pairs could complete

  std::array<ib::Receive, count> receives;
  std::array<ib::Send, count> sends;
  for (std::uint32_t i = 0; i < count; ++i) {
    receives[i] = {.id = i, .into = target.slice(i * bytes, bytes)};
    sends[i] = {.id = i, .from = source.slice(i * bytes, bytes), .flags = ib::Flags::unsignalled};
  }
  sends.back().flags = ib::Flags::none;  // one completion frees the slots of the whole burst
  ib::check(server.post(receives));

  // Two hosts would send each other these lines.
  client.connect(ib::Endpoint::parse(server.endpoint().serialize()));
  server.connect(ib::Endpoint::parse(client.endpoint().serialize()));
  ib::check(client.post(sends));

  std::array<ib::Completion, 16> done;
  for (std::size_t left = count + 1; left > 0;) {
    const std::size_t found = cq.poll(done);
    for (const ib::Completion& completion : std::span{done}.first(found)) ib::check(completion);
    left -= found;
  }
  std::cout << (inbox == outbox ? "received\n" : "mismatch\n");
} catch (const ib::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
