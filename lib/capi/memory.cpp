#include "lib/capi/convert.hpp"
#include "lib/capi/handles.hpp"

using namespace barehca;
using namespace barehca::capi;

int bhca_create_pd(bhca_device* device, bhca_pd** pd) {
  return guarded([&] {
    auto& result = required(pd, "pd");
    result = new bhca_pd{required(device, "device").handle.create_pd(), Use{device}};
  });
}

int bhca_destroy_pd(bhca_pd* pd) {
  return destroy_unused(pd, "protection domain", "regions, address handles, SRQs and QPs");
}

int bhca_register_memory(bhca_pd* pd, const void* memory, uint64_t bytes, uint32_t access, bhca_mr** mr) {
  return bhca_register_memory_at(pd, memory, bytes, access, reinterpret_cast<uintptr_t>(memory), mr);
}

int bhca_register_memory_at(bhca_pd* pd, const void* memory, uint64_t bytes, uint32_t access,
                            uint64_t address, bhca_mr** mr) {
  return guarded([&] {
    auto& result = required(mr, "mr");
    result = new bhca_mr{required(pd, "pd").handle.register_memory(memory, bytes, Access{access}, address),
                         Use{pd}};
  });
}

int bhca_register_pieces(bhca_pd* pd, const bhca_memory_piece* pieces, size_t count, uint32_t access,
                         bhca_mr** mrs, size_t* mr_count) {
  return guarded([&] {
    auto& made_count = required(mr_count, "mr_count");
    bhca_mr** const results = &required(mrs, "mrs");
    std::vector<MemoryPiece> given;
    for (const auto& piece : std::span{&required(pieces, "pieces"), count})
      given.push_back({piece.memory, piece.bytes});

    std::vector<std::unique_ptr<bhca_mr>> made;
    for (MemoryRegion& region : required(pd, "pd").handle.register_pieces(given, Access{access})) {
      std::unique_ptr<bhca_mr> mr{new bhca_mr{std::move(region), Use{pd}}};
      made.push_back(std::move(mr));
    }
    for (size_t i = 0; i < made.size(); ++i) results[i] = made[i].release();
    made_count = made.size();
  });
}

int bhca_deregister_memory(bhca_mr* mr) { return destroy(mr); }

bhca_slice bhca_mr_slice(const bhca_mr* mr, uint64_t offset, uint32_t length) {
  return std::bit_cast<bhca_slice>(mr->handle.slice(offset, length));
}

bhca_remote bhca_mr_remote(const bhca_mr* mr, uint64_t offset) {
  const Remote remote = mr->handle.remote(offset);
  return {remote.address, value_of(remote.key)};
}

uint64_t bhca_mr_size(const bhca_mr* mr) { return mr->handle.size(); }

int bhca_create_ah(bhca_pd* pd, const bhca_ah_options* options, bhca_ah** ah) {
  return guarded([&] {
    auto& result = required(ah, "ah");
    const bhca_ah_options wanted = read(options, "options", BHCA_AH_OPTIONS_INIT);
    const auto port = narrow<u8>(wanted.port, "port");
    result = new bhca_ah{required(pd, "pd").handle.create_address(from_c(wanted.address), port), Use{pd}};
  });
}

int bhca_destroy_ah(bhca_ah* ah) { return destroy(ah); }

bhca_destination bhca_ah_to(const bhca_ah* ah, uint32_t qpn, uint32_t qkey) {
  return std::bit_cast<bhca_destination>(ah->handle.to(Qpn{qpn}, qkey));
}
