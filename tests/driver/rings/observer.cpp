#include "tests/driver/rings/observer.hpp"

#include <array>

namespace barehca {
namespace {

std::function<void(Order)> on_barrier;

}  // namespace

BarrierObserver::BarrierObserver(std::function<void(Order)> action) { on_barrier = std::move(action); }

BarrierObserver::~BarrierObserver() { on_barrier = nullptr; }

void observe_barrier(Order order) noexcept {
  if (on_barrier) on_barrier(order);
}

void PrintTo(Order order, std::ostream* out) {
  constexpr std::array names{"body_before_link",      "entries_before_record",    "memory_before_register",
                             "owner_before_contents", "contents_before_handback", "handback_before_counter"};
  *out << names.at(static_cast<u8>(order));
}

}  // namespace barehca
