#include "lib/model/mthca/mode.hpp"

#include <algorithm>

namespace barehca::model::mthca {

void Dialect::check_reserved_bits(Card& card, std::span<const FieldInfo> fields, ConstBytes block) const {
  std::vector<FieldInfo> present = added;
  std::ranges::copy_if(fields, std::back_inserter(present), [&](const FieldInfo& field) {
    return std::ranges::none_of(
        dropped, [&](const FieldInfo& gone) { return gone.offset == field.offset && gone.low == field.low; });
  });
  model::check_reserved_bits(card, present, block);
}

}  // namespace barehca::model::mthca
