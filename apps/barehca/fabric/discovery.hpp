// Walks a subnet by directed route, which needs no subnet manager. Whatever the nodes answer, it ends.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/wire/mad_attributes.hpp"

namespace barehca::cli::fabric {

namespace mad = wire::mad;

/// The port to leave by at each hop. An empty one leads to this card.
using Route = std::vector<u8>;

/// "0,1,5", as the InfiniBand diagnostics write it.
std::string to_text(const Route& route);

struct Query {
  Route route;
  mad::Attribute attribute;
  u32 modifier = 0;
};

/// One for each query: nothing if it was refused or not answered.
using Answers = std::vector<std::optional<mad::Mad>>;

struct Scout {
  std::function<Answers(const std::vector<Query>&)> ask;
  std::function<bool()> is_out_of_time;
};

struct PortFacts {
  u8 number = 0;
  PortState state = PortState::down;
  u8 physical_state = 0;
  Lid lid{};
  u32 lanes = 0;  ///< This and the rate are 0 with no link.
  u32 rate_mbps = 0;
};

struct Node {
  Guid guid{};
  mad::NodeType type{};
  u32 vendor_id = 0;
  u16 device_id = 0;
  u8 port_count = 0;
  Route route;
  std::string description;       ///< As the node gave it: any bytes.
  std::vector<PortFacts> ports;  ///< Those that it told of. A switch's port 0 is its own.
};

struct LinkEnd {
  Guid node{};
  u8 port = 0;

  auto operator<=>(const LinkEnd&) const = default;
};

struct Link {
  LinkEnd near;
  LinkEnd far;
};

struct Subnet {
  std::vector<Node> nodes;  ///< Nearest first, from this card on.
  std::vector<Link> links;
  std::vector<std::string> gaps;  ///< Why something is missing, for the first max_gaps things.
};

inline constexpr std::size_t max_nodes = 8192;
inline constexpr std::size_t max_gaps = 100;

Subnet discover(const Scout& scout);

}  // namespace barehca::cli::fabric
