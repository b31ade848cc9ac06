#pragma once

#include "lib/agent/local_queries.hpp"
#include "lib/fabric/sa_format.hpp"
#include "lib/ipoib/groups.hpp"
#include "tests/unit/agent/cabled.hpp"

namespace barehca::test {

namespace mad = wire::mad;
namespace sa = fabric::sa;
using mad::header;
using mad::Mad;

inline constexpr auto patience = 120s;
inline const Gid broadcast = ipoib::broadcast_group(mad::default_pkey);

inline Gid numbered_group(u32 number) { return ipoib::ipv4_group(mad::default_pkey, number); }

inline u8* record_in(Mad& packet) { return &packet.bytes[sa::record_offset]; }

inline u64 dropped_by(const Device& device) { return device.usage().management_packets_dropped; }

/// Whether `action` throws an Error with that code, and with `words` in its message.
inline testing::AssertionResult fails(const std::function<void()>& action, std::errc code,
                                      std::string_view words) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view{error.what()}.find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << error.code().message() << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Changes port 1's attributes as a subnet manager would.
inline void manage(const Device& device, Mad request) {
  const verbs::ProgressLoop::Lock lock{inside(device).loop};
  request.set(header.management_class, mad::Class::directed_route);
  request.set(header.route_source, mad::permissive_lid).set(header.route_destination, mad::permissive_lid);
  agent_of(device).request(request, {}, {}, [](const Mad* response) {
    ASSERT_NE(response, nullptr);
    EXPECT_EQ(response->get(header.status), 0);
  });
}

inline void set_pkeys(const Device& device, const std::vector<u16>& pkeys) {
  Mad request = mad::make_request(mad::Class::lid_routed, mad::Method::set, mad::Attribute::pkey_table);
  for (std::size_t i = 0; i < pkeys.size(); ++i)
    store_be<u16>(&request.bytes[mad::data_offset + 2 * i], pkeys[i]);
  manage(device, request);
}

inline void set_port(const Device& device, const std::function<void(Image<mad::PortInfo>&)>& change) {
  auto port = agent::query_port(*inside(device).adapter, 1);
  change(port.set(mad::port_info.state, PortState{}).set(mad::port_info.physical_state, 0));
  Mad request = mad::make_request(mad::Class::lid_routed, mad::Method::set, mad::Attribute::port_info, 1);
  manage(device, request.set_part(mad::data_offset, port));
}

/// A UD queue pair on port 1.
class Socket {
 public:
  using Payload = std::vector<u8>;

  Socket(Device& device, u32 qkey, u16 pkey_index = 0)
      : pd_{device.create_pd()},
        cq_{device.create_cq()},
        receive_cq_{device.create_cq()},
        qp{pd_.create_ud({.cq = cq_, .receive_cq = &receive_cq_, .pkey_index = pkey_index, .qkey = qkey})} {
    for (u64 slot = 0; slot < slots; ++slot) post(slot);
  }

  void send(const Address& address, Qpn qpn, u32 qkey, const Payload& payload) {
    const AddressHandle handle = pd_.create_address(address);
    std::ranges::copy(payload, &memory_[slots * slot_size]);
    check(qp.post(Datagram{.from = region_.slice(slots * slot_size, static_cast<u32>(payload.size())),
                           .to = handle.to(qpn, qkey)}));
    check(cq_.wait(patience));
  }

  void send(const Group& group, const Payload& payload) {
    send(group.address(), multicast_qpn, group.qkey, payload);
  }

  Payload receive() { return take(receive_cq_.wait(patience)); }

  /// Those that have arrived.
  std::vector<Payload> drain() {
    std::vector<Payload> all;
    for (Completion done{}; receive_cq_.poll({&done, 1}) == 1;) all.push_back(take(done));
    return all;
  }

 private:
  static constexpr u32 slots = 64;
  static constexpr u32 slot_size = grh_bytes + 2048;

  void post(u64 slot) {
    check(qp.post(Receive{.id = slot, .into = region_.slice(slot * slot_size, slot_size)}));
  }

  Payload take(const Completion& done) {
    const u8* const start = &memory_[check(done).id * slot_size];
    Payload payload{start + grh_bytes, start + done.bytes};
    post(done.id);
    return payload;
  }

  std::vector<u8> memory_ = std::vector<u8>((slots + 1) * slot_size);
  ProtectionDomain pd_;
  CompletionQueue cq_;
  CompletionQueue receive_cq_;
  MemoryRegion region_ = pd_.register_memory(memory_);

 public:
  QueuePair qp;
};

/// An active cable on a virtual clock. The built-in manager runs on `low` alone.
class Link : public Cabled {
 protected:
  void SetUp() override {
    open_both({}, {.subnet_manager = false});
    ASSERT_TRUE(within(1s, [&] { return all_ports_are(PortState::active); }));
  }

  void replug() {
    model->pull_cable(1);
    run_for(10ms);
    model->plug_cable(1);
  }

  /// From now on `script` stands in for the built-in administrator. It gets a success that repeats the
  /// request, and may change it, or return false to lose it.
  void script_administrator(const std::function<bool(Mad&)>& script) {
    agent_of(low).serve(mad::Class::subnet_administration,
                        [this, script](Mad packet, const agent::Route& from) {
                          requests.push_back(packet);
                          packet.set(header.method, mad::response_to(packet.get(header.method)));
                          if (script(packet)) agent_of(low).send(packet, from);
                          return true;
                        });
  }

  std::vector<Mad> requests;
};

}  // namespace barehca::test
