// Stands between the command and ProtectionDomain::register_memory, by the linker's --wrap. Every request
// then succeeds, but no data reaches the command's buffers.
#include <barehca/barehca.hpp>
#include <list>
#include <vector>

#define REGISTER_MEMORY "_ZN7barehca16ProtectionDomain15register_memoryEPKvmNS_6AccessESt8optionalImE"

namespace barehca {

using Register = MemoryRegion(ProtectionDomain*, const void*, std::uint64_t, Access,
                              std::optional<std::uint64_t>);
Register register_truly asm("__real_" REGISTER_MEMORY);
Register register_a_copy asm("__wrap_" REGISTER_MEMORY);

MemoryRegion register_a_copy(ProtectionDomain* pd, const void* /*memory*/, std::uint64_t bytes, Access access,
                             std::optional<std::uint64_t> address) {
  static std::list<std::vector<char>> copies;
  return register_truly(pd, copies.emplace_back(bytes).data(), bytes, access, address);
}

}  // namespace barehca
