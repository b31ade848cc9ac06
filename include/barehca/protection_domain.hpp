#pragma once

#include <barehca/queue_pair.hpp>
#include <span>
#include <vector>

namespace barehca {

/// Memory that the card may reach. It must stay allocated until the region is destroyed, which kills
/// the key at once.
class BHCA_API MemoryRegion : public detail::Handle<detail::RegionObject> {
 public:
  /// All of it. Throws if that is 2 GiB or more.
  [[nodiscard]] Slice slice() const;

  /// Unchecked, for the data path: the card refuses a slice that leaves the region.
  [[nodiscard]] Slice slice(std::uint64_t offset, std::uint32_t length) const noexcept {
    return {address_ + offset, length, key_};
  }

  /// What a peer needs to reach it.
  [[nodiscard]] Remote remote(std::uint64_t offset = 0) const noexcept { return {address_ + offset, key_}; }

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

 private:
  friend detail::Internals;
  std::uint64_t address_ = 0;
  std::uint64_t size_ = 0;
  Key key_{};
};

struct MemoryPiece {
  const void* memory = nullptr;
  std::uint64_t bytes = 0;
};

class BHCA_API AddressHandle : public detail::Handle<detail::AddressObject> {
 public:
  [[nodiscard]] Destination to(Qpn qpn, std::uint32_t qkey) const noexcept { return {vector_, qpn, qkey}; }

 private:
  friend detail::Internals;
  const detail::AddressVector* vector_ = nullptr;
};

/// Queues may use only the regions and address handles of their own domain.
class BHCA_API ProtectionDomain : public detail::Handle<detail::PdObject> {
 public:
  /// Any memory, at any alignment; regions may overlap. Requests name its first byte by `address`, which
  /// is the pointer unless given, and must equal the pointer modulo 4096.
  MemoryRegion register_memory(const void* memory, std::uint64_t bytes, Access access = Access::local_write,
                               std::optional<std::uint64_t> address = {});

  /// An array, vector, string or span.
  template <class Range>
  requires std::is_trivially_copyable_v<detail::KindOf<Range>> MemoryRegion
  register_memory(Range& range, Access access = Access::local_write) {
    return register_memory(std::data(range), std::size(range) * sizeof(detail::KindOf<Range>), access);
  }

  /// For memory that comes in many pieces, such as a DPDK heap's hugepages, in any order. Each region takes
  /// one of the IOMMU's 65535 mappings, so pieces that touch or overlap become one. Returns the regions in
  /// the order of their addresses. If one fails, none is left.
  std::vector<MemoryRegion> register_pieces(std::span<const MemoryPiece> pieces,
                                            Access access = Access::local_write);

  /// In init: receives can be posted before connect() lets the peer send.
  QueuePair create_rc(const QpOptions& options);
  QueuePair create_uc(const QpOptions& options);

  /// In ready_to_send.
  QueuePair create_ud(const QpOptions& options);

  /// In reset, for a program that takes every step with modify().
  QueuePair create_qp(Transport transport, const QpOptions& options);

  SharedReceiveQueue create_srq(const SrqSizes& sizes = {});

  AddressHandle create_address(const Address& address, std::uint8_t port = 1);
};

}  // namespace barehca
