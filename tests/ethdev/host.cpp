#include "tests/ethdev/host.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include "lib/ipoib/groups.hpp"

namespace barehca::ethdev::test {

void wait_until(const char* what, const std::function<bool()>& ready) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!ready()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error{std::string{"gave up waiting for "} + what};
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
}

Packet pattern(std::size_t size, u32 seed) {
  std::minstd_rand random{seed + 1};
  Packet bytes(size);
  for (u8& byte : bytes) byte = static_cast<u8>(random() >> 8);
  return bytes;
}

Packet operator+(Packet first, ConstBytes second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Packet datagram(u16 type, ConstBytes payload) {
  return Packet{static_cast<u8>(type >> 8), static_cast<u8>(type), 0, 0} + payload;
}

Host::Host(Device& device, u8 port)
    : port_{device.port(port)},
      domain_{device.create_pd()},
      region_{domain_.register_memory(buffers_)},
      send_cq_{device.create_cq({.depth = 1})},
      receive_cq_{device.create_cq({.depth = depth})} {
  broadcast_ = memberships_.emplace_back(port_.join(ipoib::broadcast_group(port_.pkey()))).wait(patience);
  lid_ = port_.info().lid;
  qp_ = domain_.create_ud({.cq = send_cq_,
                           .receive_cq = &receive_cq_,
                           .port = port,
                           .qkey = broadcast_.qkey,
                           .sizes = {.send_depth = 1, .receive_depth = depth}});
  for (u32 slot = 0; slot < depth; ++slot) post_receive(slot);
  qp_.attach(broadcast_.gid);
  everyone_ = way_to(broadcast_);
}

void Host::post_receive(u64 slot) {
  check(qp_.post(Receive{.id = slot, .into = region_.slice(slot * sizeof(Buffer), sizeof(Buffer))}));
}

Group Host::listen_to(const Gid& group) {
  qp_.attach(group);
  return memberships_.emplace_back(port_.join(group)).wait(patience);
}

Destination Host::way_to(const Group& group) {
  return addresses_.emplace_back(domain_.create_address(group.address(), port_.number()))
      .to(multicast_qpn, group.qkey);
}

Destination Host::way_to(const ipoib::LinkAddress& peer) {
  const Address address = port_.find_path(peer.gid, patience).address();
  return addresses_.emplace_back(domain_.create_address(address, port_.number()))
      .to(peer.qpn, broadcast_.qkey);
}

void Host::send(const Destination& to, ConstBytes datagram) {
  std::ranges::copy(datagram, buffers_.back().begin());
  const Slice slice = region_.slice(depth * sizeof(Buffer), static_cast<u32>(datagram.size()));
  check(qp_.post(Datagram{.from = slice, .to = to}));
  check(send_cq_.wait(patience));
}

std::optional<Host::Arrival> Host::poll() {
  constexpr u32 grh_destination_offset = 24;
  for (Completion completion{}; receive_cq_.poll({&completion, 1}) == 1;) {
    const Buffer& buffer = buffers_[check(completion).id];
    Arrival arrival{{buffer.begin() + grh_bytes, buffer.begin() + completion.bytes}};
    if (has(completion.flags, CompletionFlags::with_grh))
      arrival.group = load<Gid>(&buffer[grh_destination_offset]);
    post_receive(completion.id);
    if (completion.source_lid != lid_) return arrival;
  }
  return {};
}

Host::Arrival Host::receive() {
  std::optional<Arrival> arrival;
  wait_until("a datagram", [&] { return (arrival = poll()).has_value(); });
  return *arrival;
}

}  // namespace barehca::ethdev::test
