// RMPP, as the management channels of two cards exchange a request and its response in many packets.
// An input is an Exchange, and then Edits.
#include "lib/management/channel.hpp"
#include "lib/management/rmpp.hpp"
#include "tests/fuzz/meddler.hpp"
#include "tests/fuzz/neighbour.hpp"

namespace barehca::fuzz {
namespace {

using namespace std::chrono_literals;
namespace mad = wire::mad;
namespace rmpp = management::rmpp;
using barehca_private::Channel;
using barehca_private::Message;

/// Their headers differ in size.
constexpr std::array rmpp_classes{mad::Class::subnet_administration, mad::Class{0x06}, mad::Class{0x31}};

struct Exchange {
  u8 card;
  u8 kind;
  u8 request_units;
  u8 response_units;

  /// The longest transfer then takes more than one window.
  static constexpr u32 unit_bytes = 31;

  [[nodiscard]] mad::Class management_class() const { return rmpp_classes[kind % rmpp_classes.size()]; }

  /// The headers that `bytes` starts with, and then that much data.
  [[nodiscard]] std::vector<u8> with_data(std::vector<u8> bytes, u32 units) const {
    bytes.resize(rmpp::headers_size(management_class()).value());
    rmpp::field.active.write(bytes.data(), true);
    bytes.resize(bytes.size() + std::size_t{units} * unit_bytes, 'x');
    return bytes;
  }
};

void serve_transfers(Channel& server, const Exchange& exchange) {
  while (auto request = server.receive(SIZE_MAX)) {
    if (request->timed_out) continue;
    require(request->bytes.size() >= rmpp::headers_size(exchange.management_class()),
            "a message has all the headers of its class");
    request->bytes = exchange.with_data(std::move(request->bytes), exchange.response_units);
    mad::header.method.write(request->bytes.data(), mad::Method::get_response);
    accepts([&] { server.send(*request, {.timeout = 10ms, .retries = 1}); });
  }
}

/// The response, or the news that none came.
Message transfer(torture::Testbed& bed, const Exchange& exchange) {
  constexpr int most_rounds = 100;
  const u8 kind = value_of(exchange.management_class());
  Channel client{bed.client, 1};
  Channel server{bed.server, 1};
  client.add_agent({.management_class = kind, .whole_messages = true});
  server.add_agent({kind, 1, 1U << value_of(mad::Method::get), 0, true});

  const mad::Mad get = mad::make_request(exchange.management_class(), mad::Method::get, {});
  client.send({.peer = {.address = {.lid = bed.server.port(1).info().lid}, .qpn = Qpn{1}},
               .bytes = exchange.with_data({get.bytes.begin(), get.bytes.end()}, exchange.request_units)},
              {.timeout = 50ms, .retries = 2});
  for (int round = 0; !client.wait({}); ++round) {
    require(round < most_rounds, "a request ends, whatever the peer says");
    bed.run_drivers(round == 0 ? 1ms : 20ms);
    serve_transfers(server, exchange);
  }
  Message outcome = client.receive(SIZE_MAX).value();
  bed.run_drivers(41s);  // after which a transfer that was left unfinished is given up
  require(!client.receive(SIZE_MAX), "a request ends only once");
  return outcome;
}

void run_transfers(ConstBytes input) {
  Reader reader{input};
  const auto exchange = reader.take<Exchange>();
  torture::Testbed& bed = testbed_for(exchange.card);
  {
    const Meddler meddler{bed, reader.take_all<Edit>()};
    transfer(bed, exchange);
  }
  bed.run_drivers(1ms);
  require_unharmed(bed);
}

std::vector<Input> transfer_seeds() {
  constexpr u32 most_packets = 12;
  std::vector<Input> inputs;
  for (const Exchange exchange : {Exchange{0, 0, 0, 15}, Exchange{1, 1, 15, 1}, Exchange{3, 2, 8, 255}}) {
    torture::Testbed& bed = testbed_for(exchange.card);
    const Meddler counter{bed, {}};
    const Message response = transfer(bed, exchange);
    require(
        !response.timed_out && response.bytes == exchange.with_data(response.bytes, exchange.response_units),
        "a response arrives whole");
    Input start;
    append(start, exchange);
    for (Input& input : edits_of_each(start, std::min(counter.packets(), most_packets)))
      inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace

const Target transfers_target{"transfers", run_transfers, transfer_seeds};

}  // namespace barehca::fuzz
