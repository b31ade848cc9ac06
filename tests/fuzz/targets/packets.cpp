// Any packets into a model's port, where RC, UC and UD queue pairs have work under way.
// An input is the choice of card, and then packets, each after its 16-bit length.
#include <map>

#include "tests/fuzz/target.hpp"
#include "tests/torture/wire/testbed.hpp"

namespace barehca::fuzz {
namespace {

using namespace std::chrono_literals;
using wire::PacketKind;

constexpr u32 mtu = 256;
constexpr u32 qkey = 0x11111111;
constexpr u32 receives = 3;
constexpr u8 untouched = 0xa5;

/// The victim's memory is a row of these, with a gap around each. A region's address is its offset.
enum Area : u32 { open_to_all, readable, of_another_domain, local, areas };
constexpr u32 area_bytes = 3 * mtu + 4;
constexpr u32 area_spacing = 4 * mtu;
constexpr u32 start_of(u32 area) { return area * area_spacing + mtu / 2; }

/// Whatever parses is the same packet when it has been written out and parsed again.
void check_round_trip(const wire::Packet& packet) {
  const std::vector<u8> written = torture::make_packet(packet, packet.payload);
  wire::Packet again;
  require(wire::parse(written, again) == wire::ParseError::none &&
              torture::make_packet(again, again.payload) == written,
          "a packet comes back from its own bytes");
}

class Victim {
 public:
  explicit Victim(const std::string& profile) : bed_{profile} {
    constexpr Access every_right = Access::remote_write | Access::remote_read | Access::remote_atomic;
    const auto add = [&](ProtectionDomain& pd, Area area, Access access) {
      regions_[area] = pd.register_memory(&memory_[start_of(area)], area_bytes, access, start_of(area));
    };
    add(pd_, open_to_all, every_right);
    add(pd_, readable, Access::remote_read);
    add(other_pd_, of_another_domain, every_right);
    add(pd_, local, Access::local_write);
    rc_ = pd_.create_rc({.cq = cq_, .allow = every_right, .sizes = {8, 8}});
    uc_ = pd_.create_uc({.cq = cq_, .allow = Access::remote_write, .sizes = {8, 8}});
    ud_ = pd_.create_ud({.cq = cq_, .qkey = qkey, .sizes = {8, 8}});
    bed_.to_client.admits = [](const wire::Packet&) { return false; };
  }

  void start() {
    memory_.fill(untouched);
    connect(rc_, Transport::rc);
    connect(uc_, Transport::uc);
    ud_.modify({.state = QpState::reset});
    ud_.modify({.state = QpState::init, .port = 1, .pkey_index = 0, .qkey = qkey});
    ud_.modify({.state = QpState::ready_to_receive});
    const MemoryRegion& own = regions_[local];
    for (QueuePair* qp : {&rc_, &uc_, &ud_}) {
      for (u32 i = 0; i < receives; ++i) check(qp->post(Receive{i, own.slice(0, area_bytes)}));
    }
    check(rc_.post(Read{.into = own.slice(0, area_bytes)}));
    check(rc_.post(FetchAdd{.result = own.slice(0, sizeof(u64))}));
    check(rc_.post(Send{.from = own.slice(0, area_bytes)}));
    bed_.run_cards(1us);
  }

  /// As it is, which only a right ICRC would get past the port, and then aimed at a queue pair.
  void take(ConstBytes bytes) {
    bed_.to_server.inject(bytes);
    wire::Packet packet;
    if (wire::parse(bytes, packet) != wire::ParseError::none) return;
    check_round_trip(packet);
    aim(packet);
    bed_.to_server.inject(packet, packet.payload);
    bed_.run_cards(packet.bth.ack_request ? 40us : 0us);
  }

  void finish() {
    bed_.run_cards(1ms);
    for (Completion done{}; cq_.poll({&done, 1}) == 1;) {
      require(done.status != Status::card_error, "the card reports only requests that were posted");
      require(!done.ok() || done.bytes <= area_bytes, "no message is longer than the room for it");
    }
    while (const auto event = bed_.server.next_event())
      require(event->kind != EventKind::device_fatal, "no packet stops the card");
    for (const Area area : {open_to_all, local}) std::fill_n(&memory_[start_of(area)], area_bytes, untouched);
    require(memory_[0] == untouched && std::memcmp(&memory_[0], &memory_[1], memory_.size() - 1) == 0,
            "a peer changes only the bytes that it was given");
    require_no_broken_rule(*bed_.model);
  }

 private:
  void connect(QueuePair& qp, Transport transport) {
    constexpr u32 depth = 2;
    qp.modify({.state = QpState::reset});
    qp.connect({transport, peer_lid_, {}, Qpn{2}, 0, mtu, 0, depth, depth}, {.ack_timeout = 4});
  }

  /// Replaces what an input cannot know. Its LIDs, PSN and key count from the right ones.
  void aim(wire::Packet& packet) const {
    const QueuePair& connected = packet.bth.transport == wire::Transport::rc ? rc_ : uc_;
    const QueuePair& qp = packet.bth.transport == wire::Transport::ud ? ud_ : connected;
    packet.lrh.dlid ^= value_of(own_lid_);
    packet.lrh.slid ^= value_of(peer_lid_);
    packet.bth.destination_qpn ^= value_of(qp.number());
    if (wire::traits_of(packet.bth.kind).response) packet.bth.psn += rc_.endpoint().psn;
    const u32 area = packet.reth.key % areas;
    packet.reth.key = value_of(regions_[area].remote().key) ^ (packet.reth.key - area);
  }

  torture::Testbed bed_;
  Lid own_lid_ = bed_.server.port(1).info().lid;
  Lid peer_lid_ = bed_.client.port(1).info().lid;
  alignas(4096) std::array<u8, start_of(areas)> memory_{};
  ProtectionDomain pd_ = bed_.server.create_pd();
  ProtectionDomain other_pd_ = bed_.server.create_pd();
  CompletionQueue cq_ = bed_.server.create_cq({.depth = 63});
  std::array<MemoryRegion, areas> regions_;
  QueuePair rc_, uc_, ud_;
};

void run_packets(ConstBytes input) {
  static std::map<std::string, Victim> victims;
  Reader reader{input};
  const std::string& profile = profile_for(reader.take<u8>());
  Victim& victim = victims.try_emplace(profile, profile).first->second;
  victim.start();
  while (!reader.empty()) victim.take(reader.take_bytes(reader.take<u16>()));
  victim.finish();
}

/// A message as its packets, each full but the last.
Input message(u8 card, wire::Transport transport, const std::vector<PacketKind>& kinds) {
  constexpr u32 last_bytes = area_bytes % mtu;
  const std::vector<u8> payload(mtu, card);
  wire::Headers headers{.bth = {.transport = transport, .pkey = 0xffff},
                        .deth = {qkey, 2},
                        .reth = {start_of(open_to_all), open_to_all},
                        .atomic = {1, 2}};
  headers.reth.length = static_cast<u32>(kinds.size() - 1) * mtu + last_bytes;
  Input input{card};
  for (const PacketKind kind : kinds) {
    const wire::PacketTraits& traits = wire::traits_of(kind);
    headers.bth.kind = kind;
    headers.bth.ack_request = traits.last;
    const u32 bytes = traits.last ? last_bytes : mtu;
    const Input packet = torture::make_packet(headers, ConstBytes{payload}.first(traits.payload ? bytes : 0));
    append(input, static_cast<u16>(packet.size()));
    input.insert(input.end(), packet.begin(), packet.end());
    ++headers.bth.psn;
  }
  return input;
}

std::vector<Input> packet_seeds() {
  using enum PacketKind;
  using Kinds = std::vector<PacketKind>;
  std::vector<Input> inputs;
  const auto add = [&](wire::Transport transport, const Kinds& kinds) {
    inputs.push_back(message(static_cast<u8>(inputs.size()), transport, kinds));
  };
  for (const Kinds& kinds : {Kinds{send_only},
                             {send_first, send_middle, send_last_immediate},
                             {write_only},
                             {write_first, write_middle, write_middle, write_last_immediate}}) {
    add(wire::Transport::rc, kinds);
    add(wire::Transport::uc, kinds);
  }
  add(wire::Transport::rc, {read_request, fetch_add, compare_swap});
  add(wire::Transport::rc, {read_response_first, read_response_middle, read_response_middle,
                            read_response_last, atomic_acknowledge, acknowledge});
  add(wire::Transport::ud, {send_only, send_only_immediate});
  return inputs;
}

}  // namespace

const Target packets_target{"packets", run_packets, packet_seeds};

}  // namespace barehca::fuzz
