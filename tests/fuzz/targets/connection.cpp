// The connection manager's packets, as two managers connect, reject, look up and disconnect.
// An input is a Start, and then Edits.
#include <barehca/connection.hpp>

#include "lib/cm/messages.hpp"
#include "tests/fuzz/meddler.hpp"
#include "tests/fuzz/neighbour.hpp"

namespace barehca::fuzz {
namespace {

using namespace std::chrono_literals;

enum Story : u8 { by_service_id, by_address, rejected, datagram_lookup, stories };

struct Start {
  u8 card;
  u8 story;
};

/// One side's manager and queue pair.
struct Party {
  Party(Device& device, Transport transport)
      : manager{device},
        pd{device.create_pd()},
        cq{device.create_cq({.depth = 1})},
        qp{pd.create_qp(transport, {.cq = cq, .sizes = {1, 1}})} {}

  ConnectionManager manager;
  ProtectionDomain pd;
  CompletionQueue cq;
  QueuePair qp;
  std::vector<Connection> connections;
  bool was_answered = false;
};

class Conversation {
 public:
  Conversation(torture::Testbed& bed, u8 story)
      : bed_{bed},
        story_{static_cast<Story>(story % stories)},
        client_{bed.client, transport()},
        server_{bed.server, transport()} {}

  /// Whether the client heard what the server had to say.
  bool run() {
    const Port from = bed_.client.port(1);
    const Port to = bed_.server.port(1);
    ListenOptions service{.transport = transport()};
    barehca::Target target{.path = PathRecord{from.gid(), to.gid(), from.info().lid, to.info().lid}};
    target.path->mtu = 1024;
    if (story_ == by_address) {
      service.address = target.address = SocketAddress::parse("10.0.0.1:7471");
      target.source = SocketAddress::parse("10.0.0.2:1");
    } else {
      service.service_id = target.service_id = 0x1234;
    }
    const Listener listener = server_.manager.listen(service);
    client_.connections.push_back(client_.manager.connect(client_.qp, target, terms));
    handle_events();
    client_.connections.front().disconnect();
    handle_events();
    return client_.was_answered;
  }

 private:
  static constexpr ConnectionOptions terms{
      .private_data = "hello", .message_timeout = 2ms, .message_retries = 2};

  [[nodiscard]] Transport transport() const {
    return story_ == datagram_lookup ? Transport::ud : Transport::rc;
  }

  void handle_events() {
    for (const Timeout pause : {100us, 100us, 5'000us, 5'000us}) {
      bed_.run_drivers(pause);
      for (Party* party : {&server_, &client_}) {
        while (auto event = party->manager.next_event()) handle(*party, *event);
      }
    }
  }

  void handle(Party& party, ConnectionEvent& event) {
    const Limits& limits = bed_.server.info().limits;
    require(event.initiator_depth <= limits.initiator_depth &&
                event.responder_resources <= limits.responder_depth,
            "no peer raises a depth above the card's limit");
    if (event.kind == (story_ == rejected ? ConnectionEventKind::rejected : ConnectionEventKind::established))
      party.was_answered = true;
    if (event.kind != ConnectionEventKind::request) return;
    Connection& request = party.connections.emplace_back(std::move(event.request));
    accepts([&] { story_ == rejected ? request.reject("no") : request.accept(party.qp, terms); });
  }

  torture::Testbed& bed_;
  Story story_;
  Party client_, server_;
};

/// Whatever parses can be written out and parsed again. Only the first time may that change it: LIDs beyond a
/// router and transports that we lack are never written.
void check_round_trip(ConstBytes payload) {
  if (payload.size() != wire::mad::Header::size) return;
  const auto message = cm::parse(wire::mad::Mad::from(payload.data()));
  if (!message) return;
  const auto again = cm::parse(cm::encode(*message));
  require(again && cm::parse(cm::encode(*again)) == again, "a message comes back from its own bytes");
}

/// A peer chooses the timeouts and the number of retries, but none of them may be endless.
void require_all_forgotten(torture::Testbed& bed) {
  constexpr int most_retries = 16;
  const ConnectionManager client{bed.client};
  const ConnectionManager server{bed.server};
  const auto held = [](const ConnectionCounters& counts) { return counts.open + counts.remembered; };
  for (int round = 0; held(client.counters()) + held(server.counters()) > 0; ++round) {
    require(round < 4 * most_retries, "a connection that is over is forgotten in the end");
    bed.run_drivers(60s);
  }
}

void run_connection(ConstBytes input) {
  Reader reader{input};
  const auto start = reader.take<Start>();
  torture::Testbed& bed = testbed_for(start.card);
  {
    const Meddler meddler{bed, reader.take_all<Edit>(), check_round_trip};
    Conversation{bed, start.story}.run();
  }
  require_all_forgotten(bed);
  require_unharmed(bed);
}

std::vector<Input> connection_seeds() {
  std::vector<Input> inputs;
  for (u8 story = 0; story < stories; ++story) {
    torture::Testbed& bed = testbed_for(story);
    const Meddler counter{bed, {}};
    require(Conversation{bed, story}.run(), "a request is answered");
    for (Input& input : edits_of_each({story, story}, counter.packets())) inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace

const Target connection_target{"connection", run_connection, connection_seeds};

}  // namespace barehca::fuzz
