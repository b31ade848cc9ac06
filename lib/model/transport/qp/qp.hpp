#pragma once

#include "lib/model/transport/port/port.hpp"
#include "lib/model/transport/qp/memory.hpp"
#include "lib/model/transport/queue_pair.hpp"

namespace barehca::model::transport {

class Requester;
class Responder;

/// A QP's state and addressing. Its requester sends, and its responder receives.
class Qp final : public QueuePair {
 public:
  Qp(Adapter& adapter, const QpSetup& setup, const QpAttributes& attributes, WorkQueues& queues);
  ~Qp() override;

  [[nodiscard]] QpState state() const override { return state_; }
  [[nodiscard]] QpAttributes attributes() const override;
  void modify(QpState to, const QpAttributes& attributes) override;
  void notify_send() override;
  void fail() override;

  void receive(const wire::Packet& packet, Port& arrival);

  // For the requester and the responder.

  [[nodiscard]] Adapter& adapter() const { return adapter_; }
  [[nodiscard]] const QpSetup& setup() const { return setup_; }
  [[nodiscard]] const QpAttributes& current() const { return attributes_; }
  [[nodiscard]] WorkQueues& queues() const { return queues_; }
  [[nodiscard]] Port& port() const { return adapter_.port(attributes_.path.port); }
  [[nodiscard]] Memory memory() const { return {adapter_.front_end, setup_.pd}; }

  /// The LRH, the GRH and the BTH of a packet along `path`, to the connected QP.
  [[nodiscard]] wire::Headers headers(const Path& path, wire::PacketKind kind, u64 sequence) const;

  /// Reports, and returns false for, a path whose GID does not exist.
  bool check_gid(const Path& path, const Port& from) const;

  /// A send completed in error.
  void send_failed();
  void enter_error();

  /// No send is under way any more.
  void sends_drained();

  /// Moves to the alternate path. False if none is armed.
  bool migrate();

 private:
  [[nodiscard]] wire::Transport transport() const;
  [[nodiscard]] bool is_connected() const { return transport() != wire::Transport::ud; }
  [[nodiscard]] bool is_special() const {
    return setup_.service == Service::smi || setup_.service == Service::gsi;
  }
  [[nodiscard]] Qp*& special_slot() const;
  void adopt(const QpAttributes& attributes);
  void check_path(Path& path) const;
  bool follow_migration(const wire::Packet& packet, const Port& arrival);
  [[nodiscard]] std::optional<u16> match_partition(u16 pkey) const;
  void requeue();
  void keep_house();

  Adapter& adapter_;
  const QpSetup setup_;
  WorkQueues& queues_;
  QpAttributes attributes_;
  QpState state_ = QpState::init;
  bool established_ = false;
  bool doomed_ = false;
  Duration flush_interval_{};
  Task housekeeping_;
  std::unique_ptr<Requester> requester_;
  std::unique_ptr<Responder> responder_;
};

}  // namespace barehca::model::transport
