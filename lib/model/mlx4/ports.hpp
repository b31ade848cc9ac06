#pragma once

#include "lib/model/firmware/command.hpp"
#include "lib/model/mlx4/chip.hpp"

namespace barehca::model::mlx4 {

/// The commands on ports, and what SET_PORT has chosen for each.
class Ports {
 public:
  explicit Ports(const Chip& chip) : chip_{chip} { reset(); }

  /// Forgets what SET_PORT has chosen.
  void reset();

  void describe(Command& command);
  void describe_guid(Command& command);
  void sense(Command& command);
  void configure(Command& command);
  void open(Command& command);
  void close(Command& command);
  void process_mad(Command& command);

 private:
  struct Settings {
    PortType type;
    transport::PortLimits limits;  // for the next INIT_PORT
  };

  /// Returns the number, or refuses the command.
  [[nodiscard]] u32 check_port(u32 port) const;
  [[nodiscard]] bool has_link(u32 port) const;
  [[nodiscard]] transport::PortLimits limits_after(const Image<SetPort>& request,
                                                   transport::PortLimits limits) const;
  void set_identity(u32 port, const Image<SetPort>& request);

  Chip chip_;
  std::array<Settings, Profile::ports> settings_{};
};

}  // namespace barehca::model::mlx4
