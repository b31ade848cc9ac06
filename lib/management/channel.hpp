// Raw management packets, for the libibumad drop-in and the barehca command, which are built with the
// library. This header is not installed, and any release may change it.
#pragma once

#include <barehca/device.hpp>

#include "lib/management/message.hpp"

namespace barehca_private {

/// What an open /dev/infiniband/umad file is to Linux: some agents on one port, and one queue of what has
/// come for them. It does not keep the device open. Safe from any thread.
class BHCA_API Channel {
 public:
  static constexpr std::uint32_t max_agents = 32;

  Channel(const barehca::Device& device, std::uint8_t port);
  ~Channel();

  /// Returns the agent's number. Refuses methods that another agent of the port serves.
  std::uint32_t add_agent(const Registration& registration);
  void remove_agent(std::uint32_t agent);

  /// The top half of a request's transaction id is replaced, so that the response finds its agent.
  void send(const Message& message, Waiting waiting);

  /// The oldest message. If it is longer than `room`, it also stays in the queue.
  /// Throws once the card has failed.
  std::optional<Message> receive(std::size_t room);

  /// Until receive() has something to tell. False at the timeout.
  bool wait(barehca::Timeout timeout);

  /// Readable while receive() has something to tell.
  [[nodiscard]] int descriptor() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The port's whole P_Key table, as last seen. It sends no command.
BHCA_API std::vector<std::uint16_t> pkeys_of(const barehca::Device& device, std::uint8_t port);

/// What /dev/infiniband/issm is to Linux: while this file is open, the port tells the fabric that a subnet
/// manager runs there. The path holds only within this process.
BHCA_API std::string subnet_manager_file(const barehca::Device& device, std::uint8_t port);

}  // namespace barehca_private
