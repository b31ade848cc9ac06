// A Side on Linux's driver and libibverbs.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <vector>

#include "tests/lab/pair/side.hpp"

namespace barehca::lab {

template <class T>
using Owned = std::unique_ptr<T, int (*)(T*)>;

class LinuxSide final : public Side {
 public:
  explicit LinuxSide(const std::string& pci_address);

  std::span<std::uint8_t> memory() override { return memory_; }
  [[nodiscard]] Slice slice(std::uint32_t offset, std::uint32_t length) const override;
  [[nodiscard]] Remote remote(std::uint32_t offset) const override;
  std::unique_ptr<Queue> create_queue(const QueueOptions& options) override;
  Completion wait() override;
  std::uint32_t grant_cq(std::uint32_t depth) override;
  SrqSizes grant_srq(const SrqSizes& sizes) override;

  void wait_active();
  std::optional<Completion> poll();

  /// The next asynchronous event about a queue pair, other than that it is established.
  ibv_event_type wait_for_qp_event();

  [[nodiscard]] ibv_pd* pd() const { return pd_.get(); }
  [[nodiscard]] ibv_cq* cq() const { return cq_.get(); }
  [[nodiscard]] ibv_srq* srq() const { return srq_.get(); }

 private:
  std::vector<std::uint8_t> memory_;
  Owned<ibv_context> context_;
  Owned<ibv_pd> pd_;
  Owned<ibv_mr> region_;
  Owned<ibv_cq> cq_;
  Owned<ibv_srq> srq_;
};

class LinuxQueue final : public Queue {
 public:
  static constexpr std::uint8_t port = 1;
  static constexpr std::uint8_t ack_timeout = 14;

  LinuxQueue(const LinuxSide& side, const QueueOptions& options);

  [[nodiscard]] QpSizes granted() const override { return granted_; }
  [[nodiscard]] Endpoint endpoint() const override;
  void connect(const Endpoint& peer) override;
  void post(const Request& request) override;
  void post(const Send& datagram, const DatagramTarget& target) override;
  void post(const Receive& receive) override;
  void attach(const Gid& group, Lid lid) override;
  void detach(const Gid& group, Lid lid) override;

  void modify(ibv_qp_attr attributes, int mask);
  [[nodiscard]] ibv_qp_attr query() const;

 private:
  void start();
  void post_send(ibv_send_wr request);

  Transport transport_;
  QpSizes granted_;
  std::vector<Owned<ibv_ah>> addresses_;
  Owned<ibv_qp> qp_{nullptr, ibv_destroy_qp};
};

/// Takes the result of a libibverbs call that returns an error number.
void must_succeed(int error, const char* call);

/// Takes the result of a libibverbs call that creates something.
template <class T>
Owned<T> own(T* object, int (*destroy)(T*), const char* call) {
  if (object == nullptr) must_succeed(errno != 0 ? errno : EINVAL, call);
  return {object, destroy};
}

}  // namespace barehca::lab
