#pragma once

#include <optional>

#include "apps/lab/guest_ram.hpp"
#include "apps/lab/qtest.hpp"
#include "lib/model/core/host.hpp"

namespace barehca::lab {

/// A PCI function as the IOMMU knows it: bus << 8 | device << 3 | function.
enum class RequesterId : u16 {};

/// An interrupt message: a 32-bit store.
struct Message {
  u64 address;
  u32 data;
};

/// Applies the guest's VT-d tables, in the legacy format. QEMU does that only for its own devices.
/// Every request walks the tables afresh, so invalidations need no attention and an unmap acts at once.
class Iommu {
 public:
  static constexpr u64 page_size = 4096;

  /// Where the guest has put its tables. An empty one is switched off.
  struct Tables {
    std::optional<u64> root;
    std::optional<u64> interrupts;
  };

  /// Asks QEMU's IOMMU, if the guest has one.
  static Tables read_tables(Qtest& qtest);

  explicit Iommu(const GuestRam& ram) : ram_{ram} {}

  void use(const Tables& tables) { tables_ = tables; }

  /// The guest-physical address, which holds to the end of the page; nothing for a fault.
  [[nodiscard]] std::optional<u64> translate(RequesterId requester, u64 iova,
                                             model::Direction direction) const;

  /// How much of the guest's memory the requester can reach through page tables. A page counts once.
  [[nodiscard]] u64 mapped_bytes(RequesterId requester) const;

  /// The message that reaches the CPU; nothing for a fault.
  [[nodiscard]] std::optional<Message> remap(Message message) const;

 private:
  struct Context {
    bool passes_through;
    u64 table;
    u32 levels;
  };

  [[nodiscard]] std::optional<Context> context_of(RequesterId requester) const;
  [[nodiscard]] std::optional<u64> walk(u64 table, u32 levels, u64 iova, model::Direction direction) const;

  const GuestRam& ram_;
  Tables tables_;
};

}  // namespace barehca::lab
