#include "lib/model/mlx4/profile.hpp"

#include "lib/base/fail.hpp"
#include "lib/model/firmware/layout.hpp"
#include "lib/model/mlx4/layout/registers.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr u64 mebibyte = 1 << 20;
constexpr u32 interface_revision = 3;
constexpr u32 indexes_per_bar = 2;

// Rate codes are InfiniBand's plus 5, and 0 is the port's own: 2.5, 10, 5, 20 and 40 Gbit/s.
constexpr u32 static_rates = 1 << 0 | 1 << 7 | 1 << 8 | 1 << 10 | 1 << 11 | 1 << 12;

/// From the log of a real MT26438, as Linux decodes it.
void set_observed_limits(Image<QueryDevCap>& limits) {
  limits.set(dev_cap.log_max_qps, 24).set(dev_cap.log_reserved_qps, 6).set(dev_cap.qpc_entry_size, 256);
  limits.set(dev_cap.log_max_cqs, 24).set(dev_cap.log_reserved_cqs, 7).set(dev_cap.cqc_entry_size, 128);
  limits.set(dev_cap.log_max_srqs, 24).set(dev_cap.log_reserved_srqs, 6).set(dev_cap.srqc_entry_size, 128);
  limits.set(dev_cap.log_max_eqs, 9).set(dev_cap.eqc_entry_size, 128);
  limits.set(dev_cap.log_reserved_mpts, 4).set(dev_cap.log_reserved_mtts, 4);
  limits.set(dev_cap.log_max_pds, 23).set(dev_cap.reserved_pds, 4).set(dev_cap.reserved_uars, 2);
  limits.set(dev_cap.log_max_qp_size, 14).set(dev_cap.log_max_srq_size, 14).set(dev_cap.log_max_cq_size, 22);
  limits.set(dev_cap.max_send_descriptor, 1008).set(dev_cap.max_send_gather, 62);
  limits.set(dev_cap.max_receive_descriptor, 512).set(dev_cap.max_receive_scatter, 32);
  limits.set(dev_cap.ack_delay, 15).set(dev_cap.ports, Profile::ports);
  limits.set(dev_cap.cmpt_entry_size, 64).set(dev_cap.max_icm_size, mebibyte << 32);
}

/// From the vendor's table, from what Linux relies on, or merely plausible.
void set_inferred_limits(Image<QueryDevCap>& limits) {
  limits.set(dev_cap.log_reserved_eqs, 2);  // the log's 8 are the EQs whose doorbells lie in reserved UARs
  limits.set(dev_cap.auxc_entry_size, 128)
      .set(dev_cap.altc_entry_size, 64)
      .set(dev_cap.rdmarc_entry_size, 32);
  limits.set(dev_cap.mpt_entry_size, 64).set(dev_cap.mtt_entry_size, MttEntry::size);
  limits.set(dev_cap.log_max_mpts, 24).set(dev_cap.log_max_mtts, 32).set(dev_cap.log_max_region_size, 64);
  limits.set(dev_cap.log_max_requester_reads, 7).set(dev_cap.log_max_responder_reads, 7);
  limits.set(dev_cap.log_max_rdmarcs, 31).set(dev_cap.log_max_message, 30).set(dev_cap.log_max_eq_size, 22);
  limits.set(dev_cap.log_max_groups, 13).set(dev_cap.log_max_qps_per_group, 8);
  limits.set(dev_cap.log_min_page_size, page_shift).set(dev_cap.static_rates, static_rates);
  limits.set(dev_cap.log_uar_mebibytes, log2_up(uar_pages * page_bytes / mebibyte));
  limits.set(dev_cap.log_blueflame_size, log_blueflame_register_bytes);
  limits.set(dev_cap.log_blueflames_per_page, page_shift - log_blueflame_register_bytes);
  limits.set(dev_cap.log_blueflame_pages, log_uar_pages);
}

/// Real cards have more: these are what the model implements.
void set_capabilities(Image<QueryDevCap>& limits) {
  for (const auto& flag :
       {dev_cap.rc, dev_cap.uc, dev_cap.ud, dev_cap.srq, dev_cap.atomics, dev_cap.multicast,
        dev_cap.path_migration, dev_cap.checks_ud_port, dev_cap.pkey_counter, dev_cap.qkey_counter,
        dev_cap.mixed_port_types, dev_cap.blueflame}) {
    limits.set(flag, true);
  }
}

/// Made up: no log of such a firmware is known.
void downgrade_cx2(Profile& profile) {
  profile.version = {2, 6, 0};
  profile.limits.set(dev_cap.mixed_port_types, false);
  for (PortType& type : profile.port_types) {
    if (type == PortType::infiniband) type = PortType::infiniband_only;
  }
}

/// The counts are from the log of a real card with SR-IOV on; the missing capabilities are inferred.
void downgrade_cx3(Profile& profile) {
  profile.version = {2, 11, 500};
  profile.limits.set(dev_cap.log_reserved_mpts, 8).set(dev_cap.log_reserved_mtts, 5);
  profile.limits.set(dev_cap.reserved_uars, 7).set(dev_cap.log_max_eqs, 5).set(dev_cap.log_max_pds, 17);
  for (const auto& flag : {dev_cap.wide_cqes, dev_cap.wide_eqes, dev_cap.software_cq_init}) {
    profile.limits.set(flag, false);
  }
}

}  // namespace

Profile cx2_profile() {
  constexpr u16 device_id = 0x6746;
  constexpr u8 revision = 0xb0;
  Profile profile{
      .pci =
          {.vendor_id = 0x15b3,
           .device_id = device_id,
           .revision = revision,
           .bars = {{register_bar, mebibyte, false}, {uar_bar, 2 * page_bytes * uar_pages, true}},
           .capabilities = {{Capability::power, 0x40},
                            {Capability::vpd, 0x48},
                            {Capability::msix, 0x9c},
                            {Capability::express, 0x60}},
           .msix = {.vectors = 256, .bar = register_bar, .table_offset = 0x7c000, .pending_offset = 0x7d000},
           .link_speed = 2},
      .virtual_device_id = 0x1002,
      .node = {.device_id = device_id,
               .revision = revision,
               .description = "MT25408 ConnectX Mellanox Technologies",
               .ports = Profile::ports,
               .capability_mask = 0x02510868,
               .limits = {.mtu = 4096, .data_vls = 8, .pkeys = 128, .gids = 128, .link{0x3, 0x7}}},
      .version = {2, 8, 0},
      .error_buffer = {register_bar, 0x1f020},
      .clear_interrupt = {uar_bar, 0x1000},
      .inta_pin = 0x1b,
      .board_id = "MODEL_CX2",
      .port_buffer_bytes = 16384,  // Linux expects a ConnectX-2 to refuse 8 VLs of MTU 4096
      .downgrade = downgrade_cx2};
  set_observed_limits(profile.limits);
  set_inferred_limits(profile.limits);
  set_capabilities(profile.limits);
  return profile;
}

/// No full log of a ConnectX-3 is known. It is a ConnectX-2 with what Linux knows to differ.
Profile cx3_profile() {
  Profile profile = cx2_profile();
  profile.pci.device_id = profile.node.device_id = 0x1003;
  profile.pci.revision = profile.node.revision = 1;
  profile.pci.class_code = 0x028000;  // a network controller
  profile.pci.msix.vectors = 128;
  profile.pci.link_speed = 3;
  profile.virtual_device_id = 0x1004;
  profile.version = {2, 42, 5000};
  profile.clear_interrupt = {register_bar, 0xf0058};
  profile.inta_pin = 0x2c;
  profile.board_id = "MODEL_CX3";
  profile.port_buffer_bytes = 32768;
  profile.downgrade = downgrade_cx3;
  for (const auto& flag : {dev_cap.wide_cqes, dev_cap.wide_eqes, dev_cap.software_cq_init, dev_cap.sensing}) {
    profile.limits.set(flag, true);
  }
  return profile;
}

void Profile::add_quirk(std::string_view name) {
  if (name == "port2-ethernet") {
    port_types[1] = PortType::ethernet;
  } else if (name == "port2-ethernet-only") {
    port_types[1] = PortType::ethernet_only;
  } else if (name == "virtual-function") {
    pci.device_id = virtual_device_id;
  } else if (name == "old-firmware") {
    downgrade(*this);
  } else {
    fail(std::errc::invalid_argument,
         "the model has no quirk '{}'; use port2-ethernet, port2-ethernet-only, virtual-function or "
         "old-firmware",
         printable(name));
  }
}

Image<QueryFw> Profile::describe_firmware() const {
  Image<QueryFw> image;
  image.set(query_fw.major, version.major).set(query_fw.minor, version.minor);
  image.set(query_fw.subminor, version.subminor).set(query_fw.interface_revision, interface_revision);
  image.set(query_fw.fw_pages, firmware_pages).set(query_fw.log_max_commands, log_max_commands);
  image.set(query_fw.error_buffer_bar, error_buffer.bar / indexes_per_bar);
  image.set(query_fw.error_buffer_offset, error_buffer.offset);
  image.set(query_fw.error_buffer_words, error_buffer_words);
  image.set(query_fw.clear_interrupt_bar, clear_interrupt.bar / indexes_per_bar);
  image.set(query_fw.clear_interrupt_offset, clear_interrupt.offset);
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

}  // namespace barehca::model::mlx4
