#include "drivers/mthca/adapter.hpp"

#include "drivers/common/config_space.hpp"
#include "drivers/common/mad_ifc.hpp"
#include "drivers/mthca/queue_pair.hpp"

namespace barehca::mthca {
namespace {

using provider::QpKind;
namespace op = layout::op;

class Ah final : public provider::Ah {
 public:
  explicit Ah(const Image<layout::AddressVector>& image) : vector_{image} {}
  [[nodiscard]] const detail::AddressVector* vector() const noexcept override { return &vector_; }

 private:
  detail::AddressVector vector_;
};

Limits public_limits(const CardLimits& card, const IcmPlan& plan) {
  const auto count = [](u64 value) { return static_cast<u32>(value); };
  return {.rc = limits_of(QpKind::rc, card),
          .uc = limits_of(QpKind::uc, card),
          .ud = limits_of(QpKind::ud, card),
          .initiator_depth = card.initiator_depth,
          .responder_depth = plan.responder_depth(),
          .mtu = mtu_bytes(card.mtu_code),
          .queue_pairs = count(plan.qpc.entries - first_ordinary_qp(card)),
          .completion_queues = count(plan.cqc.entries - card.cqs.reserved - OwnUse::cqs),
          .cq_depth = card.cq_entries - 1,
          .shared_receive_queues = count(plan.srqc.entries - card.srqs.reserved),
          .srq_depth = card.srq_entries - 1,
          .srq_scatter = card.segments,
          .protection_domains =
              count(std::min(card.pds.most, protection_domains) - card.pds.reserved - OwnUse::pds),
          .regions = count(plan.mpt.entries - card.mpts.reserved - OwnUse::regions - plan.queues()),
          .multicast_groups = count(plan.multicast.entries / 2),
          .multicast_members = card.multicast_members,
          .pkeys = card.pkeys,
          .gids = card.gids};
}

class Adapter final : public provider::Adapter {
 public:
  Adapter(pci::Function& function, memory::DmaSpace& dma, const provider::CardType& type, const Chip& chip,
          const DeviceOptions& options)
      : hca_{function, dma, chip, options},
        info_{.family = "mthca",
              .chip = type.chip,
              .vendor_id = type.vendor_id,
              .device_id = type.device_id,
              .hardware_version = common::revision_of(function),
              .firmware = to_string(hca_.card.firmware_info.version),
              .board_id = query_board_id(firmware()),
              .ports = hca_.card.limits.ports,
              .ack_delay = hca_.card.limits.ack_delay,
              .capabilities = hca_.card.limits.capabilities,
              .limits = public_limits(hca_.card.limits, hca_.card.plan)} {}

  [[nodiscard]] DeviceInfo describe() const override { return info_; }

  [[nodiscard]] DeviceUsage usage() const override {
    DeviceUsage usage{.context_bytes = hca_.card.icm.mapped_bytes,
                      .translation_entries = hca_.translation.entries_written};
    hca_.card.firmware.count_into(usage);
    return usage;
  }

  std::unique_ptr<provider::Pd> create_pd() override { return std::make_unique<Pd>(hca_); }

  std::unique_ptr<provider::Region> create_region(provider::Pd& pd,
                                                  const provider::RegionSpec& spec) override {
    return std::make_unique<Region>(hca_.translation, Pd::number_of(pd), spec);
  }

  std::unique_ptr<provider::Ah> create_ah(provider::Pd& pd, u8 port, const Address& address) override {
    return std::make_unique<Ah>(hca_.addressing.vector_for(Pd::number_of(pd), port, address));
  }

  std::unique_ptr<provider::Cq> create_cq(u32 depth) override { return std::make_unique<Cq>(hca_, depth); }

  std::unique_ptr<provider::Srq> create_srq(provider::Pd& pd, const SrqSizes& sizes) override {
    return std::make_unique<Srq>(hca_, Pd::number_of(pd), sizes);
  }

  std::unique_ptr<provider::Qp> create_qp(const provider::QpSpec& spec) override {
    return std::make_unique<Qp>(hca_, spec);
  }

  void attach(provider::Qp& qp, const Gid& group) override { hca_.multicast.attach(qp.number(), group); }
  void detach(provider::Qp& qp, const Gid& group) override { hca_.multicast.detach(qp.number(), group); }

  void open_port(u8 port) override {
    using layout::init_ib;
    const CardLimits& limits = hca_.card.limits;
    Image<layout::InitIb> image;
    image.set(init_ib.mtu_code, limits.mtu_code).set(init_ib.port_widths, limits.port_widths);
    image.set(init_ib.vl_code, limits.vl_code)
        .set(init_ib.gids, limits.gids)
        .set(init_ib.pkeys, limits.pkeys);
    firmware().run({.opcode = op::init_ib, .modifier = port, .input = image});
  }

  void close_port(u8 port) noexcept override {
    firmware().attempt({.opcode = op::close_ib, .modifier = port});
  }

  void set_port_capabilities(u8 port, u32 mask) override {
    firmware().run({.opcode = op::set_ib,
                    .modifier = port,
                    .input = Image<layout::SetIb>{}.set(layout::set_ib.capability_mask, mask)});
  }

  void note_link_rate(u8 port, u32 mbps) noexcept override { hca_.addressing.note_link_rate(port, mbps); }

  std::optional<provider::Mad> process_mad(u8 port, const provider::Mad& request,
                                           const provider::MadSource* source) override {
    return common::process_mad(firmware(), port, request, source);
  }

  [[nodiscard]] std::optional<int> interrupt() const noexcept override { return hca_.events.interrupt(); }
  void collect_events(provider::EventSink& sink) override { hca_.events.collect(sink); }
  std::optional<std::string> check_health() override { return firmware().check_health(); }

 private:
  common::Firmware& firmware() noexcept { return hca_.card.firmware; }

  Hca hca_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<provider::Adapter> open_adapter(pci::Function& function, memory::DmaSpace& dma,
                                                const provider::CardType& type, const Chip& chip,
                                                const DeviceOptions& options) {
  return std::make_unique<Adapter>(function, dma, type, chip, options);
}

}  // namespace barehca::mthca
