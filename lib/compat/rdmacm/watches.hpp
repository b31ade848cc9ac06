// Descriptors that the drop-in's thread waits on, and what it does for each.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "lib/base/descriptor.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::rdmacm {

/// All but wait() need the host's lock.
class Watches : Immovable {
 public:
  /// While it lives, `handler` runs each time the descriptor becomes readable. It must take all that is
  /// there.
  class Watch : Immovable {
   public:
    Watch(Watches& all, int descriptor, std::function<void()> handler);
    ~Watch();

   private:
    Watches& all_;
    int descriptor_;
    std::uint64_t tag_;
  };

  Watches();

  /// Sleeps. Nothing if the program has closed descriptors that are not its own.
  [[nodiscard]] std::optional<std::uint64_t> wait() const;

  /// Takes what wait() gave. The watch may have ended since.
  void handle(std::uint64_t tag) const;

 private:
  Descriptor epoll_;
  std::map<std::uint64_t, std::function<void()>> handlers_;
  std::uint64_t tags_ = 0;
};

}  // namespace barehca::rdmacm
