#include "lib/fabric/records.hpp"

#include <algorithm>

namespace barehca::fabric {

using sa::path;
using sa::PathLayout;
using sa::Selector;

std::optional<u8> choose_mtu(Selector selector, u8 code, u32 most) {
  for (u8 candidate = sa::mtu_code(most); candidate > 0; --candidate) {
    if (selector == Selector::best || (selector == Selector::greater && candidate > code) ||
        (selector == Selector::less && candidate < code) ||
        (selector == Selector::exactly && candidate == code)) {
      return candidate;
    }
  }
  return std::nullopt;
}

Verdict<PathLayout> find_path(const Census& census, const Mad& request, const EndPort& requester) {
  namespace part = sa::path_component;
  const auto asked = sa::record_of<PathLayout>(request);
  const auto has = [components = sa::components_of(request)](u64 parts) { return (components & parts) != 0; };
  if (!has(part::destination | part::destination_lid)) return sa::Refusal::insufficient_components;

  const EndPort* const to = has(part::destination)
                                ? census.find(sa::gid_at(asked, PathLayout::destination_offset))
                                : census.find(asked.get(path.destination_lid));
  const EndPort* from = has(part::source_lid) ? census.find(asked.get(path.source_lid)) : &requester;
  if (has(part::source)) from = census.find(sa::gid_at(asked, PathLayout::source_offset));
  if (to == nullptr || from == nullptr) return sa::Refusal::no_records;
  if (has(part::pkey) && !sa::same_partition(asked.get(path.pkey), mad::default_pkey))
    return sa::Refusal::no_records;
  const Selector selector =
      has(part::mtu) && has(part::mtu_selector) ? asked.get(path.mtu_selector) : Selector::best;
  const std::optional<u8> mtu = choose_mtu(selector, asked.get(path.mtu), std::min(from->mtu, to->mtu));
  if (!mtu) return sa::Refusal::no_records;

  Image<PathLayout> record;
  if (has(part::service_id)) record.set(path.service_id, asked.get(path.service_id));
  sa::set_gid(record, PathLayout::destination_offset, to->gid);
  sa::set_gid(record, PathLayout::source_offset, from->gid);
  record.set(path.destination_lid, to->lid).set(path.source_lid, from->lid);
  record.set(path.reversible, true).set(path.pkey, mad::default_pkey);
  record.set(path.mtu_selector, Selector::exactly).set(path.mtu, *mtu);
  record.set(path.rate_selector, Selector::exactly);
  record.set(path.rate, sa::rate_code(std::min(from->rate_mbps, to->rate_mbps)));
  return record.set(path.lifetime_selector, Selector::exactly).set(path.lifetime, packet_lifetime);
}

}  // namespace barehca::fabric
