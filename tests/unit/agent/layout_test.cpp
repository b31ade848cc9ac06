// Pins our management layouts to libibmad's, which has talked to real cards and switches.
#include <gtest/gtest.h>
#include <infiniband/mad.h>

#include <map>

#include "lib/wire/mad_attributes.hpp"

namespace barehca::wire::mad {
namespace {

/// Each field, filled with ones, must set exactly the bits that its counterpart does.
template <class Block>
void expect_same_bits(const std::map<std::string, MAD_FIELDS>& counterparts) {
  EXPECT_EQ(fields_of<Block>().size(), counterparts.size());
  std::array<u8, Header::size> ones{};
  ones.fill(0xff);
  for (const FieldInfo& field : fields_of<Block>()) {
    std::array<u8, Header::size> ours{};
    std::array<u8, Header::size> theirs{};
    field.write_bits(ours.data(), field.max());
    if (field.wide()) {
      mad_set_field64(theirs.data(), 0, counterparts.at(field.name), ~u64{0});
    } else {
      const MAD_FIELDS counterpart = counterparts.at(field.name);
      mad_set_field(theirs.data(), 0, counterpart, mad_get_field(ones.data(), 0, counterpart));
    }
    // They keep a method's response bit as a field of its own.
    if (counterparts.at(field.name) == IB_MAD_METHOD_F) mad_set_field(theirs.data(), 0, IB_MAD_RESPONSE_F, 1);
    EXPECT_EQ(ours, theirs) << field.name;
  }
}

TEST(MadLayout, Header) {
  expect_same_bits<Header>({
      {"base_version", IB_MAD_BASEVER_F},
      {"class", IB_MAD_MGMTCLASS_F},
      {"class_version", IB_MAD_CLASSVER_F},
      {"method", IB_MAD_METHOD_F},
      {"status", IB_DRSMP_STATUS_F},
      {"transaction", IB_MAD_TRID_F},
      {"attribute", IB_MAD_ATTRID_F},
      {"modifier", IB_MAD_ATTRMOD_F},
      {"m_key", IB_MAD_MKEY_F},
      {"returning", IB_DRSMP_DIRECTION_F},
      {"hop_pointer", IB_DRSMP_HOPPTR_F},
      {"hop_count", IB_DRSMP_HOPCNT_F},
      {"route_source", IB_DRSMP_DRSLID_F},
      {"route_destination", IB_DRSMP_DRDLID_F},
  });
}

TEST(MadLayout, NodeInfo) {
  expect_same_bits<NodeInfo>({
      {"type", IB_NODE_TYPE_F},
      {"ports", IB_NODE_NPORTS_F},
      {"system_image_guid", IB_NODE_SYSTEM_GUID_F},
      {"node_guid", IB_NODE_GUID_F},
      {"port_guid", IB_NODE_PORT_GUID_F},
      {"device_id", IB_NODE_DEVID_F},
      {"local_port", IB_NODE_LOCAL_PORT_F},
      {"vendor_id", IB_NODE_VENDORID_F},
  });
}

TEST(MadLayout, SwitchInfo) {
  expect_same_bits<SwitchInfo>({
      {"unicast_capacity", IB_SW_LINEAR_FDB_CAP_F},
      {"multicast_capacity", IB_SW_MCAST_FDB_CAP_F},
      {"top_lid", IB_SW_LINEAR_FDB_TOP_F},
      {"ports_changed", IB_SW_STATE_CHANGE_F},
  });
}

TEST(MadLayout, PortInfo) {
  expect_same_bits<PortInfo>({
      {"m_key", IB_PORT_MKEY_F},
      {"m_key_protection", IB_PORT_MKEY_PROT_BITS_F},
      {"m_key_violations", IB_PORT_MKEY_VIOL_F},
      {"gid_prefix", IB_PORT_GID_PREFIX_F},
      {"lid", IB_PORT_LID_F},
      {"sm_lid", IB_PORT_SMLID_F},
      {"capability_mask", IB_PORT_CAPMASK_F},
      {"width_enabled", IB_PORT_LINK_WIDTH_ENABLED_F},
      {"width_active", IB_PORT_LINK_WIDTH_ACTIVE_F},
      {"state", IB_PORT_STATE_F},
      {"physical_state", IB_PORT_PHYS_STATE_F},
      {"link_down_default", IB_PORT_LINK_DOWN_DEF_F},
      {"lmc", IB_PORT_LMC_F},
      {"speed_active", IB_PORT_LINK_SPEED_ACTIVE_F},
      {"speed_enabled", IB_PORT_LINK_SPEED_ENABLED_F},
      {"neighbour_mtu", IB_PORT_NEIGHBOR_MTU_F},
      {"sm_service_level", IB_PORT_SMSL_F},
      {"vl_capability", IB_PORT_VL_CAP_F},
      {"mtu_capability", IB_PORT_MTU_CAP_F},
      {"operational_vls", IB_PORT_OPER_VLS_F},
      {"pkey_violations", IB_PORT_PKEY_VIOL_F},
      {"qkey_violations", IB_PORT_QKEY_VIOL_F},
      {"client_reregister", IB_PORT_CLIENT_REREG_F},
      {"subnet_timeout", IB_PORT_SUBN_TIMEOUT_F},
  });
}

TEST(MadLayout, PortCounters) {
  expect_same_bits<PortCounters>({
      {"port", IB_PC_PORT_SELECT_F},
      {"select", IB_PC_COUNTER_SELECT_F},
      {"symbol_errors", IB_PC_ERR_SYM_F},
      {"link_recoveries", IB_PC_LINK_RECOVERS_F},
      {"link_downs", IB_PC_LINK_DOWNED_F},
      {"receive_errors", IB_PC_ERR_RCV_F},
      {"send_discards", IB_PC_XMT_DISCARDS_F},
      {"vl15_dropped", IB_PC_VL15_DROPPED_F},
      {"sent_words", IB_PC_XMT_BYTES_F},
      {"received_words", IB_PC_RCV_BYTES_F},
      {"sent_packets", IB_PC_XMT_PKTS_F},
      {"received_packets", IB_PC_RCV_PKTS_F},
  });
}

TEST(MadLayout, Numbers) {
  EXPECT_EQ(value_of(Class::lid_routed), IB_SMI_CLASS);
  EXPECT_EQ(value_of(Class::directed_route), IB_SMI_DIRECT_CLASS);
  EXPECT_EQ(value_of(Class::performance), IB_PERFORMANCE_CLASS);
  EXPECT_EQ(value_of(Method::get), IB_MAD_METHOD_GET);
  EXPECT_EQ(value_of(Method::set), IB_MAD_METHOD_SET);
  EXPECT_EQ(value_of(Method::trap), IB_MAD_METHOD_TRAP);
  EXPECT_EQ(value_of(Method::trap_repress), IB_MAD_METHOD_TRAP_REPRESS);
  EXPECT_EQ(value_of(Method::get_response), IB_MAD_METHOD_GET_RESPONSE);
  EXPECT_EQ(value_of(Attribute::node_description), IB_ATTR_NODE_DESC);
  EXPECT_EQ(value_of(Attribute::node_info), IB_ATTR_NODE_INFO);
  EXPECT_EQ(value_of(Attribute::guid_info), IB_ATTR_GUID_INFO);
  EXPECT_EQ(value_of(Attribute::port_info), IB_ATTR_PORT_INFO);
  EXPECT_EQ(value_of(Attribute::pkey_table), IB_ATTR_PKEY_TBL);
  EXPECT_EQ(value_of(Attribute::sl_to_vl_table), IB_ATTR_SLVL_TABLE);
  EXPECT_EQ(value_of(Attribute::sm_info), IB_ATTR_SMINFO);
  EXPECT_EQ(value_of(Attribute::port_counters), IB_GSI_PORT_COUNTERS);
  EXPECT_EQ(value_of(NodeType::channel_adapter), IB_NODE_CA);
  EXPECT_EQ(status_unsupported, IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED);
  EXPECT_EQ(general_services_qkey, IB_DEFAULT_QP1_QKEY);
  EXPECT_EQ(link_local_prefix, IB_DEFAULT_SUBN_PREFIX);
  EXPECT_EQ(data_offset, IB_SMP_DATA_OFFS);
  EXPECT_EQ(data_offset, IB_PC_DATA_OFFS);
  EXPECT_EQ(smp_data_size, IB_SMP_DATA_SIZE);
}

TEST(MadLayout, Paths) {
  std::array<u8, max_hops + 1> out{0, 7};
  std::array<u8, max_hops + 1> back{0, 9};
  Mad packet;
  mad_set_array(packet.bytes.data(), 0, IB_DRSMP_PATH_F, out.data());
  mad_set_array(packet.bytes.data(), 0, IB_DRSMP_RPATH_F, back.data());
  EXPECT_EQ(packet.bytes[initial_path_offset + 1], 7);
  EXPECT_EQ(packet.bytes[return_path_offset + 1], 9);
}

}  // namespace
}  // namespace barehca::wire::mad
