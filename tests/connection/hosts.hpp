// Two programs, each with a card and a connection manager, on one cable and a virtual clock.
#pragma once

#include <barehca/connection.hpp>

#include "tests/connection/packet.hpp"
#include "tests/subnet/support.hpp"

namespace barehca::test {

using enum ConnectionEventKind;

inline constexpr u64 service = 0x1122'3344'5566'7788;
inline constexpr Access every_right = Access::remote_write | Access::remote_read | Access::remote_atomic;

inline SocketAddress socket(std::string_view text) { return SocketAddress::parse(text); }

/// As private data arrives.
inline std::string padded(std::string text, std::size_t room) {
  return text.append(room - text.size(), '\0');
}

/// Bytes that the allocator has given out. Under a sanitizer, which has its own, it stands still.
std::size_t heap_in_use();

struct Host : Immovable {
  Host(const std::string& name, DeviceOptions options);

  QueuePair make_qp(Transport transport = Transport::rc, u8 port = 1);

  /// The next event. Throws if it is another, or none comes.
  ConnectionEvent expect(ConnectionEventKind kind, Cause cause = Cause::none);

  /// Whether an RDMA write on `qp` puts new bytes into `peer`'s memory. Where another thread writes that, the
  /// acknowledgement has to do.
  testing::AssertionResult writes(QueuePair& qp, const Host& peer);

  [[nodiscard]] Lid lid() const { return device.port(1).info().lid; }
  [[nodiscard]] Target target(u8 port = 1) const {
    return {.gid = device.port(port).gid(), .service_id = service};
  }
  [[nodiscard]] ConnectionCounters counters() const { return manager.counters(); }

  /// Past the connection manager, from QP1 to QP1.
  void send(const Packet& packet, const Host& to, u16 pkey_index = 0) const;

  /// If set, it sees each packet for this connection manager first, and returns true to lose it.
  std::function<bool(const Packet&)> intercept;

  std::vector<u64> memory;
  Device device;
  ProtectionDomain pd;
  MemoryRegion region;
  CompletionQueue cq;
  ConnectionManager manager;
};

struct Side {
  QueuePair qp;
  Connection connection;
};

struct Sides {
  Side client;
  Side server;
};

/// The client connects, and the server accepts, with new queue pairs.
Sides establish(Host& client, Host& server, const ConnectionOptions& asked = {},
                const ConnectionOptions& answered = {});

struct Cabling {
  std::string model = "arbel";  ///< With any options.
  u32 client_responder_depth = 0;
  u32 server_responder_depth = 0;
};

/// The server listens for `service`, and runs the subnet manager. A test fails if it leaves a connection
/// behind in either manager.
class Connections : public testing::Test {
 protected:
  explicit Connections(const Cabling& cabling = {});
  void TearDown() override;

  /// In virtual time, as is the next.
  bool within(Timeout timeout, const std::function<bool()>& done) const;
  void run_for(Timeout duration) const;

  /// 10.0.0.1 to the server, and 10.0.0.2 to the client.
  void give_addresses() const;

  /// The client's request for `service`, with a new queue pair.
  Side ask(const ConnectionOptions& options = {});

  /// The server accepts its next request, with a new queue pair.
  Side answer(const ConnectionOptions& options = {});

  Sides establish(const ConnectionOptions& asked = {}, const ConnectionOptions& answered = {}) {
    return test::establish(client, server, asked, answered);
  }

  testing::AssertionResult carries_both_ways(Sides& sides);

  /// Neither program gets an event, for long enough that an unanswered message is repeated twice.
  testing::AssertionResult stays_quiet();

  Host server;
  Host client;
  Listener listener;
};

/// The client's manager is out of the picture, and the test speaks for it, packet by packet.
class ScriptedPeer : public Connections {
 protected:
  static constexpr u32 peer_qpn = 0x4321;
  static constexpr u64 peer_node = 0x0002'c903'0000'beef;

  ScriptedPeer();

  /// A sound request for `service`. Its id and queue pair are its own.
  [[nodiscard]] Packet request_packet(u32 id = 1) const;

  /// A packet of the same connection as one that the server has sent.
  static Packet answer_to(const Packet& sent, Message kind, u32 own_id = 1);
  static Packet reply_to(const Packet& sent);

  /// Sends it, and lets the server deal with it.
  void tell(const Packet& packet, u16 pkey_index = 0);

  /// The server's next packet. Throws if it is of another kind, or none comes.
  Packet hear(Message kind);

  /// Takes a request of the script's all the way, and returns the server's reply.
  Packet be_accepted(Side& side);

  std::deque<Packet> heard;
};

}  // namespace barehca::test
