#pragma once

#include <memory>
#include <unordered_map>

#include "lib/model/core/card.hpp"
#include "lib/model/transport/front_end.hpp"
#include "lib/model/transport/node.hpp"
#include "lib/model/transport/qp/work_pool.hpp"

namespace barehca::model::transport {

class Port;
class Qp;

/// What the ports and the QPs of one engine share.
struct Adapter {
  Card& card;
  FrontEnd& front_end;
  const NodeProfile profile;
  u64 node_guid = 0;
  u64 system_image_guid = 0;
  bool halted = false;
  std::vector<std::unique_ptr<Port>> ports;
  std::unordered_map<u32, Qp*> qps;  // without QP0 and QP1, which their ports know
  WorkPool work_pool;

  [[nodiscard]] World& world() const { return card.world(); }
  [[nodiscard]] bool has_port(u32 number) const { return number >= 1 && number <= ports.size(); }
  [[nodiscard]] Port& port(u32 number) const { return *ports[number - 1]; }
};

}  // namespace barehca::model::transport
