#pragma once

#include "lib/management/channel.hpp"
#include "lib/management/rmpp.hpp"
#include "tests/unit/agent/cabled.hpp"

namespace barehca::test {

namespace mad = wire::mad;
using barehca_private::Channel;
using barehca_private::Message;
using barehca_private::Peer;
using barehca_private::Registration;
using barehca_private::Waiting;
using mad::header;
using mad::Mad;
using mad::Method;

/// A client on the `low` card and a server on the `high` one, for a vendor class that may use RMPP.
class Channels : public Cabled {
 protected:
  static constexpr u8 vendor_class = 0x31;
  static constexpr u32 oui = 0x123456;
  static constexpr u32 headers_size = 40;
  static constexpr Waiting patient{.timeout = 100ms, .retries = 2};

  void SetUp() override {
    open_both({}, {.subnet_manager = false});
    ASSERT_TRUE(within(1s, [&] { return all_ports_are(PortState::active); }));
    run_for(10ms);
    client.emplace(low, 1);
    server.emplace(high, 1);
  }

  static Registration serving_gets(bool whole_messages = false) {
    return {.management_class = vendor_class,
            .class_version = 1,
            .methods = 1U << value_of(Method::get),
            .oui = oui,
            .whole_messages = whole_messages};
  }

  static Mad vendor_get(u32 id) {
    Mad request = mad::make_request(mad::Class{vendor_class}, Method::get, mad::Attribute{0x10});
    store_be<u32>(&request.bytes[management::rmpp::header_end], oui);
    return request.set(header.transaction, id);
  }

  static Peer qp1_of(const Device& device) {
    return {.address = {.lid = device.port(1).info().lid}, .qpn = Qpn{1}};
  }

  static Message message_to(const Peer& peer, const Mad& packet, u32 agent = 0) {
    return {.agent = agent, .peer = peer, .bytes = {packet.bytes.begin(), packet.bytes.end()}};
  }

  /// Zero where the message is shorter.
  static Mad packet_of(const Message& message) {
    Mad packet;
    std::copy_n(message.bytes.begin(), std::min(message.bytes.size(), packet.bytes.size()),
                packet.bytes.begin());
    return packet;
  }

  static Message as_response(Message request) {
    header.method.write(request.bytes.data(), Method::get_response);
    return request;
  }

  /// Throws if none comes.
  static Message next(Channel& channel) {
    channel.wait(1min);
    return channel.receive(SIZE_MAX).value();
  }

  static u64 dropped(const Device& device) { return device.usage().management_packets_dropped; }

  static std::errc error_of(const std::function<void()>& action) {
    try {
      action();
      return {};
    } catch (const Error& error) {
      return static_cast<std::errc>(error.code().value());
    }
  }

  std::optional<Channel> client;
  std::optional<Channel> server;
};

}  // namespace barehca::test
