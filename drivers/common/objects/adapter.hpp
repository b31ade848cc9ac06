// provider::Adapter over a family's own types. Its Hca brings the card up, and has `core`, `events`,
// describe() and open_port().
#pragma once

#include "drivers/common/firmware/mad_ifc.hpp"
#include "drivers/common/firmware/queries.hpp"
#include "drivers/common/objects/event_queue.hpp"

namespace barehca::common {

/// Adds what no family needs to work out for itself.
DeviceInfo complete_info(DeviceInfo info, Core& core, const provider::CardType& type);

template <class Hca, class Pd, class Ah, class Cq, class Srq, class Qp>
class Adapter final : public provider::Adapter {
 public:
  template <class... Args>
  explicit Adapter(const provider::CardType& type, Args&... arguments)
      : hca_{arguments...}, info_{complete_info(hca_.describe(), hca_.core, type)} {}

  [[nodiscard]] DeviceInfo describe() const override { return info_; }

  [[nodiscard]] DeviceUsage usage() const override {
    DeviceUsage usage{.translation_entries = hca_.core.translation.entries_written()};
    firmware().count_into(usage);
    return usage;
  }

  std::unique_ptr<provider::Pd> create_pd() override { return std::make_unique<Pd>(hca_); }

  std::unique_ptr<provider::Region> create_region(provider::Pd& pd,
                                                  const provider::RegionSpec& spec) override {
    return std::make_unique<Region>(hca_.core.translation, Pd::number_of(pd), spec);
  }

  std::unique_ptr<provider::Ah> create_ah(provider::Pd& pd, u8 port, const Address& address) override {
    return std::make_unique<Ah>(hca_, pd, port, address);
  }

  std::unique_ptr<provider::Cq> create_cq(u32 depth) override { return std::make_unique<Cq>(hca_, depth); }

  std::unique_ptr<provider::Srq> create_srq(provider::Pd& pd, const SrqSizes& sizes) override {
    return std::make_unique<Srq>(hca_, Pd::number_of(pd), sizes);
  }

  std::unique_ptr<provider::Qp> create_qp(const provider::QpSpec& spec) override {
    return std::make_unique<Qp>(hca_, spec);
  }

  void attach(provider::Qp& qp, const Gid& group) override { hca_.core.multicast.attach(qp.number(), group); }
  void detach(provider::Qp& qp, const Gid& group) override { hca_.core.multicast.detach(qp.number(), group); }

  void open_port(u8 port) override { hca_.open_port(port); }
  void close_port(u8 port) noexcept override {
    firmware().attempt({.opcode = op::close_ib, .modifier = port});
  }

  void set_port_capabilities(u8 port, u32 mask) override {
    firmware().run(
        {.opcode = op::set_ib, .modifier = port, .input = Image<SetIb>{}.set(set_ib.capability_mask, mask)});
  }

  void note_link_rate(u8 port, u32 mbps) noexcept override {
    hca_.core.addressing.note_link_rate(port, mbps);
  }

  std::optional<provider::Mad> process_mad(u8 port, const provider::Mad& request,
                                           const provider::MadSource* source) override {
    return common::process_mad(firmware(), port, request, source);
  }

  [[nodiscard]] std::optional<int> interrupt() const noexcept override { return hca_.events.interrupt(); }
  void collect_events(provider::EventSink& sink) override { hca_.events.collect(sink); }

  const char* check_health() noexcept override {
    if (firmware().is_healthy()) return nullptr;
    hca_.core.live_cqs.start_flushing();
    return firmware().why_stopped();
  }

 private:
  [[nodiscard]] Firmware& firmware() const noexcept { return hca_.core.firmware; }

  Hca hca_;
  DeviceInfo info_;
};

}  // namespace barehca::common
