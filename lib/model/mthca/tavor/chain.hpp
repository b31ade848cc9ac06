#pragma once

#include <deque>
#include <map>

#include "lib/model/mthca/layout/tavor.hpp"
#include "lib/model/mthca/regions.hpp"
#include "lib/model/mthca/work_queues.hpp"

namespace barehca::model::mthca::tavor {

/// A WQE is known by the link that leads to it, or by a doorbell put in that form.
using Link = Image<WqeLink>;

inline u32 target_of(const Link& link) { return link.get(wqe_link.address_64) * wqe_alignment; }

/// The unfinished WQEs of one queue, oldest first. The card knows neither the place nor the size of a ring.
class Chain : Immovable {
 public:
  struct Wqe {
    Link link;
    u32 bytes;
    std::vector<u8> copy;  // of a send, once the card has read it
  };

  Chain(Hca& hca, u32 key, u32 pd, u32 base_high);

  /// False if the WQE cannot be there, which has been reported.
  bool append(const Link& link, u32 bytes);
  void pop();

  [[nodiscard]] u32 size() const { return wqes_.size(); }
  Wqe& operator[](u32 age) { return wqes_[age]; }
  const Wqe& operator[](u32 age) const { return wqes_[age]; }

  /// The address of the last WQE appended, finished or not.
  [[nodiscard]] std::optional<u32> tail() const { return tail_; }

  /// Whether one of the newest `count` WQEs is at this address.
  [[nodiscard]] bool is_among_newest(u32 address, u32 count) const;

  /// The link in the WQE at `address`; all zero if it cannot be read, which has been reported.
  [[nodiscard]] Link link_at(u32 address) const;

  /// The tail's link, if it describes a further WQE. In a ring of one slot it leads to itself for ever.
  [[nodiscard]] std::optional<Link> onward_link() const;

  [[nodiscard]] bool read(u32 address, Bytes into) const { return ring_.read(address, into); }

  /// One error CQE stands for the oldest WQE and all that follow it now. Returns how many doorbells those
  /// took, which is where the driver stops following links; nothing for a WQE that a CQE already covers.
  std::optional<u32> cover_with_error_cqe();

 private:
  [[nodiscard]] bool check_room(u32 address, u32 bytes) const;

  Hca& hca_;
  Ring ring_;
  std::deque<Wqe> wqes_;
  std::map<u32, u32> bytes_at_;
  std::optional<u32> tail_;
  u32 covered_ = 0;
};

}  // namespace barehca::model::mthca::tavor
