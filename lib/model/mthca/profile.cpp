#include "lib/model/mthca/profile.hpp"

#include "lib/base/fail.hpp"
#include "lib/model/mthca/layout/doorbells.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u64 mebibyte = 1 << 20;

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
  Profile profile{.pci = pci_profile(0x6274),
                  .registers = {.bus_base = 0x80e00000,
                                .error_buffer = 0x82a50,
                                .clear_interrupt = 0xf00d8,
                                .eq_arm = 0x61748,
                                .eq_set_ci = 0x72000},
                  .version = {1, 2, 0},
                  .old_version = {1, 0, 800},
                  .firmware_pages = 1284,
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

void Profile::add_quirk(std::string_view name) {
  if (name == "last-receive-slot") {
    misreports_last_receive = true;
  } else if (name == "no-rate-mask") {
    limits.set(dev_lim.static_rates, 0);
    if (!has_key_optimisation) static_rates = 0x3;  // Linux trusts only Sinai with more than full and quarter
  } else if (name == "old-firmware") {
    version = old_version;
    add_quirk("last-receive-slot");
    add_quirk("no-rate-mask");
  } else {
    fail(std::errc::invalid_argument,
         "the model has no quirk '{}'; use last-receive-slot, no-rate-mask or old-firmware", printable(name));
  }
}

Image<QueryFw> Profile::describe_firmware() const {
  Image<QueryFw> image;
  image.set(query_fw.major, version.major).set(query_fw.minor, version.minor);
  image.set(query_fw.subminor, version.subminor).set(query_fw.interface_revision, 1);
  image.set(query_fw.fw_pages, firmware_pages).set(query_fw.log_max_commands, log_max_commands);
  image.set(query_fw.error_buffer_address, registers.bus_base + registers.error_buffer);
  image.set(query_fw.error_buffer_words, error_buffer_words);
  image.set(query_fw.clear_interrupt_address, registers.bus_base + registers.clear_interrupt);
  image.set(query_fw.eq_arm_address, registers.bus_base + registers.eq_arm);
  image.set(query_fw.eq_set_ci_address, registers.bus_base + registers.eq_set_ci);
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
