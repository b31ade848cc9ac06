// A thousand connections come and go on a cable that mistreats management packets.
#include "lib/model/core/random.hpp"
#include "lib/model/embedded/control.hpp"
#include "tests/connection/hosts.hpp"
#include "tests/torture/torture.hpp"

namespace barehca::test {
namespace {

/// Connections take turns at how they end.
enum class Ending : u8 { client_disconnects, server_disconnects, both_disconnect, client_destroys, count };

class Churn : public Connections, public testing::WithParamInterface<std::string> {
 protected:
  static constexpr u32 at_once = 64;

  struct Visit {
    u32 number;
    Side side;
  };

  /// What one program holds, and the events that it has had for each connection.
  struct Program {
    Host& host;
    std::map<ConnectionId, Visit> visits;
    std::map<u32, std::vector<ConnectionEventKind>> events;
  };

  Churn() : Connections{{.model = GetParam() + ",seed=" + std::to_string(torture::seed())}} {
    give_addresses();
  }

  /// Each befalls a fifth of the packets. A delay may outlast two retries.
  void spoil_cable() {
    model::embedded::Control::of(*server.device.model()).with_cable(1, [](model::Cable& cable) {
      cable.impair({.loss = 0.2,
                    .duplication = 0.2,
                    .delay = 0.2,
                    .longest_delay = 3s,
                    .spare_management = false,
                    .spare_data = true});
    });
  }

  static Ending ending_of(u32 number) { return static_cast<Ending>(number % value_of(Ending::count)); }

  /// One more in eleven is rejected.
  static bool is_unwelcome(u32 number) { return number % 11 == 10; }

  void start() {
    const u32 number = started++;
    Side side{client.make_qp()};
    side.connection = client.manager.connect(side.qp, number % 3 == 0 ? by_address : by_gid,
                                             {.private_data = std::to_string(number)});
    const ConnectionId id = side.connection.id();
    clients.visits.emplace(id, Visit{number, std::move(side)});
  }

  void take_request(ConnectionEvent& event) {
    const auto number = static_cast<u32>(std::stoul(event.private_data));
    servers.events[number].push_back(request);
    if (is_unwelcome(number)) return event.request.reject();
    Side side{server.make_qp(), std::move(event.request)};
    side.connection.accept(side.qp);
    servers.visits.emplace(event.connection, Visit{number, std::move(side)});
  }

  void take(Program& program, ConnectionEvent& event) {
    if (event.kind == request) return take_request(event);
    auto& [number, side] = program.visits.at(event.connection);
    program.events[number].push_back(event.kind);
    const Ending ending = ending_of(number);
    const bool is_client = &program == &clients;
    if (event.kind == established && is_client) {
      EXPECT_TRUE(chance_of_abandoning > 0 || client.writes(side.qp, server)) << number;
      if (ending == Ending::client_disconnects || ending == Ending::both_disconnect)
        side.connection.disconnect();
      if (ending == Ending::client_destroys) program.visits.erase(event.connection);
    } else if (event.kind == established) {
      if (ending == Ending::server_disconnects || ending == Ending::both_disconnect)
        side.connection.disconnect();
    } else if (event.kind != disconnected) {
      program.visits.erase(event.connection);
    }
  }

  /// Only one side of each connection does, so that the other can end only by its events.
  bool abandons(const Program& program, u32 number) {
    return (number % 5 < 3) == (&program == &clients) && random.chance(chance_of_abandoning);
  }

  /// False if any is still there after ten minutes.
  bool come_and_go(u32 count) {
    const u32 last = started + count;
    for (Timeout passed{}; passed < 10min; passed += 10ms) {
      while (started < last && clients.visits.size() < at_once) start();
      for (Program* program : {&clients, &servers}) {
        while (auto event = program->host.manager.next_event()) take(*program, *event);
        std::erase_if(program->visits,
                      [&](const auto& visit) { return abandons(*program, visit.second.number); });
      }
      if (started == last && clients.visits.empty() && servers.visits.empty()) return true;
      server.device.model()->advance(10ms);
    }
    return false;
  }

  void expect_each_event_once() {
    using Story = std::vector<ConnectionEventKind>;
    for (u32 number = 0; number < started; ++number) {
      Story of_client{established, disconnected, time_wait_ended};
      Story of_server{request, established, disconnected, time_wait_ended};
      if (ending_of(number) == Ending::client_destroys) of_client = {established};
      if (is_unwelcome(number)) of_client = {rejected}, of_server = {request};
      ASSERT_EQ(clients.events[number], of_client) << number;
      ASSERT_EQ(servers.events[number], of_server) << number;
    }
    clients.events.clear();
    servers.events.clear();
  }

  bool all_is_forgotten() {
    const auto held = [](const Host& host) { return host.counters().open + host.counters().remembered; };
    return within(patience, [&] { return held(client) + held(server) == 0; });
  }

  const Listener by_port = server.manager.listen({.address = socket(":7471")});
  const Target by_address{.address = socket("10.0.0.1:7471")};
  const Target by_gid = server.target();
  Program clients{client}, servers{server};
  u32 started = 0;
  double chance_of_abandoning = 0;  ///< For each connection, at each turn.
  model::Random random{torture::seed()};
};

TEST_P(Churn, AThousandLeaveNothingLeakedOrStuck) {
  ASSERT_TRUE(come_and_go(3 * at_once));  // so that every pool has grown
  expect_each_event_once();
  ASSERT_TRUE(all_is_forgotten());
  const u64 pinned_before = client.device.usage().pinned_bytes + server.device.usage().pinned_bytes;
  const std::size_t heap_before = heap_in_use();

  spoil_cable();
  started = 0;
  ASSERT_TRUE(come_and_go(1100));
  expect_each_event_once();
  EXPECT_TRUE(all_is_forgotten());
  EXPECT_TRUE(stays_quiet());
  EXPECT_LE(client.device.usage().pinned_bytes + server.device.usage().pinned_bytes, pinned_before);
  EXPECT_LT(heap_in_use(), heap_before + 65536);
  for (const Host* host : {&client, &server}) {
    EXPECT_GT(host->counters().retransmissions, 200);
    EXPECT_GT(host->counters().duplicates, 200);
    EXPECT_EQ(host->counters().malformed, 0);
  }
}

TEST_P(Churn, ThoseAbandonedAtAnyMomentEndAtThePeerToo) {
  spoil_cable();
  chance_of_abandoning = 0.005;
  ASSERT_TRUE(come_and_go(500));
  EXPECT_TRUE(all_is_forgotten());
  for (const auto& [number, story] : servers.events)
    EXPECT_EQ(std::ranges::count(story, request), 1) << number;
}

INSTANTIATE_TEST_SUITE_P(Connections, Churn, testing::Values("sinai", "cx3"),
                         [](const auto& card) { return card.param; });

}  // namespace
}  // namespace barehca::test
