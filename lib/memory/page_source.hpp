// Where the memory under a card's buffers comes from.
#pragma once

#include <memory>
#include <optional>

#include "lib/memory/dma_space.hpp"

namespace barehca::memory {

inline constexpr u64 huge_page_size = u64{2} << 20;

/// Page-aligned memory with any contents.
struct Extent {
  Bytes bytes;
  bool huge = false;
};

/// One thread at a time.
class PageSource : Immovable {
 public:
  virtual ~PageSource() = default;

  /// `bytes` is a multiple of huge_page_size. Throws Error if there is no more.
  virtual Extent take(u64 bytes) = 0;
  virtual void give_back(Extent extent) noexcept = 0;

  /// As DmaSpace::source() words it.
  [[nodiscard]] virtual std::string_view describe(bool huge) const noexcept = 0;
};

/// EAL's heap if the program has started an EAL and `pages` allows, else anonymous memory, which the
/// kernel takes back however the process ends. Either prefers `node`.
std::unique_ptr<PageSource> choose_page_source(Pages pages, std::optional<int> node);

}  // namespace barehca::memory
