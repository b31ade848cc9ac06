#include "tests/torture/host/tour.hpp"

#include <algorithm>

#include "tests/torture/host/tour_services.hpp"

namespace barehca::torture {
namespace {

constexpr u32 qkey = 0x1234;
constexpr Gid left_group{0xff, 0x12, 1};
constexpr Gid kept_group{0xff, 0x12, 2};

void expect_arrival(Tour& tour, std::size_t offset) {
  const auto arrived = std::span{tour.inbox}.subspan(offset, tour.outbox.size());
  const heap::Exempt exempt;
  EXPECT_TRUE(std::ranges::equal(arrived, tour.outbox));
  std::ranges::fill(arrived, 0);
}

void connect(QueuePair& queue, const QueuePair& to) {
  queue.modify({.state = QpState::reset});
  queue.connect(to.endpoint());
}

void send(Tour& tour) {
  Tour::Held& held = tour.held;
  check(held.srq.post(Receive{.into = held.target.slice()}));
  tour.complete(held.client, Send{.from = held.source.slice()}, 2);
  expect_arrival(tour, 0);
}

void write_and_read(Tour& tour) {
  Tour::Held& held = tour.held;
  const auto bytes = static_cast<u32>(tour.outbox.size());
  tour.complete(held.client, Write{.from = held.source.slice(), .to = held.target.remote()});
  tour.complete(held.client, Read{.into = held.target.slice(bytes, bytes), .from = held.target.remote()});
  expect_arrival(tour, 0);
  expect_arrival(tour, bytes);
}

void send_datagram(Tour& tour) {
  Tour::Held& held = tour.held;
  check(held.datagrams.post(Receive{.into = held.target.slice()}));
  tour.complete(held.datagrams,
                Datagram{.from = held.source.slice(), .to = held.address.to(held.datagrams.number(), qkey)},
                2);
  expect_arrival(tour, grh_bytes);
}

void sleep_until_completion(Tour& tour) {
  Tour::Held& held = tour.held;
  held.cq.arm();
  check(held.unreliable.post(Write{.from = held.source.slice(), .to = held.target.remote()}));
  if (!held.cq.sleep(patience)) fail(std::errc::timed_out, "the CQ never woke; find out why");
  check(held.cq.wait(patience));
}

void read_port(Tour& tour) {
  const Port port = tour.held.device.port(1);
  std::ignore = std::tuple{port.gid(), port.pkey(), port.counters()};
}

constexpr auto all_steps = std::to_array<Tour::Step>({
    {"open", [](Tour& t) { t.held.device = t.bench.open(); }},
    {"wait for the port", [](Tour& t) { t.held.device.port(1).wait_active(patience); }},
    {"read the port", read_port},
    {"create a PD", [](Tour& t) { t.held.pd = t.held.device.create_pd(); }},
    {"register a small region", [](Tour& t) { t.held.source = t.held.pd.register_memory(t.outbox); }},
    {"register a large region",
     [](Tour& t) { t.held.target = t.held.pd.register_memory(t.inbox, all_rights); }},
    {"create a CQ", [](Tour& t) { t.held.cq = t.held.device.create_cq({.depth = 15}); }},
    {"create an SRQ", [](Tour& t) { t.held.srq = t.held.pd.create_srq({.depth = 4}); }},
    {"create an RC QP",
     [](Tour& t) { t.held.client = t.held.pd.create_rc({.cq = t.held.cq, .sizes = few}); }},
    {"create an RC QP on the SRQ",
     [](Tour& t) {
       t.held.server =
           t.held.pd.create_rc({.cq = t.held.cq, .srq = &t.held.srq, .allow = all_rights, .sizes = few});
     }},
    {"create a UC QP",
     [](Tour& t) {
       t.held.unreliable =
           t.held.pd.create_uc({.cq = t.held.cq, .allow = Access::remote_write, .sizes = few});
     }},
    {"create a UD QP",
     [](Tour& t) { t.held.datagrams = t.held.pd.create_ud({.cq = t.held.cq, .qkey = qkey, .sizes = few}); }},
    {"create an address",
     [](Tour& t) { t.held.address = t.held.pd.create_address({t.held.datagrams.endpoint().lid}); }},
    {"connect the client", [](Tour& t) { connect(t.held.client, t.held.server); }},
    {"connect the server", [](Tour& t) { connect(t.held.server, t.held.client); }},
    {"connect the UC QP", [](Tour& t) { connect(t.held.unreliable, t.held.unreliable); }},
    {"attach to a group", [](Tour& t) { t.held.datagrams.attach(left_group); }},
    {"attach to another", [](Tour& t) { t.held.datagrams.attach(kept_group); }},
    {"detach", [](Tour& t) { t.held.datagrams.detach(left_group); }},
    {"resize the CQ", [](Tour& t) { t.held.cq.resize(100); }},
    {"arm the SRQ", [](Tour& t) { t.held.srq.arm(1); }},
    {"query", [](Tour& t) { std::ignore = std::tuple{t.held.srq.limit(), t.held.client.query()}; }},
    {"send", send},
    {"write and read", write_and_read},
    {"send a datagram", send_datagram},
    {"sleep", sleep_until_completion},
    {"find a path", find_own_path},
    {"join a group", join_group},
    {"resolve an IP address", resolve_peer},
    {"listen", listen},
    {"connect by address", connect_by_address},
    {"disconnect", [](Tour& t) { t.held.outgoing.disconnect(); }},
    {"connect again, and stay connected", connect_by_address},
    {"look a service up", look_service_up},
    {"open a management channel", open_channel},
    {"exchange management messages", exchange_messages},
    {"be looked into", be_looked_into},
});

}  // namespace

std::span<const Tour::Step> Tour::steps() { return all_steps; }

void Tour::take_all_steps() {
  for (const Step& step : steps()) step.take(*this);
}

}  // namespace barehca::torture
