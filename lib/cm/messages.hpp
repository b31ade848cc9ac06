// The connection manager's messages as plain values, and their packets.
#pragma once

#include <barehca/subnet.hpp>
#include <string>
#include <variant>

#include "lib/wire/mad.hpp"

namespace barehca::cm {

using wire::mad::Mad;

constexpr bool is_unicast(Lid lid) {
  constexpr Lid first_multicast{0xc000};
  return lid != Lid{} && lid < first_multicast;
}

/// What a request and a reply both tell of their sender.
struct Offer {
  Guid node{};
  Qpn qpn{};
  u32 psn = 0;  ///< The first that the sender expects to receive.
  u32 initiator_depth = 0;
  u32 responder_resources = 0;
  u8 rnr_retry_count = 0;  ///< For the receiver's queue pair.
  bool srq = false;
  bool flow_control = false;

  bool operator==(const Offer&) const = default;
};

/// The message that a receipt or a rejection is about.
enum class Subject : u8 { request, reply, other };

/// Those that are sent or told apart here. A peer may give any other.
enum class Reason : u16 {
  no_resources = 3,
  timeout = 4,
  invalid_id = 6,
  invalid_service = 8,
  invalid_transport = 9,
  stale = 10,
  invalid_gid = 12,
  invalid_lid = 13,
  invalid_mtu = 26,
  consumer = 28,
};

enum class LookupStatus : u8 { found, unsupported, rejected };

// Private data lies at the end of a packet, and `room` is its size. Times are 4.096 us times 2^n.

/// REQ
struct Request {
  static constexpr u32 room = 92;
  u64 service_id = 0;
  std::optional<Transport> transport;  ///< Nothing for RD and XRC.
  Offer offer;
  PathRecord path;  ///< From the sender. Its path bits and packet lifetime do not travel.
  u8 ack_timeout = 0;
  u8 retry_count = 0;
  u8 message_timeout = 0;
  u8 message_retries = 0;

  bool operator==(const Request&) const = default;
};

/// REP
struct Reply {
  static constexpr u32 room = 196;
  Offer offer;
  u8 ack_delay = 0;

  bool operator==(const Reply&) const = default;
};

/// RTU
struct Ready {
  static constexpr u32 room = 224;

  bool operator==(const Ready&) const = default;
};

/// MRA: the message has arrived, and its answer will take a while.
struct Receipt {
  static constexpr u32 room = 222;
  Subject subject = Subject::request;
  u8 service_timeout = 0;

  bool operator==(const Receipt&) const = default;
};

/// REJ
struct Rejection {
  static constexpr u32 room = 148;
  Subject subject = Subject::other;
  Reason reason = Reason::consumer;
  Guid node{};  ///< Travels only with Reason::timeout, whose sender may not know the receiver's id.

  bool operator==(const Rejection&) const = default;
};

/// DREQ
struct DisconnectRequest {
  static constexpr u32 room = 220;
  Qpn receiver_qpn{};

  bool operator==(const DisconnectRequest&) const = default;
};

/// DREP
struct DisconnectReply {
  static constexpr u32 room = 224;

  bool operator==(const DisconnectReply&) const = default;
};

/// SIDR_REQ
struct Lookup {
  static constexpr u32 room = 216;
  u64 service_id = 0;
  u16 pkey = 0;

  bool operator==(const Lookup&) const = default;
};

/// SIDR_REP
struct LookupReply {
  static constexpr u32 room = 136;
  LookupStatus status = LookupStatus::found;
  u64 service_id = 0;
  Qpn qpn{};
  u32 qkey = 0;

  bool operator==(const LookupReply&) const = default;
};

using Body = std::variant<Request, Reply, Ready, Receipt, Rejection, DisconnectRequest, DisconnectReply,
                          Lookup, LookupReply>;

struct Message {
  u64 transaction = 0;
  u32 sender_id = 0;    ///< A lookup's reply has none.
  u32 receiver_id = 0;  ///< A request and a lookup have none.
  Body body;
  std::string private_data;  ///< At most the body's room. Parsing gives all of that.

  bool operator==(const Message&) const = default;
};

/// Takes any bytes at all. Nothing if they are malformed, or a message that is not listed above.
std::optional<Message> parse(const Mad& packet);

Mad encode(const Message& message);

}  // namespace barehca::cm
