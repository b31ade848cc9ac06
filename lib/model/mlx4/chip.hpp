#pragma once

#include "lib/model/firmware/command.hpp"
#include "lib/model/mlx4/profile.hpp"
#include "lib/model/mlx4/rules.hpp"
#include "lib/model/transport/engine.hpp"

namespace barehca::model::mlx4 {

/// What outlasts a reset.
struct Chip {
  Card& card;
  const Profile& profile;
  Random& random;
  transport::Engine& engine;

  /// These two refuse the command.
  void check_field(bool valid, const FieldInfo& field, u64 value) const {
    if (!valid) refuse(card, hca_rules.context_field, "set {} to {:#x}", field.name, value);
  }

  template <class Block, class... Fields>
  void require_zero(const Image<Block>& image, const Fields&... fields) const {
    (check_field(image.get(fields) == 0, fields, image.get(fields)), ...);
  }
};

}  // namespace barehca::model::mlx4
