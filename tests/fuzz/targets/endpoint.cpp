// The text of an endpoint, as a peer sends it.
#include <barehca/endpoint.hpp>

#include "tests/fuzz/target.hpp"

namespace barehca::fuzz {
namespace {

void run_endpoint(ConstBytes input) {
  Endpoint parsed;
  if (!accepts([&] { parsed = Endpoint::parse(text_of(input)); })) return;
  const std::string text = parsed.serialize();
  require_printable(text);
  require(Endpoint::parse(text) == parsed, "an endpoint comes back from its own text");
}

std::vector<Input> endpoint_seeds() {
  std::vector<Input> inputs;
  for (const Transport transport : {Transport::rc, Transport::uc, Transport::ud}) {
    const Endpoint sample{.transport = transport,
                          .lid = Lid{7},
                          .gid = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 2, 0xc9, 2, 0, 0, 1, 1},
                          .qpn = Qpn{0xc8040c},
                          .psn = 0xfffffe,
                          .mtu = 2048,
                          .qkey = 0x11111111,
                          .initiator_depth = 128,
                          .responder_depth = 16};
    inputs.push_back(input_of(sample.serialize()));
    inputs.push_back(input_of(" " + sample.serialize() + "\r\n"));
  }
  return inputs;
}

}  // namespace

const Target endpoint_target{"endpoint", run_endpoint, endpoint_seeds};

}  // namespace barehca::fuzz
