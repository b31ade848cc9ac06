#include "lib/model/mthca/tavor/chain.hpp"

#include <algorithm>

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca::tavor {

Chain::Chain(Hca& hca, u32 key, u32 pd, u32 base_high)
    : hca_{hca}, ring_{hca, key, pd, u64{base_high} << 32} {}

bool Chain::check_room(u32 address, u32 bytes) const {
  const Image<QueryDevLim>& limits = hca_.profile.limits;
  if (bytes_at_.contains(address) || size() + 1 >= 1U << limits.get(dev_lim.log_max_qp_size)) {
    hca_.card.report(hca_rules.ring_overrun, "posted the WQE at {:#x} with {} outstanding", address, size());
    return false;
  }
  const auto above = bytes_at_.upper_bound(address);
  const bool overlaps =
      (above != bytes_at_.end() && above->first - address < bytes) ||
      (above != bytes_at_.begin() && address - std::prev(above)->first < std::prev(above)->second);
  if (bytes == 0 || bytes > limits.get(dev_lim.max_send_descriptor) || overlaps) {
    hca_.card.report(hca_rules.wqe_size, "declared a WQE of {} bytes at {:#x}{}", bytes, address,
                     overlaps ? ", over another" : "");
    return false;
  }
  return true;
}

bool Chain::append(const Link& link, u32 bytes) {
  if (!check_room(target_of(link), bytes)) return false;
  tail_ = target_of(link);
  bytes_at_.emplace(*tail_, bytes);
  wqes_.push_back({.link = link, .bytes = bytes});
  return true;
}

void Chain::pop() {
  bytes_at_.erase(target_of(wqes_.front().link));
  wqes_.pop_front();
  if (covered_ > 0) --covered_;
}

bool Chain::is_among_newest(u32 address, u32 count) const {
  return std::any_of(wqes_.end() - count, wqes_.end(),
                     [&](const Wqe& wqe) { return target_of(wqe.link) == address; });
}

Link Chain::link_at(u32 address) const {
  Link link;
  return read(address, link.bytes) ? link : Link{};
}

std::optional<Link> Chain::onward_link() const {
  if (!tail_) return {};
  const Link link = link_at(*tail_);
  if (link.get(wqe_link.units) == 0 || (target_of(link) == tail_ && link.get(needs_doorbell))) return {};
  return link;
}

std::optional<u32> Chain::cover_with_error_cqe() {
  if (covered_ > 0) return {};
  covered_ = size();
  return std::count_if(wqes_.begin() + 1, wqes_.end(),
                       [](const Wqe& wqe) { return wqe.link.get(needs_doorbell); });
}

}  // namespace barehca::model::mthca::tavor
