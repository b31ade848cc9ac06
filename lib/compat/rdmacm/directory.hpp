// Which process of a model fabric listens on which port.
//
// Each process there has a card of its own, yet programs expect the processes of one host to share its
// addresses. So a listener holds a Unix socket that is named for the fabric, the host and the port, and tells
// whoever connects its card's GID. The name is abstract: no file stands for it, and it goes with its process.
#pragma once

#include <barehca/subnet.hpp>
#include <list>

#include "lib/compat/rdmacm/watches.hpp"

namespace barehca::rdmacm {

/// Off a model fabric it is empty, and stays so.
class Directory {
 public:
  /// While it lives, the directory names this process.
  class Entry : Immovable {
   public:
    /// Refuses with EADDRINUSE if another process of this host listens there.
    Entry(const Directory& directory, std::uint64_t service, const Gid& gid, Watches& watches);

    /// In a child of fork(), whose copies would keep the port taken after the parent has let it go.
    void abandon() noexcept;

   private:
    struct Name {
      Descriptor socket;
      std::optional<Watches::Watch> watch;
    };

    bool take(const std::string& name, const Gid& gid, Watches& watches);

    std::list<Name> names_;
  };

  /// `device` is a device string. Processes with the same `own_ip` are one host, as are those with none.
  Directory(std::string_view device, const std::optional<IpAddress>& own_ip);

  [[nodiscard]] bool is_shared() const noexcept { return !fabric_.empty(); }

  /// Whether a process of this host listens there. It does not wait.
  [[nodiscard]] bool is_taken(std::uint64_t service) const;

  // These two wait for the listener's answer.
  [[nodiscard]] std::optional<Gid> find(const IpAddress& host, std::uint64_t service) const;

  /// Prefers a process of this host to that of another.
  [[nodiscard]] std::optional<Gid> find_anywhere(std::uint64_t service) const;

 private:
  [[nodiscard]] std::string name_of(const std::optional<IpAddress>& host, std::uint64_t service) const;

  std::string fabric_;
  std::optional<IpAddress> own_ip_;
};

}  // namespace barehca::rdmacm
