// What tests may see and do inside a running card, which no register offers.
#pragma once

#include <vector>

#include "lib/model/core/card.hpp"
#include "lib/model/transport/front_end.hpp"

namespace barehca::model {

/// For use between INIT_HCA and CLOSE_HCA.
class Probe : public transport::FrontEnd {
 public:
  struct Region {
    u32 key;  ///< As the wire carries it.
    u32 pd;
    u64 start;
    u64 length;
  };

  /// Every card of the catalog is one.
  static Probe& of(Card& card) { return dynamic_cast<Probe&>(card); }

  /// All that the card's table holds. reach() tells what each allows.
  virtual std::vector<Region> regions() = 0;

  // As if that many more entries had been written and consumed, in one CQ or in every EQ. The count is a
  // multiple of twice the ring's size, and the driver's own must be moved on as well.
  virtual void skip_completions(u32 cqn, u32 count) = 0;
  virtual void skip_events(u32 count) = 0;

 protected:
  ~Probe() = default;
};

}  // namespace barehca::model
