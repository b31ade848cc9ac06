#include "lib/memory/pool.hpp"

namespace barehca::memory {

Pool::Chunk::Chunk(Pool& pool, u64 bytes) : pool_{pool}, extent_{pool.source_->take(bytes)} {
  try {
    mapping_.emplace(pool.function_, extent_.bytes.data(), bytes, Mapping::Placement{Buddy::chunk_size},
                     true);
  } catch (...) {
    pool.source_->give_back(extent_);
    throw;
  }
  pool.pinned_bytes_ += bytes;
  if (extent_.huge) pool.huge_bytes_ += bytes;
}

Pool::Chunk::~Chunk() {
  if (!mapping_->unmap()) return;
  pool_.source_->give_back(extent_);
  pool_.pinned_bytes_ -= mapping_->size();
  if (extent_.huge) pool_.huge_bytes_ -= mapping_->size();
}

Pool::Block Pool::take(u64 bytes) {
  const std::scoped_lock lock{mutex_};
  const u64 address = bytes > Buddy::chunk_size ? add_chunk(round_up(bytes, Buddy::chunk_size))
                                                : take_from_shared_chunk(bytes);
  const u64 offset = address % Buddy::chunk_size;
  return {chunks_.at(address - offset)->bytes().subspan(offset, bytes), pci::Iova{address}};
}

void Pool::give_back(pci::Iova iova, u64 bytes) noexcept {
  const std::scoped_lock lock{mutex_};
  const u64 chunk = round_down(value_of(iova), Buddy::chunk_size);
  if (bytes <= Buddy::chunk_size) {
    buddy_.give(value_of(iova), bytes);
    if (!buddy_.remove_if_free(chunk)) return;
  }
  chunks_.erase(chunk);
}

u64 Pool::pinned_bytes() const noexcept {
  const std::scoped_lock lock{mutex_};
  return pinned_bytes_;
}

std::string_view Pool::describe() const noexcept {
  const std::scoped_lock lock{mutex_};
  return source_->describe(huge_bytes_ != 0 && huge_bytes_ == pinned_bytes_);
}

u64 Pool::add_chunk(u64 bytes) {
  auto chunk = std::make_unique<Chunk>(*this, bytes);
  const u64 address = chunk->address();
  chunks_.emplace(address, std::move(chunk));
  return address;
}

u64 Pool::take_from_shared_chunk(u64 bytes) {
  if (const auto address = buddy_.take(bytes)) return *address;
  const u64 address = add_chunk(Buddy::chunk_size);
  try {
    buddy_.add_chunk(address);
  } catch (...) {
    chunks_.erase(address);
    throw;
  }
  buddy_.give(address + bytes, Buddy::chunk_size - bytes);
  return address;
}

}  // namespace barehca::memory
