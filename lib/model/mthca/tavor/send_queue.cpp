#include "lib/model/mthca/tavor/send_queue.hpp"

#include <algorithm>

#include "lib/model/mthca/hca.hpp"
#include "lib/model/mthca/tavor/rules.hpp"

namespace barehca::model::mthca::tavor {
namespace {

Link link_of(const Image<SendDoorbell>& doorbell) {
  Link link;
  link.set(wqe_link.address_64, doorbell.get(send_doorbell.address_64)).set(needs_doorbell, true);
  link.set(wqe_link.opcode, doorbell.get(send_doorbell.opcode))
      .set(wqe_link.fence, doorbell.get(send_doorbell.fence));
  return link.set(wqe_link.units, doorbell.get(send_doorbell.units));
}

}  // namespace

SendQueue::SendQueue(Hca& hca, const Image<Qpc>& context)
    : hca_{hca},
      chain_{hca, context.get(qpc.wqe_lkey), context.get(qpc.pd), context.get(qpc.wqe_base_high)} {}

u32 SendQueue::accept_batch(const Link& first) {
  const bool early = hca_.random.chance(chance_of_early_fetch);
  u32 count = 0;
  std::optional<Link> link = first;
  do {
    if (!chain_.append(*link, link->get(wqe_link.units) * wqe_unit)) break;
    ++count;
    if (early) load(chain_[chain_.size() - 1]);
    link = chain_.onward_link();
  } while (link && !link->get(needs_doorbell));
  return count;
}

void SendQueue::ring_doorbell(const Image<SendDoorbell>& doorbell) {
  const Link first = link_of(doorbell);
  const auto before = chain_.tail();
  const u32 count = accept_batch(first);
  if (count == 0) return;
  // A batch that fills the ring ends in the slot that linked to it.
  if (before && !chain_.is_among_newest(*before, count)) {
    if (const Link link = chain_.link_at(*before); link.bytes != first.bytes) {
      hca_.card.report(tavor_rules.doorbell_link, "rang [{}] with the link at [{}]", doorbell.describe(),
                       link.describe());
    }
  }
  if (const auto link = chain_.onward_link()) {
    hca_.card.report(tavor_rules.chain_end, "ended a batch of {} with the link [{}]", count,
                     link->describe());
  }
}

bool SendQueue::follow_links() {
  last_followed_.reset();
  for (auto link = chain_.onward_link(); link && accept_batch(*link) != 0; link = chain_.onward_link()) {
    if (!link->get(needs_doorbell)) {
      hca_.card.report(tavor_rules.doorbell_link, "began a batch with the link [{}]", link->describe());
    }
    last_followed_ = link;
  }
  return last_followed_.has_value();
}

void SendQueue::take_last_doorbell(const Image<SendDoorbell>& doorbell) {
  if (!last_followed_) return ring_doorbell(doorbell);
  if (last_followed_->bytes != link_of(doorbell).bytes) {
    hca_.card.report(tavor_rules.doorbell_link, "rang [{}] with the link at [{}]", doorbell.describe(),
                     last_followed_->describe());
  }
}

void SendQueue::load(Chain::Wqe& wqe) {
  wqe.copy.resize(wqe.bytes);
  if (chain_.read(target_of(wqe.link), wqe.copy)) {
    wqe.link.copy_to(wqe.copy.data());
  } else {
    wqe.copy.clear();
  }
}

std::optional<FetchedWqe> SendQueue::fetch() {
  if (fetched_ == chain_.size()) return {};
  Chain::Wqe& wqe = chain_[fetched_++];
  if (wqe.copy.empty()) load(wqe);
  return FetchedWqe{wqe.copy,
                    {.address = target_of(wqe.link),
                     .units = static_cast<u8>(wqe.link.get(wqe_link.units)),
                     .opcode = static_cast<WqeOpcode>(wqe.link.get(wqe_link.opcode))}};
}

void SendQueue::retire() {
  const Chain::Wqe& wqe = chain_[0];
  alignas(u64) std::array<u8, largest_wqe> now;
  if (!wqe.copy.empty() && chain_.read(target_of(wqe.link), Bytes{now}.first(wqe.bytes))) {
    const bool link_kept = chain_.size() == 1 || Link::from(now.data()).bytes == chain_[1].link.bytes;
    if (!link_kept || !std::equal(wqe.copy.begin() + WqeLink::size, wqe.copy.end(), &now[WqeLink::size])) {
      hca_.card.report(rules.wqe_edited, "changed the WQE at {:#x}, or its link", target_of(wqe.link));
    }
  }
  chain_.pop();
  --fetched_;
}

}  // namespace barehca::model::mthca::tavor
