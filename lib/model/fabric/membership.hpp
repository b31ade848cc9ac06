#pragma once

#include "lib/model/fabric/admission.hpp"
#include "lib/model/fabric/shared/backplane.hpp"

namespace barehca::model::fabric {

/// One port of a switch, held for as long as this lives.
class Membership : Immovable {
 public:
  /// `socket` is connected to a Hub. Throws Error if that has no port to give.
  explicit Membership(Descriptor socket);
  ~Membership();

  [[nodiscard]] const Welcome& welcome() const { return welcome_; }
  Backplane& backplane() { return backplane_; }
  Station& station() { return backplane_.station(welcome_.port); }

  /// Tells whoever runs the fabric of a broken rule.
  void report(std::string_view text) const;

  /// Costs a system call.
  [[nodiscard]] bool switch_is_gone() const;

 private:
  Descriptor await_welcome();

  Descriptor socket_;
  Welcome welcome_{};
  Backplane backplane_{await_welcome()};
};

}  // namespace barehca::model::fabric
