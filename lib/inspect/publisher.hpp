#pragma once

#include <functional>
#include <list>
#include <memory>

#include "lib/base/clock.hpp"
#include "lib/base/descriptor.hpp"
#include "lib/inspect/address.hpp"

namespace barehca::inspect {

/// Sends one text to each process of this user that connects, and hangs up. It reads nothing and never waits.
/// However many come, and whatever they do, it makes one text a period at the most.
class Publisher : Immovable {
 public:
  static constexpr Duration period = std::chrono::milliseconds{256};
  static constexpr Duration patience = std::chrono::seconds{10};
  static constexpr std::size_t most_readers = 16;

  /// Throws Error if the system will not give it a socket.
  Publisher(std::string device, std::function<std::string()> make_text);

  [[nodiscard]] const Address& address() const noexcept { return address_; }

  /// Returns when it should next be called.
  Instant progress(Instant now);

 private:
  /// Is shut down as well as closed, since a forked child may hold a copy.
  struct Socket : Descriptor {
    using Descriptor::Descriptor;
    Socket(Socket&&) = default;
    ~Socket();
  };

  struct Reader {
    /// False once there is nothing more to be done for it.
    bool send_more(Instant now);

    Socket socket;
    std::shared_ptr<const std::string> text;
    Instant deadline;
    std::size_t sent = 0;
  };

  void admit_readers(Instant now);

  const Address address_;
  const std::function<std::string()> make_text_;
  const Socket listener_;
  std::list<Reader> readers_;
  Instant next_admission_{};
};

}  // namespace barehca::inspect
