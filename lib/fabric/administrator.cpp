#include "lib/fabric/administrator.hpp"

namespace barehca::fabric {
namespace {

using mad::header;
using mad::Method;

struct ClassPortInfo {
  static constexpr u32 size = 72;
  Field<ClassPortInfo, u8> base_version{"base_version", 0x00, 31, 24};
  Field<ClassPortInfo, u8> class_version{"class_version", 0x00, 23, 16};
  Field<ClassPortInfo, bool> has_multicast{"has_multicast", 0x00, 9, 9};
  Field<ClassPortInfo, bool> has_send_only_members{"has_send_only_members", 0x04, 17, 17};
  Field<ClassPortInfo, u8> response_time{"response_time", 0x04, 4, 0};
};

/// Linux asks for this whenever its manager changes.
Image<ClassPortInfo> describe_class() {
  constexpr ClassPortInfo field;
  constexpr u8 one_second = 18;
  Image<ClassPortInfo> info;
  info.set(field.base_version, mad::base_version).set(field.class_version, sa::class_version);
  info.set(field.has_multicast, true).set(field.has_send_only_members, true);
  return info.set(field.response_time, one_second);
}

bool is(const Mad& packet, Method method, mad::Attribute attribute) {
  return packet.get(header.method) == method && packet.get(header.attribute) == attribute;
}

bool is_well_formed(const Mad& packet, const agent::Route& sender) {
  const Method method = packet.get(header.method);
  const bool is_request = method == Method::get || method == Method::set || method == Method::get_table ||
                          method == Method::remove;
  return is_request && packet.get(header.class_version) == sa::class_version && sa::is_unicast(sender.lid) &&
         !packet.part<sa::Header>(sa::Header::offset).get(sa::header.segmented);
}

Mad response_for(Mad packet, u16 status, u32 record_size) {
  Image<sa::Header> rest;
  rest.set(sa::header.components, sa::components_of(packet));
  rest.set(sa::header.record_words, static_cast<u16>(record_size / sizeof(u64)));
  packet.set(header.method, mad::response_to(packet.get(header.method))).set(header.status, status);
  return packet.set_part(sa::Header::offset, rest);
}

}  // namespace

template <class Layout>
void Administrator::reply(const Request& request, const Verdict<Layout>& verdict) {
  if (const auto* record = std::get_if<Image<Layout>>(&verdict)) {
    service_.send(response_for(request.packet, 0, Layout::size).set_part(sa::record_offset, *record),
                  request.sender);
  } else {
    reply_with_status(request, value_of(std::get<sa::Refusal>(verdict)));
  }
}

void Administrator::reply_with_status(const Request& request, u16 status) {
  service_.send(response_for(request.packet, status, 0), request.sender);
}

void Administrator::take(const Mad& request, const agent::Route& sender) {
  const Request arrived{request, sender};
  if (!is_well_formed(request, sender)) return service_.count_dropped();
  if (is(request, Method::get, mad::Attribute::class_port_info)) {
    return reply<ClassPortInfo>(arrived, describe_class());
  }
  if (!is(request, Method::get, sa::path_attribute) && !is(request, Method::set, sa::member_attribute) &&
      !is(request, Method::remove, sa::member_attribute)) {
    return reply_with_status(arrived, mad::status_unsupported);
  }
  if (is_current_ && !counting_ && answer(arrived, false)) return;
  if (waiting_.size() + covered_.size() >= backlog) return service_.count_dropped();
  waiting_.push_back(arrived);
}

/// False if only a new census can tell.
bool Administrator::answer(const Request& request, bool after_census) {
  const EndPort* const requester = census_.find(request.sender.lid);
  if (requester == nullptr) return false;
  const Mad& packet = request.packet;
  if (packet.get(header.method) == Method::set) {
    reply(request, groups_.join(packet, *requester, census_.multicast_lids));
  } else if (packet.get(header.method) == Method::remove) {
    reply(request, groups_.leave(packet, *requester));
  } else {
    const Verdict<sa::PathLayout> verdict = find_path(census_, packet, *requester);
    if (std::holds_alternative<sa::Refusal>(verdict) && !(after_census && census_.is_complete)) return false;
    reply(request, verdict);
  }
  return true;
}

void Administrator::progress() {
  if (counting_) messenger_.resume();
  while (counting_ ? counting_->done() : !waiting_.empty()) {
    if (counting_) {
      finish_census();
    } else {
      counting_.emplace(take_census(messenger_, census_));
      covered_ = std::exchange(waiting_, {});
      is_current_ = true;
    }
  }
}

void Administrator::forget() {
  messenger_.abandon();
  counting_.reset();
  census_ = {};
  groups_ = {};
  is_current_ = false;
  covered_.clear();
  waiting_.clear();
}

void Administrator::finish_census() {
  Job<Census> finished = std::move(*counting_);
  counting_.reset();
  messenger_.abandon();
  const std::vector<Request> covered = std::exchange(covered_, {});
  const bool was_current = std::exchange(is_current_, false);  // which stands if the census has failed
  try {
    census_ = finished.result();
  } catch (const SweepFailed&) {
    return;  // and the senders ask again
  }
  is_current_ = was_current;
  groups_.keep_only(census_);
  for (const Request& request : covered) {
    if (!answer(request, true)) reply_with_status(request, sa::status_busy);
  }
  if (is_current_) std::erase_if(waiting_, [this](const Request& request) { return answer(request, false); });
}

}  // namespace barehca::fabric
