#include "tests/connection/hosts.hpp"

#include <fmt/core.h>
#include <malloc.h>

namespace barehca::test {
namespace {

constexpr u32 memory_words = 32768;

/// Small tables make a card quicker to open.
DeviceOptions with_small_tables(DeviceOptions options) {
  options.profile.queue_pairs = 512;
  options.profile.completion_queues = 16;
  options.pages = Pages::ordinary;
  return options;
}

std::string cabled_name(const Cabling& cabling) { return "model:" + cabling.model + ",stepped,cable=cm"; }

Side request_from(Host& client, const Host& server, const ConnectionOptions& options) {
  Side side{client.make_qp()};
  side.connection = client.manager.connect(side.qp, server.target(), options);
  return side;
}

Side accept_at(Host& server, const ConnectionOptions& options) {
  Side side{server.make_qp(), server.expect(request).request};
  side.connection.accept(side.qp, options);
  return side;
}

}  // namespace

std::size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

Host::Host(const std::string& name, DeviceOptions options)
    : memory(memory_words),
      device{Device::open(name, with_small_tables(std::move(options)))},
      pd{device.create_pd()},
      region{pd.register_memory(memory, every_right)},
      cq{device.create_cq()},
      manager{device} {
  const verbs::ProgressLoop::Lock lock{inside(device).loop};
  agent_of(device).tap([this](const Mad& packet, const agent::Route&) {
    return packet.get(header.management_class) == mad::Class::connection && intercept && intercept({packet});
  });
}

QueuePair Host::make_qp(Transport transport, u8 port) {
  const QpOptions options{.cq = cq, .allow = every_right, .port = port, .sizes = {32, 4}};
  if (transport == Transport::ud) return pd.create_ud(options);
  return transport == Transport::rc ? pd.create_rc(options) : pd.create_uc(options);
}

ConnectionEvent Host::expect(ConnectionEventKind kind, Cause cause) {
  std::optional<ConnectionEvent> event = manager.next_event(patience);
  if (event && event->kind == kind && event->cause == cause) return std::move(*event);
  throw std::runtime_error{fmt::format("expected {} ({}), but got {} ({})", describe(kind), describe(cause),
                                       event ? describe(event->kind) : "nothing",
                                       describe(event ? event->cause : Cause::none))};
}

testing::AssertionResult Host::writes(QueuePair& qp, const Host& peer) {
  static std::atomic<u64> last_word = 0;
  memory[0] = ++last_word;
  check(qp.post(Write{.from = region.slice(0, sizeof(u64)), .to = peer.region.remote(sizeof(u64))}));
  const Completion done = cq.wait(patience);
  if (!done.ok()) return testing::AssertionFailure() << describe(done.status);
  if (inside(device).loop.has_thread()) return testing::AssertionSuccess();
  if (inside(device).wait_until([&] { return peer.memory[1] == memory[0]; }, 1s))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the bytes did not arrive";
}

void Host::send(const Packet& packet, const Host& to, u16 pkey_index) const {
  const verbs::ProgressLoop::Lock lock{inside(device).loop};
  agent_of(device).send(
      packet.mad, {.lid = agent_of(to.device).status(1).info.lid, .qpn = Qpn{1}, .pkey_index = pkey_index});
}

Sides establish(Host& client, Host& server, const ConnectionOptions& asked,
                const ConnectionOptions& answered) {
  Sides sides{request_from(client, server, asked), accept_at(server, answered)};
  client.expect(established);
  server.expect(established);
  return sides;
}

Connections::Connections(const Cabling& cabling)
    : server{cabled_name(cabling), {.profile = {.responder_depth = cabling.server_responder_depth}}},
      client{cabled_name(cabling),
             {.profile = {.responder_depth = cabling.client_responder_depth}, .subnet_manager = false}},
      listener{server.manager.listen({.service_id = service})} {
  server.device.port(1).wait_active(patience);
  client.device.port(1).wait_active(patience);
}

void Connections::TearDown() {
  server.intercept = client.intercept = nullptr;
  listener = {};
  EXPECT_TRUE(within(patience, [&] { return server.counters().open + client.counters().open == 0; }));
  EXPECT_EQ(server.device.model()->broken_rules(), std::vector<std::string>{});
}

bool Connections::within(Timeout timeout, const std::function<bool()>& done) const {
  return inside(server.device).wait_until(done, timeout);
}

void Connections::run_for(Timeout duration) const {
  within(duration, [] { return false; });
}

void Connections::give_addresses() const {
  server.device.port(1).set_ip(IpInterface::parse("10.0.0.1/24"));
  client.device.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
}

Side Connections::ask(const ConnectionOptions& options) { return request_from(client, server, options); }

Side Connections::answer(const ConnectionOptions& options) { return accept_at(server, options); }

testing::AssertionResult Connections::carries_both_ways(Sides& sides) {
  const testing::AssertionResult there = client.writes(sides.client.qp, server);
  return there ? server.writes(sides.server.qp, client) : there;
}

testing::AssertionResult Connections::stays_quiet() {
  run_for(3s);
  for (Host* host : {&server, &client}) {
    if (const auto event = host->manager.next_event())
      return testing::AssertionFailure()
             << (host == &server ? "server: " : "client: ") << describe(event->kind);
  }
  return testing::AssertionSuccess();
}

ScriptedPeer::ScriptedPeer() {
  client.intercept = [this](const Packet& packet) {
    heard.push_back(packet);
    return true;
  };
}

Packet ScriptedPeer::request_packet(u32 id) const {
  const PortInfo from = agent_of(client.device).status(1).info;
  const PortInfo to = agent_of(server.device).status(1).info;
  Packet packet = Packet::of(Message::req);
  packet.set(local_id, id).set(transaction, id).set(req::service, service).set(req::node, peer_node);
  packet.set(req::qpn, peer_qpn - 1 + id).set(req::psn, 0x123456).set(req::pkey, 0xffff).set(req::mtu, 3);
  packet.set(req::local_lid, from.lid).set(req::remote_lid, to.lid);
  packet.set(req::local_guid, from.guid).set(req::remote_guid, to.guid);
  return packet.set(req::local_timeout, 18).set(req::cm_retries, 3).set(req::ack_timeout, 14);
}

Packet ScriptedPeer::answer_to(const Packet& sent, Message kind, u32 own_id) {
  return Packet::of(kind)
      .set(transaction, sent.get(transaction))
      .set(local_id, own_id)
      .set(remote_id, sent.get(local_id));
}

Packet ScriptedPeer::reply_to(const Packet& sent) {
  return answer_to(sent, Message::rep).set(rep::qpn, peer_qpn).set(rep::node, peer_node);
}

void ScriptedPeer::tell(const Packet& packet, u16 pkey_index) {
  client.send(packet, server, pkey_index);
  run_for(1ms);
}

Packet ScriptedPeer::hear(Message kind) {
  if (!within(patience, [&] { return !heard.empty(); })) throw std::runtime_error{"the server sent nothing"};
  const Packet packet = heard.front();
  heard.pop_front();
  if (packet.kind() == kind) return packet;
  throw std::runtime_error{
      fmt::format("expected message {:#x}, but heard {:#x}", value_of(kind), value_of(packet.kind()))};
}

Packet ScriptedPeer::be_accepted(Side& side) {
  tell(request_packet());
  side = answer();
  const Packet accepted = hear(Message::rep);
  tell(answer_to(accepted, Message::rtu));
  server.expect(established);
  return accepted;
}

}  // namespace barehca::test
