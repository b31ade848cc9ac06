#pragma once

#include "lib/model/transport/adapter.hpp"
#include "lib/model/transport/management/traps.hpp"
#include "lib/model/transport/port/settings.hpp"
#include "lib/model/transport/port/transmitter.hpp"

namespace barehca::model::transport {

/// One port: its link, its logical state, and the way from an arriving packet to a QP.
class Port final : public LinkEnd {
 public:
  Port(Adapter& adapter, u32 number);

  PortSettings settings;
  PortCounters counters;
  std::array<Qp*, 2> special_qps{};  // QP0 and QP1

  [[nodiscard]] Adapter& adapter() const { return adapter_; }
  [[nodiscard]] u32 number() const { return number_; }
  Transmitter& transmitter() { return transmitter_; }
  Traps& traps() { return traps_; }

  void open(const PortLimits& limits);
  void close();
  void reset();
  [[nodiscard]] bool is_open() const { return open_; }

  /// Drops the link, which trains again if it can.
  void retrain();
  [[nodiscard]] Link* trained_link() const { return mode_ ? link_ : nullptr; }
  [[nodiscard]] std::optional<LinkMode> mode() const { return mode_; }

  [[nodiscard]] PortState state() const { return state_; }
  void set_state(PortState state);

  /// Retries would repeat such a warning without end, so it comes once for each state of the port.
  void warn_once(const Rule& rule, std::string_view done);

  void receive_looped(ConstBytes bytes);

  /// Hands a packet that has passed the port's checks to its QP, if there is one.
  void deliver(const wire::Packet& packet);

  void attach(Link* link) override { link_ = link; }
  [[nodiscard]] std::optional<LinkMode> offer() const override;
  void link_changed(std::optional<LinkMode> mode) override;
  void receive(ConstBytes bytes) override;
  void receive_damaged() override { ++counters.receive_errors; }
  void room_available() override { transmitter_.resume(); }

 private:
  void apply_limits(const PortLimits& limits);
  [[nodiscard]] bool admits(const wire::Packet& packet) const;
  [[nodiscard]] bool owns(const wire::Gid& gid) const;
  void deliver_to_group(const wire::Packet& packet);

  Adapter& adapter_;
  u32 number_;
  Link* link_ = nullptr;
  std::optional<LinkMode> mode_;
  bool open_ = false;
  PortState state_ = PortState::down;
  bool announced_active_ = false;
  std::vector<std::string_view> warned_;
  std::vector<u32> group_members_;
  Transmitter transmitter_;
  Traps traps_;
};

}  // namespace barehca::model::transport
