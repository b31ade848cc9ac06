#pragma once

#include "lib/cm/engine.hpp"
#include "lib/verbs/service.hpp"

namespace barehca::cm {

/// Runs the engine in a device. It starts with the device, so that a request is refused even if the program
/// has never listened.
class Service final : public verbs::Service {
 public:
  explicit Service(detail::DeviceObject& device);

  Engine& engine() { return engine_; }

  /// Finds what `target` leaves out, and then sends the request. The arguments are checked already.
  ConnectionId connect(Inbox& inbox, const QpDescription& qp, const Target& target,
                       const ConnectionOptions& options);

  Instant progress(Instant now) override;
  void on_event(const Event& event) override;
  void on_card_failed(const std::string& reason) override;
  [[nodiscard]] bool has_last_words() const override { return engine_.is_disconnecting(); }

 private:
  /// What the search for one connection's path needs.
  struct Search {
    ConnectionId id;
    u8 port;
    PathOptions options;
    Timeout patience;
  };

  [[nodiscard]] u16 pkey_index_of(u8 port, u16 pkey) const;
  [[nodiscard]] SocketAddress source_for(u8 port, const IpAddress& destination);
  void find_gid(const Search& search, const IpAddress& address);
  void find_path(const Search& search, const Gid& gid);
  void send_request(ConnectionId id, const PathRecord& path);
  void abandon(ConnectionId id, Cause cause, const std::exception& error);

  detail::DeviceObject& device_;
  Engine engine_;
  u64 sources_chosen_ = 0;
};

}  // namespace barehca::cm
