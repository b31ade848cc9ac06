#include "lib/model/mthca/tavor/ddr.hpp"

#include <algorithm>

#include "lib/model/mthca/tavor/rules.hpp"

namespace barehca::model::mthca::tavor {

Ddr::Ddr(Card& card, const Profile& profile)
    : card_{card},
      range_{profile.ddr.bus_base, profile.ddr.bytes},
      usable_{range_.start, range_.bytes - profile.firmware_pages * page_bytes} {}

void Ddr::disable() {
  enabled_ = false;
  private_.clear();
  pages_.clear();
}

Bytes Ddr::piece(u64 address, u64 length) {
  if (!range_.contains(address)) return {};
  const u64 offset = address % page_bytes;
  return Bytes{pages_[address - offset]}.subspan(offset, std::min(length, page_bytes - offset));
}

Bytes Ddr::through_bar(u64 offset, u32 width) {
  const u64 address = range_.start + offset;
  const char* objection = nullptr;
  if (!enabled_) {
    objection = "while it was not enabled";
  } else if (!usable_.contains(address, width)) {
    objection = "in firmware's part";
  } else if (std::ranges::any_of(private_, [&](const IcmRange& table) { return table.contains(address); })) {
    objection = "in a table of the card's";
  } else {
    return piece(address, width);
  }
  card_.report(tavor_rules.ddr, "accessed DDR at {:#x}, {}", address, objection);
  return {};
}

void Ddr::read(u64 address, Bytes into) {
  for (u64 done = 0; done < into.size();) {
    const Bytes source = piece(address + done, into.size() - done);
    std::ranges::copy(source, &into[done]);
    done += source.size();
  }
}

void Ddr::write(u64 address, ConstBytes from) {
  for (u64 done = 0; done < from.size();) {
    const Bytes target = piece(address + done, from.size() - done);
    std::copy_n(&from[done], target.size(), target.begin());
    done += target.size();
  }
}

}  // namespace barehca::model::mthca::tavor
