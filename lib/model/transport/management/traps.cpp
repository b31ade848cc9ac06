#include "lib/model/transport/management/traps.hpp"

#include "lib/model/transport/management/layout.hpp"
#include "lib/model/transport/port/port.hpp"

namespace barehca::model::transport {
namespace {

constexpr u32 security = 2, informational = 4;
constexpr u32 capability_trap = 144, m_key_trap = 256;

Image<Notice> notice_from(const Port& port, u32 type, u32 trap_number) {
  Image<Notice> image;
  image.set(notice.generic, true)
      .set(notice.type, type)
      .set(notice.producer, channel_adapter)
      .set(notice.trap_number, trap_number)
      .set(notice.issuer_lid, port.settings.lid);
  return image;
}

}  // namespace

Traps::Traps(World& world, Port& port) : port_{port}, task_{world, [this] { send_all(); }} {}

void Traps::capabilities_changed() {
  raise(capability_change, notice_from(port_, informational, capability_trap)
                               .set(notice.lid, port_.settings.lid)
                               .set(notice.capability_mask, port_.settings.capability_mask)
                               .bytes);
}

void Traps::bad_m_key(const Mad& request, u16 source_lid) {
  if (pending_[m_key_violation]) return;  // or a peer could make traps as fast as it can send
  raise(m_key_violation, notice_from(port_, security, m_key_trap)
                             .set(notice.lid, source_lid)
                             .set(notice.refused_method, mad_header.method.read(request.data()))
                             .set(notice.refused_attribute, mad_header.attribute.read(request.data()))
                             .set(notice.refused_modifier, mad_header.modifier.read(request.data()))
                             .set(notice.refused_m_key, mad_header.m_key.read(request.data()))
                             .bytes);
}

void Traps::raise(Kind kind, ConstBytes details) {
  if (port_.state() == PortState::down || port_.settings.sm_lid == 0) return;
  Image<MadHeader> trap;
  trap.set(mad_header.base_version, mad_version)
      .set(mad_header.management_class, MadClass::subnet)
      .set(mad_header.class_version, mad_version)
      .set(mad_header.method, Method::trap)
      .set(mad_header.transaction, ++transactions_)
      .set(mad_header.attribute, static_cast<u16>(SubnetAttribute::notice))
      .set(mad_header.m_key, port_.settings.m_key);
  std::copy(details.begin(), details.end(), &trap.bytes[MadHeader::data_offset]);
  pending_[kind] = trap.bytes;
  task_.wake();
}

void Traps::repress(u64 transaction) {
  for (auto& trap : pending_) {
    if (trap && mad_header.transaction.read(trap->data()) == transaction) trap.reset();
  }
  if (!pending_[capability_change] && !pending_[m_key_violation]) task_.cancel();
}

void Traps::clear() {
  pending_ = {};
  task_.cancel();
}

void Traps::send_all() {
  task_.wake_after(repeat_interval);
  for (const auto& trap : pending_) {
    if (!trap) continue;
    wire::Packet packet;
    packet.lrh = {.virtual_lane = wire::management_lane, .dlid = port_.settings.lid, .slid = 0};
    packet.bth.transport = wire::Transport::ud;
    packet.payload = *trap;
    port_.deliver(packet);
  }
}

}  // namespace barehca::model::transport
