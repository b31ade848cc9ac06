#pragma once

#include <rdma/ib_user_verbs.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/cost/harness/rows.hpp"
#include "tests/cost/harness/support.hpp"

namespace barehca::cost {

/// A uverbs command or reply is the core structure followed by the driver's own.
template <class Tail, class Core>
auto& tail_of(Core& core) {
  using Qualified = std::conditional_t<std::is_const_v<Core>, const Tail, Tail>;
  return *reinterpret_cast<Qualified*>(&core + 1);
}

/// By Verb, up to the receive. Both families have the same.
inline constexpr std::array<u8, 5> send_opcodes{0x08, 0x0a, 0x10, 0x12, 0x11};

/// A family's kernel driver and card, as one context of its provider sees them: one CQ, one QP, and perhaps
/// its SRQ.
class FakeCard : Immovable {
 public:
  struct Identity {
    std::string name;
    u16 pci_device_id;
    int abi_version;
  };

  static constexpr u32 qpn = 0x48;

  virtual ~FakeCard() = default;

  [[nodiscard]] virtual Identity identity() const = 0;

  // The family's part of each command. The core part of the reply is filled in already.
  virtual void get_context(ib_uverbs_get_context_resp& reply) = 0;
  virtual void create_cq(const ib_uverbs_create_cq& command) = 0;
  virtual void create_srq(const ib_uverbs_create_srq& command) = 0;
  virtual void create_qp(const ib_uverbs_create_qp& command, const ib_uverbs_create_qp_resp& reply) = 0;

  /// Writes a successful CQE for the next request.
  virtual void complete(const Transfer& transfer) = 0;

  std::vector<Bytes> regions;  ///< By key.
};

std::unique_ptr<FakeCard> make_arbel_card();
std::unique_ptr<FakeCard> make_tavor_card();
std::unique_ptr<FakeCard> make_connectx_card();

}  // namespace barehca::cost
