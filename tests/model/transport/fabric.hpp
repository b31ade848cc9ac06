// Two fake cards whose ports are cabled 1 to 1 and 2 to 2.
#pragma once

#include <gtest/gtest.h>

#include "lib/model/core/cable.hpp"
#include "tests/model/transport/fake_card.hpp"

namespace barehca::model::transport {

using namespace std::chrono_literals;
using wire::PacketKind;
using Statuses = std::vector<Status>;
using Events = std::vector<QpEvent>;
using Kinds = std::vector<PacketKind>;

inline constexpr u16 lid_a = 0x10, lid_b = 0x20;  // of port 1; port 2 has these plus 4
inline constexpr u64 guid_a = 0x0002c9020000a000, guid_b = 0x0002c9020000b000;
inline constexpr u32 test_qkey = 0x11223344;
inline constexpr u32 first_psn = 0xfffffe;  // so that every test crosses the wrap

/// Sits in front of a port, notes the headers of what arrives, and loses the packets that a test picks.
class Tap final : public LinkEnd {
 public:
  explicit Tap(LinkEnd& port) : port_{port} {}

  void attach(Link* link) override { port_.attach(link); }
  [[nodiscard]] std::optional<LinkMode> offer() const override { return port_.offer(); }
  void link_changed(std::optional<LinkMode> mode) override { port_.link_changed(mode); }
  void receive(ConstBytes bytes) override;
  void receive_damaged() override { port_.receive_damaged(); }
  void room_available() override { port_.room_available(); }

  [[nodiscard]] Kinds kinds() const;

  std::vector<wire::Headers> seen;
  std::set<std::size_t> lose;  // by their places in `seen`
  bool deaf = false;

 private:
  LinkEnd& port_;
};

std::vector<u8> build_packet(const wire::Headers& headers, ConstBytes payload);

// Management datagrams are built here byte by byte, apart from the layouts under test.
inline constexpr u8 get = 1, set = 2;
inline constexpr u16 port_info_id = 0x15;
inline constexpr u32 mad_data = 64;

Mad make_mad(u8 management_class, u8 method, u16 attribute, u32 modifier = 0);
Mad smp(FakeCard& card, u8 method, u16 attribute, u32 modifier = 0, const std::vector<u8>& data = {});
u16 status_of(const Mad& mad);

/// Reads PortInfo, has `edit` change its 64 bytes, and sets it. Returns the status.
u16 edit_port(FakeCard& card, u32 port, const std::function<void(u8*)>& edit);
u16 set_state(FakeCard& card, u32 port, PortState state);

/// A management packet as a driver builds it for QP0 or QP1, and the request that sends it.
struct RawSend {
  RawSend(u32 qpn, u16 dlid, const Mad& mad);
  void post_on(FakeQp& qp) const;

  wire::Headers headers;
  std::vector<u8> payload;
  RawControl control;
};

/// Ports are open and in Init. A test fails if it leaves a rule report that it did not expect.
class Fabric : public testing::Test {
 protected:
  Fabric();
  void TearDown() override;

  void activate();
  void settle() { world.run_for(1ms); }

  /// Expects exactly one report, of this rule, and forgets it.
  void expect_report(const Rule& rule);

  static QpAttributes attributes_to(u16 dlid);
  FakeQp& make_qp(FakeCard& card, Service service, const QpAttributes& attributes,
                  FakeQp::ReceiveQueue* srq = nullptr);

  /// Makes `client` on card a and `server` on card b, in RTS; `adjust` changes the attributes of both.
  void connect(Service service, const std::function<void(QpAttributes&)>& adjust = {});

  World world{42};
  FakeCard a{world, "a", guid_a};
  FakeCard b{world, "b", guid_b};
  Tap to_a{a.port(1)};
  Tap to_b{b.port(1)};
  Cable cable{world, to_a, to_b};
  Cable second_cable{world, a.port(2), b.port(2)};
  std::deque<FakeQp> qps;
  FakeQp* client = nullptr;
  FakeQp* server = nullptr;
};

/// Ports are Active, and both cards' memory holds different random bytes.
class ActiveFabric : public Fabric {
 protected:
  ActiveFabric() { activate(); }
};

SendRequest rdma(Operation operation, u64 address, u32 key = good_key);
SendRequest datagram_to(u16 dlid, u32 qpn);

}  // namespace barehca::model::transport
