#pragma once

#include <map>

#include "lib/management/exchanges.hpp"
#include "lib/management/inbox.hpp"
#include "lib/management/manager_file.hpp"
#include "lib/verbs/service.hpp"

namespace barehca::management {

using barehca_private::Registration;

/// Hands each management packet that is not the library's own to the program's agent that it is for: a
/// response by its transaction id, and a request by its class and method.
class Switchboard final : public verbs::Service {
 public:
  /// Where an agent's messages go, and under which number.
  struct Owner {
    u8 port;
    std::shared_ptr<Inbox> inbox;
    u32 number;
  };

  explicit Switchboard(detail::DeviceObject& device);
  ~Switchboard() override;

  /// Returns an id, which is never 0.
  u32 add(const Registration& registration, Owner owner);
  void remove(u32 id) noexcept { clients_.erase(id); }
  void send(u32 id, const Message& message, Waiting waiting);

  std::string manager_file(u8 port);

  Instant progress(Instant now) override;
  void on_card_failed(const std::string& reason) override;

 private:
  struct Client {
    Client(Switchboard& board, u32 id, const Registration& wanted, Owner its_owner);

    const Registration registration;
    const Owner owner;
    Exchanges exchanges;
  };

  bool offer(const Mad& packet, const Route& sender);
  Client* client_for(const Mad& packet, u8 port);
  bool deliver(const Owner& owner, std::vector<u8> bytes, const Route& peer, Exchanges::Origin origin);
  void announce_managers();

  detail::DeviceObject& device_;
  std::map<u32, Client> clients_;  // by id
  u32 last_id_ = 0;
  std::map<u8, ManagerFile> manager_files_;  // by port
};

}  // namespace barehca::management
