#pragma once

#include <barehca/detail/handle.hpp>
#include <barehca/detail/paths.hpp>

namespace barehca {

struct SrqSizes {
  std::uint32_t depth = 255;
  std::uint32_t scatter = 1;

  bool operator==(const SrqSizes&) const = default;
};

/// Receives that several queue pairs draw from.
class BHCA_API SharedReceiveQueue : public detail::Handle<detail::SrqObject> {
 public:
  /// A Receive or a ScatterReceive.
  template <detail::ReceiveKind Kind>
  Posted post(const Kind& request) noexcept {
    return detail::post_one(receive_, &request);
  }

  /// An array, vector or span of one of them.
  template <class Burst>
  requires detail::ReceiveKind<detail::KindOf<Burst>> Posted post(const Burst& requests)
  noexcept { return detail::post_burst(receive_, std::data(requests), std::size(requests)); }

  /// As events name it.
  [[nodiscard]] std::uint32_t number() const noexcept;

  /// What was granted.
  [[nodiscard]] SrqSizes sizes() const noexcept;

  /// Raises EventKind::srq_limit, once, when fewer than `limit` receives remain. 0 disarms.
  void arm(std::uint32_t limit);

  /// The limit as the card has it: 0 once it has fired.
  [[nodiscard]] std::uint32_t limit() const;

 private:
  friend detail::Internals;
  friend detail::Rings;
  detail::ReceiveQueue* receive_ = nullptr;
};

}  // namespace barehca
