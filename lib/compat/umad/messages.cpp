// Sending and receiving.
#include <poll.h>

#include <algorithm>

#include "lib/base/bytes.hpp"
#include "lib/compat/umad/ports.hpp"
#include "lib/compat/umad/umad.hpp"

namespace barehca::umad {
namespace {

using barehca_private::Message;
using barehca_private::Peer;

constexpr std::size_t packet_size = 256;

ib_user_mad& buffer_at(void* umad) { return *static_cast<ib_user_mad*>(umad); }
u8* bytes_of(ib_user_mad& buffer) { return reinterpret_cast<u8*>(&buffer + 1); }

Peer peer_from(const ib_mad_addr_t& address) {
  Peer peer{.address = {.lid = Lid{big_endian(address.lid)},
                        .service_level = address.sl,
                        .source_path_bits = address.path_bits},
            .qpn = Qpn{big_endian(address.qpn)},
            .pkey_index = address.pkey_index};
  if (address.grh_present != 0) {
    peer.address.global = {.destination = load<Gid>(&address.ib_gid),
                           .source_gid_index = address.gid_index,
                           .hop_limit = address.hop_limit,
                           .traffic_class = address.traffic_class,
                           .flow_label = big_endian(address.flow_label)};
  }
  return peer;
}

ib_mad_addr_t address_of(const Peer& peer) {
  ib_mad_addr_t address{.qpn = big_endian(value_of(peer.qpn)),
                        .lid = big_endian(value_of(peer.address.lid)),
                        .sl = peer.address.service_level,
                        .path_bits = peer.address.source_path_bits,
                        .pkey_index = peer.pkey_index};
  if (const auto& global = peer.address.global) {
    address.grh_present = 1;
    address.gid_index = global->source_gid_index;
    address.hop_limit = global->hop_limit;
    address.traffic_class = global->traffic_class;
    address.flow_label = big_endian(global->flow_label);
    store(&address.ib_gid, global->destination);
  }
  return address;
}

/// A transfer that is too long for the buffer shows its first segment and its length, and stays in the queue.
int receive(int port_id, ib_user_mad& buffer, int& length) {
  const auto room = static_cast<std::size_t>(length);
  const std::optional<Message> message = channel_of(port_id)->receive(room);
  if (!message) ibverbs::refuse(EWOULDBLOCK);
  const std::size_t size = message->bytes.size();
  length = static_cast<int>(size);
  require(room >= std::min(size, packet_size));

  buffer.agent_id = message->agent;
  buffer.status = message->timed_out ? ETIMEDOUT : 0;
  buffer.timeout_ms = buffer.retries = 0;
  buffer.length = static_cast<u32>(sizeof buffer + size);
  buffer.addr = address_of(message->peer);
  std::copy_n(message->bytes.begin(), size <= room ? size : packet_size, bytes_of(buffer));
  return size <= room ? static_cast<int>(message->agent) : -ENOSPC;
}

}  // namespace
}  // namespace barehca::umad

using namespace barehca;
using namespace barehca::umad;

// The real library's idea of these four changes when it opens a port.
size_t umad_size() { return sizeof(ib_user_mad); }
void* umad_get_mad(void* umad) { return bytes_of(buffer_at(umad)); }
int umad_get_pkey(void* umad) { return buffer_at(umad).addr.pkey_index; }

int umad_set_pkey(void* umad, int pkey_index) {
  buffer_at(umad).addr.pkey_index = static_cast<u16>(pkey_index);
  return 0;
}

// A negative timeout is taken as unsigned, which makes it weeks long.
int umad_send(int portid, int agentid, void* umad, int length, int timeout_ms, int retries) {
  return -error_of([&] {
    require(umad != nullptr && length >= 0);
    ib_user_mad& buffer = buffer_at(umad);
    buffer.agent_id = static_cast<u32>(agentid);
    buffer.timeout_ms = static_cast<u32>(timeout_ms);
    buffer.retries = static_cast<u32>(retries);
    const Message message{.agent = buffer.agent_id,
                          .peer = peer_from(buffer.addr),
                          .bytes = {bytes_of(buffer), bytes_of(buffer) + length}};
    channel_of(portid)->send(message, {std::chrono::milliseconds{buffer.timeout_ms}, buffer.retries});
  });
}

// Programs cancel the thread that waits here, so the wait holds nothing and lies outside error_of().
int umad_poll(int portid, int timeout_ms) {
  pollfd port{.fd = umad_get_fd(portid), .events = POLLIN};
  if (port.fd < 0) return port.fd;
  const int ready = poll(&port, 1, timeout_ms);
  if (ready == 0) return -(errno = ETIMEDOUT);
  return ready < 0 ? -EIO : 0;
}

int umad_recv(int portid, void* umad, int* length, int timeout_ms) {
  errno = 0;
  if (umad == nullptr || length == nullptr || *length < 0) return -(errno = EINVAL);
  if (const int trouble = timeout_ms != 0 ? umad_poll(portid, timeout_ms) : 0) return trouble;
  const int result = result_of([&] { return receive(portid, buffer_at(umad), *length); });
  if (result < 0) errno = -result;
  return result;
}
