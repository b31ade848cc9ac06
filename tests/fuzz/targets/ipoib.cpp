// IPoIB frames, and the subnet administration that comes before them, as two ports find each other by IP.
// An input is the choice of card, a frame after its 8-bit length, and then Edits.
#include "lib/ipoib/arp.hpp"
#include "tests/fuzz/meddler.hpp"
#include "tests/fuzz/neighbour.hpp"

namespace barehca::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr Timeout time_for_one_retry = 80ms;

void parse(ConstBytes bytes) {
  const Input exact{bytes.begin(), bytes.end()};  // so that a sanitizer sees a read past its end
  const auto frame = ipoib::parse_frame(exact);
  const auto packet = frame ? ipoib::parse_arp(frame->payload) : std::nullopt;
  if (!packet) return;
  std::array<u8, ipoib::Arp::size> written{};
  ipoib::write_arp(written.data(), *packet);
  require(ipoib::parse_arp(written) == packet, "an ARP packet comes back from its own bytes");
}

void check_path(const PathRecord& path) {
  constexpr Lid first_multicast{0xc000};
  require(path.destination_lid != Lid{} && path.destination_lid < first_multicast &&
              std::has_single_bit(path.mtu) && path.mtu <= wire::max_payload_size,
          "a path that is given to the program can be used");
}

/// False if some step failed.
bool converse(torture::Testbed& bed) {
  const IpInterface server_ip = IpInterface::parse("10.0.0.1/24");
  Port client = bed.client.port(1);
  Port server = bed.server.port(1);
  server.set_ip(server_ip);
  client.set_ip(IpInterface::parse("10.0.0.2/24"));
  const bool found = accepts([&] {
    const Gid gid = client.resolve(server_ip.address, time_for_one_retry);
    check_path(client.find_path(gid, time_for_one_retry));
    client.join({0xff, 0x12, 0x40, 0x1b}).wait(time_for_one_retry);
  });
  server.set_ip({});
  client.set_ip({});
  bed.run_drivers(1ms);
  return found;
}

void run_ipoib(ConstBytes input) {
  Reader reader{input};
  torture::Testbed& bed = testbed_for(reader.take<u8>());
  parse(reader.take_bytes(reader.take<u8>()));
  {
    const Meddler meddler{bed, reader.take_all<Edit>()};
    converse(bed);
  }
  bed.run_drivers(5s);
  require_unharmed(bed);
}

std::vector<Input> ipoib_seeds() {
  std::array<u8, ipoib::header_size + ipoib::Arp::size> frame{};
  ipoib::write_header(frame.data(), ipoib::type_arp);
  ipoib::write_arp(&frame[ipoib::header_size], {.sender = {Qpn{0x404}, {0xfe, 0x80, 1}}, .sender_ip = 1});
  Input start{0, frame.size()};
  append(start, frame);

  torture::Testbed& bed = testbed_for(0);
  const Meddler counter{bed, {}};
  require(converse(bed), "two ports find each other");
  std::vector<Input> inputs = edits_of_each(start, counter.packets());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].front() = static_cast<u8>(i);
  return inputs;
}

}  // namespace

const Target ipoib_target{"ipoib", run_ipoib, ipoib_seeds};

}  // namespace barehca::fuzz
