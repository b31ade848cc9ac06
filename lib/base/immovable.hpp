#pragma once

namespace barehca {

/// Base of objects that others point at, or whose destructor undoes something on the card.
struct Immovable {
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  ~Immovable() = default;
};

}  // namespace barehca
