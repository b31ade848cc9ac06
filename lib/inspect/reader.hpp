// The asking end of a Publisher.
#pragma once

#include <vector>

#include "lib/base/clock.hpp"
#include "lib/base/descriptor.hpp"
#include "lib/inspect/address.hpp"

namespace barehca::inspect {

/// Every user's, in this network namespace. It connects to none.
std::vector<Address> list_publishers();

class Reader {
 public:
  enum class State {
    waiting,
    finished,  ///< The holder has hung up. The text is cut short if it gave up on this reader.
    absent,    ///< Nothing of this user's listens there, or no longer.
  };

  explicit Reader(Address address);

  /// Takes what has come, waiting up to `longest` for more.
  State read(Duration longest);

  [[nodiscard]] const Address& address() const noexcept { return address_; }
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

 private:
  void connect();
  void receive();

  Address address_;
  Descriptor socket_;
  bool connected_ = false;
  State state_ = State::waiting;
  std::string text_;
};

}  // namespace barehca::inspect
