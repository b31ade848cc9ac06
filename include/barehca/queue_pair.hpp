#pragma once

#include <barehca/completion_queue.hpp>
#include <barehca/endpoint.hpp>
#include <barehca/qp_attributes.hpp>
#include <barehca/shared_receive_queue.hpp>

namespace barehca {

struct QpOptions {
  const CompletionQueue& cq;
  const CompletionQueue* receive_cq = nullptr;  ///< Null: `cq` takes both.
  const SharedReceiveQueue* srq = nullptr;      ///< With one, the QP has no receive queue of its own.
  Access allow = Access::none;                  ///< What the peer may do.
  std::uint8_t port = 1;
  std::uint16_t pkey_index = 0;
  std::uint32_t qkey = 0x11111111;  ///< UD.
  QpSizes sizes;
};

/// For QueuePair::connect(). The connection manager takes ConnectionOptions.
struct ConnectOptions {
  std::uint32_t max_mtu = 0;  ///< 0: the most that both ports carry. Give both sides the same.
  std::uint8_t service_level = 0;
  bool global_route = false;  ///< Put a GRH on every packet.
  std::uint8_t ack_timeout = 14;
  std::uint8_t retry_count = 7;
  std::uint8_t rnr_retry_count = 7;
  std::uint8_t min_rnr_timer = 12;
};

/// One thread's at a time, together with its CQs. docs/api-queue-pairs.md is the manual.
class BHCA_API QueuePair : public detail::Handle<detail::QpObject> {
 public:
  /// A Send, Write, Read, Datagram, CompareSwap, FetchAdd or Request.
  template <detail::SendKind Kind>
  Posted post(const Kind& request) noexcept {
    return detail::post_one(send_, &request);
  }

  /// A Receive or a ScatterReceive.
  template <detail::ReceiveKind Kind>
  Posted post(const Kind& request) noexcept {
    return detail::post_one(receive_, &request);
  }

  /// An array, vector or span of any one of those. A burst is the cheapest way to post.
  template <class Burst>
  requires detail::SendKind<detail::KindOf<Burst>> Posted post(const Burst& requests)
  noexcept { return detail::post_burst(send_, std::data(requests), std::size(requests)); }

  template <class Burst>
  requires detail::ReceiveKind<detail::KindOf<Burst>> Posted post(const Burst& requests)
  noexcept { return detail::post_burst(receive_, std::data(requests), std::size(requests)); }

  [[nodiscard]] Qpn number() const noexcept;

  /// What was granted. All of it can be used.
  [[nodiscard]] QpSizes sizes() const noexcept;

  /// Throws if the port has no LID yet.
  [[nodiscard]] Endpoint endpoint() const;

  /// Takes an RC or UC queue pair from reset or init to ready_to_send, with the most reads in flight
  /// that both sides allow. If it fails, the QP is in reset or unchanged.
  void connect(const Endpoint& peer, const ConnectOptions& options = {});

  /// If the card finds the QP in another state than was assumed, this throws and learns the true one.
  /// Going to reset takes the QP's completions out of its CQs.
  void modify(const QpChange& change);

  [[nodiscard]] QpReport query(QpQuery wanted = QpQuery::all);

  /// As the card has it now.
  [[nodiscard]] QpState state();

  /// UD. Attaching twice is the same as once. Destroying the QP detaches it.
  void attach(const Gid& group);
  void detach(const Gid& group);

  [[nodiscard]] QpCounters counters() const noexcept;

 private:
  friend detail::Internals;
  friend detail::Rings;
  detail::SendQueue* send_ = nullptr;
  detail::ReceiveQueue* receive_ = nullptr;
};

}  // namespace barehca
