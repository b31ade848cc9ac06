#pragma once

#include <set>
#include <string>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::model::embedded {

struct Options {
  std::string profile;

  // At most one of these. With none, the card gets a companion.
  std::string cable;
  std::string switch_name;
  std::string fabric;

  std::string capture;  ///< A file for the cable's packets, or empty.
  bool stepped = false;
  bool doorbell_in_memory = false;
  std::set<std::string> quirks;  ///< By the names that make_card() takes.
  u64 seed = 1;

  [[nodiscard]] bool on_switch() const { return !switch_name.empty() || !fabric.empty(); }

  /// Reads "PROFILE[,OPTION...]", the part of a device string after "model:". Throws Error.
  static Options parse(std::string_view text);
};

}  // namespace barehca::model::embedded
