#include <algorithm>

#include "lib/verbs/checks.hpp"
#include "lib/verbs/objects.hpp"

namespace barehca {

using detail::Internals;
using detail::make_object;
using detail::object_of;

namespace {

void check_extent(const char* field, u64 first, u64 bytes) {
  if (bytes - 1 > ~first) {
    fail(std::errc::invalid_argument,
         "a region of {} bytes at {} {:#x} wraps past the end of the address space", bytes, field, first);
  }
}

void check_region(u64 pointer, u64 bytes, u64 address) {
  if (bytes == 0) fail(std::errc::invalid_argument, "a region's length is 0 bytes, but must be at least 1");
  if (pointer == 0) fail(std::errc::invalid_argument, "a region's memory is a null pointer");
  check_extent("pointer", pointer, bytes);
  check_extent("address", address, bytes);
  if ((address - pointer) % memory::page_size != 0) {
    fail(std::errc::invalid_argument, "a region's address {:#x} must equal its pointer {:#x} modulo {}",
         address, pointer, memory::page_size);
  }
}

/// A page can be no larger than the alignment that the two addresses have in common.
u32 common_page_shift(const memory::Pin& pin, u64 address) {
  return std::min(pin.page_shift(), static_cast<u32>(std::countr_zero(address ^ value_of(pin.iova()))));
}

u64 start_of(const MemoryPiece& piece) { return reinterpret_cast<std::uintptr_t>(piece.memory); }

std::vector<MemoryPiece> joined(std::span<const MemoryPiece> pieces) {
  std::vector<MemoryPiece> sorted{pieces.begin(), pieces.end()};
  std::ranges::sort(sorted, {}, start_of);
  std::vector<MemoryPiece> runs;
  for (const MemoryPiece& piece : sorted) {
    check_region(start_of(piece), piece.bytes, start_of(piece));
    if (runs.empty() || start_of(piece) - start_of(runs.back()) > runs.back().bytes) runs.push_back(piece);
    MemoryPiece& run = runs.back();
    run.bytes = std::max(run.bytes, start_of(piece) - start_of(run) + piece.bytes);
  }
  return runs;
}

}  // namespace

detail::PdObject::PdObject(std::shared_ptr<DeviceObject> parent)
    : device{std::move(parent)}, claim{device->domains}, pd{device->adapter->create_pd()} {}

detail::RegionObject::RegionObject(std::shared_ptr<PdObject> parent, const void* memory, u64 size,
                                   Access access, u64 first)
    : domain{std::move(parent)},
      claim{domain->device->regions},
      address{first},
      bytes{size},
      pin{domain->device->dma->pin(memory, bytes, has(access, Access::local_write))},
      region{
          domain->device->adapter->create_region(*domain->pd, {.iova = pin->iova(),
                                                               .page_shift = common_page_shift(*pin, address),
                                                               .address = address,
                                                               .bytes = bytes,
                                                               .access = access})} {}

detail::AddressObject::AddressObject(std::shared_ptr<PdObject> parent, u8 port, const Address& address)
    : domain{std::move(parent)}, ah{domain->device->adapter->create_ah(*domain->pd, port, address)} {}

Slice MemoryRegion::slice() const {
  constexpr u64 longest = (u64{1} << 31) - 1;
  if (const u64 bytes = object_of(*this).bytes; bytes > longest) {
    fail(std::errc::value_too_large,
         "the region has {} bytes, but a slice's limit is {}; use slice(offset, length)", bytes, longest);
  }
  return slice(0, static_cast<u32>(size_));
}

MemoryRegion ProtectionDomain::register_memory(const void* memory, std::uint64_t bytes, Access access,
                                               std::optional<std::uint64_t> address) {
  const auto& domain = Internals::share(*this);
  const auto pointer = reinterpret_cast<std::uintptr_t>(memory);
  check_region(pointer, bytes, address.value_or(pointer));
  verbs::check_access("access", access);
  if (has(access, Access::remote_write) || has(access, Access::remote_atomic))
    access = access | Access::local_write;
  return Internals::handle(
      make_object<detail::RegionObject>(domain, memory, bytes, access, address.value_or(pointer)));
}

std::vector<MemoryRegion> ProtectionDomain::register_pieces(std::span<const MemoryPiece> pieces,
                                                            Access access) try {
  std::vector<MemoryRegion> regions;
  for (const MemoryPiece& run : joined(pieces))
    regions.push_back(register_memory(run.memory, run.bytes, access));
  return regions;
} catch (const std::bad_alloc&) {
  fail_out_of_memory("registering pieces of memory");
}

AddressHandle ProtectionDomain::create_address(const Address& address, std::uint8_t port) {
  const DeviceInfo& device = object_of(*this).device->info;
  verbs::check_port(device, "port", port);
  verbs::check_address(device, "address", address);
  return Internals::handle(make_object<detail::AddressObject>(object_, port, address));
}

}  // namespace barehca
