// One QP's rings, an SRQ and a CQ of any family, with no card. The test plays the card's part.
#pragma once

#include <gtest/gtest.h>

#include "drivers/common/rings/completion_ring.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::common {

enum class Family : u8 { mem_free, tavor, connectx };

struct Form {
  Family family;
  bool vector;
};

struct Rings : Immovable {
  static constexpr u32 slots = 16;
  static constexpr u32 depth = 8;  ///< Of the send ring, where ConnectX needs slots to spare.
  static constexpr u32 stride_shift = 8;
  static constexpr u32 stride = 1 << stride_shift;
  static constexpr u32 cqe_bytes = 32;
  static constexpr u32 most_slices = 8;
  static constexpr Qpn qpn{0x404};

  /// All that a card would share with the driver.
  struct alignas(cache_line_bytes) Memory {
    std::array<u8, 2 * slots * stride> queue_pair;
    std::array<u8, slots * stride> shared;
    std::array<u8, slots * cqe_bytes> completions;
    std::array<u8, 8> send_record, receive_record, shared_record, cq_record, doorbell;
  };

  using Cqe = std::array<u8, cqe_bytes>;
  enum class Outcome : u8 { written, read, received, flushed };

  explicit Rings(Form chosen, Transport transport = Transport::rc);

  void put_packet(const provider::RawPacket& packet);

  /// As the card writes it in the first lap, for the request with that counter.
  [[nodiscard]] Cqe cqe_for(Outcome outcome, u32 counter, u32 bytes) const;

  Bytes cq_slot(u32 slot) { return Bytes{memory.completions}.subspan(slot * cqe_bytes, cqe_bytes); }
  std::size_t poll(std::span<Completion> into) { return bhca_detail_poll(&cq, into.data(), into.size()); }

  Memory memory{};
  QpRings qp;
  SharedRing srq;
  CompletionRing cq;
  CompletionPath completions{};
  const Form form;

 private:
  void start_queue_pair(Transport transport);
  void start_srq();
  void start_cq();

  std::array<u64, slots> send_ids_{}, receive_ids_{}, shared_ids_{};
  std::array<SharedRing::Holder, slots> holders_{};
  std::array<u32, slots> order_{};
  QpRings* const directory_ = &qp;
};

/// A burst, unless there is just one.
template <class Queue, class Kind>
Posted post(Queue& queue, const std::vector<Kind>& requests) {
  using Base = std::conditional_t<detail::SendKind<Kind>, detail::SendQueue, detail::ReceiveQueue>;
  return requests.size() == 1 ? detail::post_one<Base>(&queue, requests.data())
                              : detail::post_burst<Base>(&queue, requests.data(), requests.size());
}

/// Each family, in the scalar form and in the vector form if this CPU has it.
std::vector<Form> every_form();
std::string name_of(const testing::TestParamInfo<Form>& form);

}  // namespace barehca::common
