#pragma once

#include <string>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::ethdev {

/// What follows the name in --vdev net_barehca0,device=model:cx3,cable=a,port=2.
struct Arguments {
  std::string device;  ///< For Device::open().
  u8 port = 1;

  /// A model's options are separated by commas too, so rte_kvargs cannot read these.
  static Arguments parse(std::string_view text);
};

}  // namespace barehca::ethdev
