#include "lib/subnet/paths.hpp"

#include "lib/base/fail.hpp"
#include "lib/ipoib/groups.hpp"
#include "lib/verbs/gid_text.hpp"

namespace barehca::subnet {

using sa::path;
using sa::PathLayout;

void Paths::find(const Gid& destination, const PathOptions& options, Timeout timeout,
                 Callback<PathRecord> done) {
  if (destination == Gid{} || ipoib::is_multicast(destination)) {
    fail(std::errc::invalid_argument, "{} is not a port's GID, so no path leads there",
         verbs::gid_text(destination));
  }
  port_.check_pkey_index(options.pkey_index);
  const Question question{destination, options.pkey_index, options.service_id};
  if (!asked_.contains(question)) {
    asked_.emplace(question, client_.ask([this, question] { return request(question); },
                                         [this, question](const Mad& mad) { return take(question, mad); }));
  }
  waiters_.add(question, port_.deadline_after(timeout), std::move(done));
}

Instant Paths::progress(Instant now) {
  waiters_.expire(now, [this](const Question& question) {
    return port_.silence("find a path to " + verbs::gid_text(question.destination));
  });
  std::erase_if(asked_, [this](const auto& entry) { return !waiters_.contains(entry.first); });
  return waiters_.next_deadline();
}

Mad Paths::request(const Question& question) const {
  namespace has = sa::path_component;
  Image<PathLayout> record;
  sa::set_gid(record, PathLayout::destination_offset, question.destination);
  sa::set_gid(record, PathLayout::source_offset, port_.gid());
  record.set(path.pkey, port_.pkey(question.pkey_index)).set(path.service_id, question.service_id);
  record.set(path.reversible, true).set(path.count, 1);
  const u64 components = has::destination | has::source | has::pkey | has::reversible | has::count |
                         (question.service_id != 0 ? has::service_id : 0);
  return sa::make_request(mad::Method::get, sa::path_attribute, components, record);
}

/// Nothing if it is malformed.
std::optional<Result<PathRecord>> Paths::decode(const Question& question, const Mad& response) const {
  if (const u16 status = response.get(mad::header.status); status != 0) {
    return port_.error(std::errc::host_unreachable,
                       "the subnet manager has no path to {}: {}; check that that port is active and in "
                       "partition {:#06x}",
                       verbs::gid_text(question.destination), sa::describe_status(status),
                       port_.pkey(question.pkey_index));
  }
  const auto record = sa::record_of<PathLayout>(response);
  const Lid source_lid = record.get(path.source_lid);
  const PathRecord found{
      .source = sa::gid_at(record, PathLayout::source_offset),
      .destination = sa::gid_at(record, PathLayout::destination_offset),
      .source_lid = source_lid,
      .destination_lid = record.get(path.destination_lid),
      .source_path_bits = static_cast<u8>(value_of(source_lid) & ((1U << port_.info().lmc) - 1)),
      .pkey = record.get(path.pkey),
      .service_level = record.get(path.service_level),
      .mtu = mad::mtu_bytes(record.get(path.mtu)),
      .rate_mbps = sa::rate_mbps(record.get(path.rate)),
      .packet_lifetime = record.get(path.lifetime),
      .hop_limit = record.get(path.hop_limit),
      .traffic_class = record.get(path.traffic_class),
      .flow_label = record.get(path.flow_label),
  };
  // A manager may answer a link-local GID with the subnet's own prefix, so only the GUID must match.
  const auto guid_of = [](const Gid& gid) { return load<u64>(&gid[sizeof(u64)]); };
  const bool is_sound = guid_of(found.destination) == guid_of(question.destination) && found.mtu != 0 &&
                        sa::is_unicast(found.source_lid) && sa::is_unicast(found.destination_lid) &&
                        sa::same_partition(found.pkey, port_.pkey(question.pkey_index));
  if (!is_sound) return std::nullopt;
  return found;
}

bool Paths::take(const Question& question, const Mad& response) {
  const std::optional<Result<PathRecord>> result = decode(question, response);
  if (!result) return false;
  asked_.erase(question);
  waiters_.finish(question, *result);
  return true;
}

}  // namespace barehca::subnet
