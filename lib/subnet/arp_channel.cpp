#include "lib/subnet/arp_channel.hpp"

#include <algorithm>
#include <utility>

#include "lib/fabric/sa_format.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::subnet {
namespace {

constexpr u32 frame_size = ipoib::header_size + ipoib::Arp::size;

}  // namespace

/// A slot holds any broadcast, since one that did not fit would stop the queue pair.
ArpChannel::ArpChannel(const LocalPort& port)
    : port_{port},
      slot_size_{grh_bytes + port.device().info.limits.mtu},
      buffers_(depth * (slot_size_ + frame_size)),
      pd_{port.device().borrow().create_pd()},
      region_{pd_.register_memory(buffers_)},
      cq_{port.device().borrow().create_cq({.depth = 2 * depth})},
      qp_{pd_.create_qp(Transport::ud, {.cq = cq_, .sizes = {.send_depth = depth, .receive_depth = depth}})},
      watch_{port.device().loop, cq_.descriptor()} {}

void ArpChannel::use(const std::optional<Group>& group) {
  if (group == group_) return;
  group_.reset();
  if (group) start(*group);
  group_ = group;
}

void ArpChannel::start(const Group& group) {
  qp_.modify({.state = QpState::reset});
  sends_finished_ = sends_posted_;
  qp_.modify({.state = QpState::init, .port = port_.number(), .pkey_index = 0, .qkey = group.qkey});
  for (u32 slot = 0; slot < depth; ++slot) post_receive(slot);
  qp_.modify({.state = QpState::ready_to_receive});
  qp_.modify({.state = QpState::ready_to_send, .send_psn = 0});
  if (attached_ && attached_ != group.gid) {
    qp_.detach(*attached_);
    attached_.reset();
  }
  qp_.attach(group.gid);
  attached_ = group.gid;
  must_poll_ = true;
}

void ArpChannel::send(const ipoib::Arp& packet, const Address& address, Qpn qpn) {
  if (!group_ || sends_posted_ - sends_finished_ == depth) return port_.agent().count_dropped();
  const u32 slot = sends_posted_ % depth;
  const u32 offset = depth * slot_size_ + slot * frame_size;
  ipoib::write_header(&buffers_[offset], ipoib::type_arp);
  ipoib::write_arp(&buffers_[offset + ipoib::header_size], packet);
  try {
    destinations_[slot] = pd_.create_address(address, port_.number());
  } catch (const Error& error) {
    // The program may hold all that the card has. One warning, or a peer's requests would fill the log.
    if (!std::exchange(cannot_send_, true)) {
      port_.device().log(LogLevel::warning, "port {} cannot send ARP: {}", port_.number(), error.what());
    }
    return port_.agent().count_dropped();
  }
  cannot_send_ = false;
  const Datagram datagram{.from = region_.slice(offset, frame_size),
                          .to = destinations_[slot].to(qpn, group_->qkey)};
  sends_posted_ += qp_.post(datagram).count;
}

bool ArpChannel::receive(const Receiver& receiver) {
  if (cq_.acknowledge() != 0) must_poll_ = true;
  if (!must_poll_ || !group_) return true;
  // Arming comes first, so that whatever the polls miss wakes the loop.
  cq_.arm();
  for (u32 taken = 0; taken < 2 * depth; ++taken) {
    Completion completion{};
    if (cq_.poll({&completion, 1}) == 0) {
      must_poll_ = false;
      return true;
    }
    if (!completion.ok()) {
      port_.agent().count_dropped();
      group_.reset();  // so the next use() starts the queue pair afresh
      return false;
    }
    take(completion, receiver);
  }
  return false;
}

void ArpChannel::take(const Completion& completion, const Receiver& receiver) {
  if (completion.operation == Operation::send) {
    ++sends_finished_;
    return;
  }
  const ConstBytes slot = ConstBytes{buffers_}.subspan(completion.id % depth * slot_size_, slot_size_);
  const auto frame =
      ipoib::parse_frame(slot.first(std::clamp(completion.bytes, grh_bytes, slot_size_)).subspan(grh_bytes));
  const bool is_other_traffic = frame && frame->type != ipoib::type_arp;
  const auto packet = frame && !is_other_traffic ? ipoib::parse_arp(frame->payload) : std::nullopt;
  post_receive(completion.id % depth);
  if (packet && fabric::sa::is_unicast(completion.source_lid)) {
    receiver(*packet, {.lid = completion.source_lid, .service_level = completion.service_level});
  } else if (!is_other_traffic) {
    port_.agent().count_dropped();
  }
}

void ArpChannel::post_receive(u64 slot) {
  check(qp_.post(Receive{.id = slot, .into = region_.slice(slot * slot_size_, slot_size_)}));
}

}  // namespace barehca::subnet
