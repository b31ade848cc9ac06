#pragma once

#include <map>

#include "apps/barehca/fabric/discovery.hpp"
#include "lib/management/channel.hpp"

namespace barehca::cli::fabric {

/// Puts discovery's queries to a real subnet.
class Prober {
 public:
  Prober(const Device& device, u64 m_key);

  Answers ask(const std::vector<Query>& queries);

 private:
  struct Outlet {
    Outlet(const Device& device, u8 port) : channel{device, port}, agent{channel.add_agent({})} {}

    barehca_private::Channel channel;
    u32 agent;
  };

  Outlet& outlet_for(const Query& query);
  void send(const Query& query, u32 id);

  const u64 m_key_;
  u32 next_id_ = 0;
  std::map<u8, Outlet> outlets_;  // by port
};

}  // namespace barehca::cli::fabric
