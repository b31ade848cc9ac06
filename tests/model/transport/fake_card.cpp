#include "tests/model/transport/fake_card.hpp"

#include <tuple>

namespace barehca::model::transport {

FakeCard::FakeCard(World& world, const std::string& name, u64 guid)
    : Card{world, *this, name, {}}, engine{*this, *this, {.node_guid = guid, .ports = 2}} {
  constexpr u32 command_register = 4, bus_master = 4;
  write_config(command_register, 2, bus_master);
}

Bytes FakeCard::reach(const MemoryAccess& access) {
  const auto found = regions.find(access.key);
  if (found == regions.end()) return {};
  const Region& region = found->second;
  const bool inside =
      access.length <= region.length && access.address - region.start <= region.length - access.length;
  if (!inside || region.pd != access.pd || !region.rights.contains(access.right)) return {};
  return dma_piece(access.address, access.length, Direction::write);
}

void FakeCard::multicast_members(const wire::Gid& group, std::vector<u32>& qpns) {
  for (auto [member, end] = groups.equal_range(group); member != end; ++member)
    qpns.push_back(member->second);
}

SegmentList buffer(u64 address, u32 length, u32 key) {
  SegmentList list;
  list.add(address, length, key);
  return list;
}

FakeQp::FakeQp(FakeCard& card, Service service, const QpAttributes& attributes, ReceiveQueue* srq)
    : qpn{card.next_qpn++}, receives_{srq != nullptr ? *srq : own_receives_} {
  const QpSetup setup{qpn, service, test_pd, srq != nullptr ? std::optional{test_pd} : std::nullopt};
  qp = card.engine.create_qp(setup, attributes, *this);
}

void FakeQp::post(SendRequest request, const SegmentList& data, bool quiet) {
  request.tag = sends_posted_++;
  request.signalled = !quiet;
  sends_.emplace_back(request, data);
  qp->notify_send();
}

void FakeQp::post_receive(const SegmentList& data) {
  receives_.emplace_back(ReceiveRequest{.tag = receives_posted_++}, data);
}

void FakeQp::start(u32 remote_qpn, u32 psn) {
  modify(QpState::rtr, [&](QpAttributes& attributes) {
    attributes.remote_qpn = remote_qpn;
    attributes.receive_psn = psn;
  });
  modify(QpState::rts, [&](QpAttributes& attributes) { attributes.send_psn = psn; });
}

bool FakeQp::fetch_send(SendRequest& request, SegmentList& data) {
  if (sends_.empty()) return false;
  std::tie(request, data) = sends_.front();
  sends_.pop_front();
  return true;
}

bool FakeQp::fetch_receive(ReceiveRequest& request, SegmentList& data) {
  if (receives_.empty()) return false;
  std::tie(request, data) = receives_.front();
  receives_.pop_front();
  return true;
}

std::vector<Status> statuses(const std::vector<Completion>& completions) {
  std::vector<Status> result;
  result.reserve(completions.size());
  for (const Completion& completion : completions) result.push_back(completion.status);
  return result;
}

}  // namespace barehca::model::transport
