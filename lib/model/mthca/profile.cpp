#include "lib/model/mthca/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/model/mthca/mem_free/mode.hpp"
#include "lib/model/mthca/tavor/mode.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u64 mebibyte = 1 << 20;

template <class Chosen>
std::unique_ptr<Mode> make(Firmware& firmware) {
  return std::make_unique<Chosen>(firmware);
}

PciProfile pci_profile(u16 device_id) {
  return {.vendor_id = 0x15b3,
          .device_id = device_id,
          .revision = 0xa0,
          .bars = {{register_bar, mebibyte, false}, {uar_bar, 8 * mebibyte, true}},
          .capabilities = {{Capability::power, 0x40},
                           {Capability::vpd, 0x48},
                           {Capability::msi, 0x90},
                           {Capability::msix, 0x84},
                           {Capability::express, 0x60}},
          .msix = {.vectors = 32, .bar = register_bar, .table_offset = 0x82000, .pending_offset = 0x82200}};
}

/// From the logs of real Sinai cards, as Linux decodes them.
void set_observed_limits(Image<QueryDevLim>& limits) {
  limits.set(dev_lim.log_max_qps, 24).set(dev_lim.log_reserved_qps, 10).set(dev_lim.qpc_entry_size, 256);
  limits.set(dev_lim.log_max_cqs, 24).set(dev_lim.log_reserved_cqs, 7).set(dev_lim.cqc_entry_size, 64);
  limits.set(dev_lim.log_max_srqs, 10).set(dev_lim.log_reserved_srqs, 6).set(dev_lim.srqc_entry_size, 32);
  limits.set(dev_lim.log_max_eqs, 6).set(dev_lim.reserved_eqs, 0).set(dev_lim.eqc_entry_size, 64);
  limits.set(dev_lim.log_reserved_mpts, 4).set(dev_lim.log_reserved_mtts, 4);
  limits.set(dev_lim.log_max_pds, 23).set(dev_lim.reserved_pds, 4);
  limits.set(dev_lim.log_uar_mebibytes, 3).set(dev_lim.reserved_uars, 1);
  limits.set(dev_lim.log_max_qp_size, 14).set(dev_lim.log_max_srq_size, 14).set(dev_lim.log_max_cq_size, 17);
  limits.set(dev_lim.log_max_requester_reads, 7).set(dev_lim.ack_delay, 15);
  limits.set(dev_lim.ports, 1).set(dev_lim.max_mtu, 4).set(dev_lim.max_vls, 4);
  limits.set(dev_lim.log_max_pkeys, 6).set(dev_lim.log_max_gids, 5);
  limits.set(dev_lim.flags, 0x00370347).set(dev_lim.max_icm_size, 523264 * mebibyte);
}

/// From table sizes in those logs, from the vendor's table, or merely plausible.
void set_inferred_limits(Image<QueryDevLim>& limits) {
  limits.set(dev_lim.eqpc_entry_size, 64).set(dev_lim.uar_scratch_entry_size, 32);
  limits.set(dev_lim.mpt_entry_size, 64).set(dev_lim.mtt_entry_size, 8);
  limits.set(dev_lim.eec_entry_size, 256).set(dev_lim.eeec_entry_size, 32);
  limits.set(dev_lim.max_send_descriptor, 496).set(dev_lim.max_send_gather, 28);
  limits.set(dev_lim.max_receive_descriptor, 496).set(dev_lim.max_receive_scatter, 28);
  limits.set(dev_lim.log_max_mpts, 24).set(dev_lim.log_max_mtts, 30).set(dev_lim.log_max_region_size, 64);
  limits.set(dev_lim.log_max_responder_reads, 7).set(dev_lim.log_max_rdbs, 27);
  limits.set(dev_lim.log_max_groups, 13).set(dev_lim.log_max_qps_per_group, 8);
  limits.set(dev_lim.log_max_eq_size, 17).set(dev_lim.log_min_page_size, 12);
  limits.set(dev_lim.max_port_width, 3).set(dev_lim.static_rates, 0xf);
}

}  // namespace

Profile sinai_profile() {
  Profile profile{.make_mode = make<mem_free::MemFree>,
                  .pci = pci_profile(0x6274),
                  .registers = {.bus_base = 0x80e00000,
                                .error_buffer = 0x82a50,
                                .clear_interrupt = 0xf00d8,
                                .eq_arm = 0x61748,
                                .eq_set_ci = 0x72000},
                  .version = {1, 2, 0},
                  .old_version = {1, 0, 800},
                  .quirks = {"last-receive-slot", "no-rate-mask", "old-firmware"},
                  .firmware_pages = 1284,
                  .log_max_commands = 4,
                  .inta_pin = 0x13,
                  .board_id = "MODEL_SINAI",
                  .static_rates = 0xf,
                  .has_key_optimisation = true};
  set_observed_limits(profile.limits);
  set_inferred_limits(profile.limits);
  return profile;
}

/// No full log of a mem-free Arbel is known. Its register offsets, page count and pin are made up, to catch
/// a driver that assumes Sinai's.
Profile arbel_profile() {
  Profile profile = sinai_profile();
  profile.pci = pci_profile(0x6282);
  profile.node.device_id = profile.pci.device_id;
  profile.node.description = "MT25218 InfiniHostEx Mellanox Technologies";
  profile.node.ports = 2;
  profile.node.limits.data_vls = 8;
  profile.registers = {.bus_base = 0x3fe900000,
                       .error_buffer = 0x83b10,
                       .clear_interrupt = 0xf00c8,
                       .eq_arm = 0x41528,
                       .eq_set_ci = 0x58000};
  profile.version = {5, 3, 0};
  profile.old_version = {5, 1, 400};
  profile.firmware_pages = 1317;
  profile.inta_pin = 0x25;
  profile.board_id = "MODEL_ARBEL";
  profile.limits.set(dev_lim.ports, 2).set(dev_lim.max_vls, 8).set(dev_lim.eqpc_entry_size, 32);
  profile.has_key_optimisation = false;
  return profile;
}

/// From the logs of an MT25208 with Tavor-compatible firmware. The addresses and the pin are made up, the
/// DDR's above 4 GiB and unrelated to its BAR. Fields that Linux reads only in mem-free mode are zero.
Profile tavor_profile() {
  Profile profile = arbel_profile();
  profile.make_mode = make<tavor::Tavor>;
  profile.pci = pci_profile(0x6278);
  profile.node.device_id = profile.pci.device_id;
  profile.node.description = "MT25208 InfiniHostEx Mellanox Technologies";
  profile.registers = {
      .bus_base = 0x1fea00000, .error_buffer = 0x83c20, .clear_interrupt = tavor::clear_interrupt_offset};
  profile.ddr = {.bus_base = 0xfce8000000, .bytes = 128 * mebibyte};
  profile.pci.bars.push_back({tavor::ddr_bar, profile.ddr.bytes, true});
  profile.version = {4, 8, 930};
  profile.old_version = {4, 6, 2};
  profile.quirks = {"hidden-ddr", "no-rate-mask", "old-firmware"};
  profile.firmware_pages = 6 * mebibyte / page_bytes;
  profile.log_max_commands = 6;
  profile.inta_pin = 0x0b;
  profile.board_id = "MODEL_TAVOR";

  Image<QueryDevLim>& limits = profile.limits;
  limits.set(dev_lim.log_max_pds, 24).set(dev_lim.reserved_pds, 0);
  limits.set(dev_lim.log_max_qp_size, 16).set(dev_lim.log_max_srq_size, 16);
  limits.set(dev_lim.max_send_gather, 59)
      .set(dev_lim.max_send_descriptor, 1008)
      .set(tavor::log_max_address_vectors, 17);
  for (const auto& field : {dev_lim.max_receive_descriptor, dev_lim.max_receive_scatter,
                            dev_lim.mtt_entry_size, dev_lim.mpt_entry_size}) {
    limits.set(field, 0);
  }
  limits.set(dev_lim.max_icm_size, 0);
  return profile;
}

u32 Profile::uar_pages() const { return (mebibyte << limits.get(dev_lim.log_uar_mebibytes)) / page_bytes; }

bool Profile::has_quirk(std::string_view name) const { return std::ranges::count(quirks, name) != 0; }

void Profile::add_quirk(std::string_view name) {
  if (!has_quirk(name)) {
    fail(std::errc::invalid_argument, "this model has no quirk '{}'; use one of {}", printable(name),
         fmt::join(quirks, ", "));
  }
  const bool old = name == "old-firmware";
  if (old) version = old_version;
  if (old || name == "last-receive-slot") misreports_last_receive = has_quirk("last-receive-slot");
  if (old || name == "no-rate-mask") {
    limits.set(dev_lim.static_rates, 0);
    if (!has_key_optimisation) static_rates = 0x3;  // Linux trusts only Sinai with more than codes 0 and 1
  }
  if (name == "hidden-ddr") {
    ddr.hidden = true;
    std::erase_if(pci.bars, [](const PciProfile::Bar& bar) { return bar.index == tavor::ddr_bar; });
  }
}

Image<QueryFw> Profile::describe_firmware() const {
  Image<QueryFw> image;
  image.set(query_fw.major, version.major).set(query_fw.minor, version.minor);
  image.set(query_fw.subminor, version.subminor).set(query_fw.interface_revision, 1);
  image.set(query_fw.log_max_commands, log_max_commands);
  image.set(query_fw.error_buffer_address, registers.bus_base + registers.error_buffer);
  image.set(query_fw.error_buffer_words, error_buffer_words);
  return image;
}

Image<QueryAdapter> Profile::describe_adapter() const {
  Image<QueryAdapter> image;
  image.set(query_adapter.inta_pin, inta_pin);
  for (std::size_t at = 0; at < board_id.size(); ++at) {
    image.bytes[QueryAdapter::board_id_at + (at ^ (sizeof(u32) - 1))] = board_id[at];
  }
  return image;
}

}  // namespace barehca::model::mthca
