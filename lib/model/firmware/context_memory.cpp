#include "lib/model/firmware/context_memory.hpp"

#include <algorithm>

#include "lib/model/core/random.hpp"

namespace barehca::model {

IcmHold::IcmHold(ContextMemory& icm, IcmRange range, std::string_view what) : icm_{icm}, range_{range} {
  icm.hold(range, what);
}

IcmHold::~IcmHold() { icm_.release(range_); }

IcmEntry::IcmEntry(ContextMemory& icm, IcmRange range, std::string_view what)
    : icm_{icm}, range_{range}, what_{what}, hold_{icm, range, what} {}

void IcmEntry::verify() const {
  if (stored_.empty()) return;
  std::vector<u8> found(range_.bytes);
  icm_.read(range_.start, found);
  if (found != stored_) {
    icm_.card().report(firmware_rules.pages_touched, "overwrote {} at address {:#x}", what_, range_.start);
  }
}

void IcmEntry::store(ConstBytes content) {
  verify();
  stored_.resize(range_.bytes);
  Random{range_.start}.fill(stored_);
  for (std::size_t at = 0; at < std::min(content.size(), stored_.size()); ++at) stored_[at] ^= content[at];
  icm_.write(range_.start, stored_);
}

void IcmEntry::erase() {
  verify();
  stored_.clear();
  icm_.write(range_.start, std::vector<u8>(range_.bytes));
}

}  // namespace barehca::model
