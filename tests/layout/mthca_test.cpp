#include "drivers/common/firmware/lent_pages.hpp"
#include "drivers/common/firmware/mad_ifc.hpp"
#include "drivers/common/rings/raw_packet.hpp"
#include "drivers/common/tables/multicast.hpp"
#include "drivers/mthca/layout/bring_up.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "drivers/mthca/layout/rings.hpp"
#include "lib/model/firmware/layout.hpp"
#include "lib/model/mthca/layout/commands.hpp"
#include "lib/model/mthca/layout/completions.hpp"
#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/mthca/layout/doorbells.hpp"
#include "lib/model/mthca/layout/wqe.hpp"
#include "tests/layout/compare.hpp"

namespace barehca::test {
namespace {

namespace ours = mthca::layout;
namespace card = model::mthca;
using enum Match;

TEST(MthcaLayout, CommandInterface) {
  EXPECT_TRUE(agree(fields_of<common::Hcr>(), {part<model::Hcr>()}, {{"modifier", "input_modifier"}}));
  EXPECT_EQ(common::Hcr::place.offset, card::hcr_offset);
  EXPECT_TRUE(agree(fields_of<common::PageEntry>(), {part<model::PageListEntry>()},
                    {{"icm_page", {"icm_address", same_high_bit}}}));
  const Twin in_the_packet{"", absent};
  EXPECT_TRUE(agree(fields_of<common::MadIfc>(), {part<card::MadIfcInfo>(card::MadIfcInfo::mailbox_offset)},
                    {{"class", in_the_packet},
                     {"method", in_the_packet},
                     {"status", in_the_packet},
                     {"attribute", in_the_packet},
                     {"attribute_modifier", in_the_packet},
                     {"service_level", "sl"}}));
  EXPECT_EQ(common::MadIfc::grh_offset, card::MadIfcInfo::mailbox_offset + card::MadIfcInfo::grh_at);
}

TEST(MthcaLayout, QueryFw) {
  EXPECT_TRUE(agree(fields_of_both<common::QueryFw, ours::QueryFw>(), {part<card::QueryFw>()},
                    {{"pages", "fw_pages"},
                     {"error_buffer", "error_buffer_address"},
                     {"error_words", "error_buffer_words"},
                     {"eq_arm", "eq_arm_address"},
                     {"eq_consumer", "eq_set_ci_address"}}));
  EXPECT_EQ(common::QueryAdapter::board_id_offset, card::QueryAdapter::board_id_at);
}

TEST(MthcaLayout, DeviceLimits) {
  const Twin flag{"flags", inside};
  EXPECT_TRUE(agree(fields_of_both<common::DevLim, ours::DevLim>(), {part<card::QueryDevLim>()},
                    {{"log_srq_depth", "log_max_srq_size"},
                     {"log_qp_depth", "log_max_qp_size"},
                     {"log_qps", "log_max_qps"},
                     {"log_srqs", "log_max_srqs"},
                     {"log_cq_depth", "log_max_cq_size"},
                     {"log_cqs", "log_max_cqs"},
                     {"log_mpts", "log_max_mpts"},
                     {"log_reserved_eqs", "reserved_eqs"},
                     {"log_eqs", "log_max_eqs"},
                     {"log_initiator_depth", "log_max_requester_reads"},
                     {"log_responder_depth", "log_max_responder_reads"},
                     {"mtu_code", "max_mtu"},
                     {"port_widths", "max_port_width"},
                     {"vl_code", "max_vls"},
                     {"log_gids", "log_max_gids"},
                     {"log_pkeys", "log_max_pkeys"},
                     {"rc", flag},
                     {"uc", flag},
                     {"ud", flag},
                     {"srq", flag},
                     {"path_migration", flag},
                     {"atomics", flag},
                     {"ud_multicast", flag},
                     {"log_min_page", "log_min_page_size"},
                     {"gather", "max_send_gather"},
                     {"send_wqe_bytes", "max_send_descriptor"},
                     {"scatter", "max_receive_scatter"},
                     {"receive_wqe_bytes", "max_receive_descriptor"},
                     {"log_multicast_members", "log_max_qps_per_group"},
                     {"log_multicast_groups", "log_max_groups"},
                     {"log_pds", "log_max_pds"},
                     {"qpc_bytes", "qpc_entry_size"},
                     {"eqpc_bytes", "eqpc_entry_size"},
                     {"eqc_bytes", "eqc_entry_size"},
                     {"cqc_bytes", "cqc_entry_size"},
                     {"srqc_bytes", "srqc_entry_size"},
                     {"uar_scratch_bytes", "uar_scratch_entry_size"},
                     {"mpt_bytes", "mpt_entry_size"},
                     {"icm_bytes", "max_icm_size"}}));
}

TEST(MthcaLayout, InitHcaAndPorts) {
  EXPECT_TRUE(agree(fields_of<ours::InitHca>(), {part<card::InitHca>()},
                    {{"sinai_keys", "key_optimisation"},
                     {"qpc_base", {"qpc_base_128", same_high_bit}},
                     {"eec_base", {"eec_base_128", same_high_bit}},
                     {"srqc_base", "srqc_base_32"},
                     {"cqc_base", {"cqc_base_64", same_high_bit}},
                     {"eqc_base", {"eqc_base_64", same_high_bit}},
                     {"multicast_base", "mgm_base"},
                     {"log_multicast_entry_bytes", "log_mgm_entry_size"},
                     {"multicast_buckets", {"mgm_buckets", same_low_bit}},
                     {"log_multicast_entries", "log_mgms"},
                     {"log_uarc_pages", {"log_uarc_pages", same_low_bit}}}));
  EXPECT_TRUE(agree(fields_of<ours::InitIb>(), {part<card::InitIb>()},
                    {{"mtu_code", "mtu_cap"},
                     {"port_widths", "port_width_cap"},
                     {"vl_code", "vl_cap"},
                     {"gids", "max_gids"},
                     {"pkeys", "max_pkeys"}}));
  EXPECT_TRUE(agree(fields_of<common::SetIb>(), {part<card::SetIb>()}));
}

TEST(MthcaLayout, RegionsAndMulticast) {
  EXPECT_TRUE(agree(fields_of<ours::Mpt>(), {part<card::Mpt>()},
                    {{"ownership", "software_status"},
                     {"is_region", "region"},
                     {"log_page_4k", "log_page_size"},
                     {"key_index", "key"},
                     {"mtt_address", {"mtt_address", same_low_bit}}}));
  EXPECT_TRUE(agree(fields_of<common::Mtt>(), {part<model::MttEntry>()}));
  EXPECT_TRUE(agree(fields_of<common::MulticastEntry>(), {part<model::MgmHeader>()},
                    {{"gid_high", {"", absent}}, {"gid_low", {"", absent}}}));
  EXPECT_EQ(common::MulticastEntry::gid_offset, model::MgmHeader::gid_at);
  EXPECT_EQ(common::MulticastEntry::members_offset, model::MgmHeader::size);
  EXPECT_TRUE(agree(fields_of<ours::MulticastMember>(), {part<model::MgmMember>()}));
}

TEST(MthcaLayout, QueueContexts) {
  EXPECT_TRUE(agree(fields_of<ours::EqContext>(), {part<card::Eqc>()},
                    {{"tavor_uar", {"", absent}},
                     {"tavor_pd", {"", absent}},
                     {"log_entries", "log_size"},
                     {"key", "lkey"}}));
  EXPECT_TRUE(agree(
      fields_of<ours::CqContext>(), {part<card::Cqc>()},
      {{"log_entries", "log_size"}, {"error_eq", "error_eqn"}, {"completion_eq", "eqn"}, {"key", "lkey"}}));
  EXPECT_TRUE(
      agree(fields_of<ours::SrqContext>(), {part<card::Srqc>()},
            {{"log_entries", "log_size"}, {"key", "lkey"}, {"log_stride_16", "log_stride"}, {"eq", "eqn"}}));
}

TEST(MthcaLayout, QpContext) {
  constexpr u32 context = card::QpTransition::context_at;
  EXPECT_TRUE(agree(fields_of<ours::QpMailbox>(),
                    {part<card::QpTransition>(0, "take_"), part<card::Qpc>(context)},
                    {{"take_initiator_depth", "take_requester_reads"},
                     {"take_responder_depth", "take_responder_reads"},
                     {"transport", "service"},
                     {"tavor_schedule_queue", {"", absent}},
                     {"events", "descriptor_events"},
                     {"mtu_code", "mtu"},
                     {"log_message_bytes", "log_max_message"},
                     {"log_receive_depth", "log_rq_size"},
                     {"log_receive_stride_16", "log_rq_stride"},
                     {"log_send_depth", "log_sq_size"},
                     {"log_send_stride_16", "log_sq_stride"},
                     {"ring_key", "wqe_lkey"},
                     {"ack_request_frequency", "log_ack_request_frequency"},
                     {"flight_limit", "log_flight_limit"},
                     {"log_initiator_depth", "log_requester_reads"},
                     {"may_read", "send_read"},
                     {"may_write", "send_write"},
                     {"may_atomic", "send_atomic"},
                     {"send_psn", "next_send_psn"},
                     {"send_ring_offset", "sq_base"},
                     {"send_record", "sq_record"},
                     {"log_responder_depth", "log_responder_reads"},
                     {"no_credits", "invalid_credits"},
                     {"receive_psn", "next_receive_psn"},
                     {"receive_record", "rq_record"},
                     {"has_srq", "uses_srq"}}));
  EXPECT_TRUE(agree(fields_of<ours::QpPath>(), {part<card::QpPath>()},
                    {{"lid", "remote_lid"}, {"service_level", "sl"}}));
  EXPECT_EQ(ours::QpMailbox::primary_path_offset, context + card::Qpc::primary_path_at);
  EXPECT_EQ(ours::QpMailbox::alternate_path_offset, context + card::Qpc::alternate_path_at);
  EXPECT_EQ(ours::QpPath::gid_offset, card::QpPath::gid_at);
}

TEST(MthcaLayout, Wqes) {
  constexpr u32 after_link = card::WqeLink::size;
  EXPECT_TRUE(agree(fields_of<ours::Control>(),
                    {part<card::WqeLink>(0, "next_"), part<card::SendControl>(after_link)},
                    {{"next_offset_64", "next_address_64"},
                     {"next_rung", "next_always_one"},
                     {"next_fenced", "next_fence"},
                     {"next_segments", "next_units"},
                     {"always", "always_one"}}));
  EXPECT_TRUE(agree(fields_of<common::RawControl>(), {part<card::MlxControl>(after_link)},
                    {{"service_level", "sl"}, {"lid", "remote_lid"}}));
  EXPECT_TRUE(agree(fields_of<ours::AddressVector>(), {part<card::UdSegment>()},
                    {{"lid", "remote_lid"},
                     {"message_code", "message_size"},
                     {"service_level", "sl"},
                     {"last_gid_word", "gid_last_word"}}));
  EXPECT_TRUE(
      agree(fields_of<common::DatagramSegment>(), {part<card::UdSegment>()}, {{"qpn", "remote_qpn"}}));
  EXPECT_TRUE(agree(fields_of<common::DataSegment>(), {part<card::DataSegment>()}, {{"key", "lkey"}}));
  EXPECT_TRUE(agree(fields_of<common::RemoteSegment>(), {part<card::RemoteSegment>()}, {{"key", "rkey"}}));
  EXPECT_TRUE(
      agree(fields_of<common::AtomicSegment>(), {part<card::AtomicSegment>()}, {{"operand", "swap_or_add"}}));
}

TEST(MthcaLayout, CompletionsAndEvents) {
  EXPECT_TRUE(agree(fields_of<ours::Cqe>(), {part<card::Cqe>()},
                    {{"source_qpn", "remote_qpn"},
                     {"service_level", "sl"},
                     {"source_lid", "remote_lid"},
                     {"bytes", "byte_count"},
                     {"wqe_offset", "wqe_address"}}));
  EXPECT_TRUE(agree(fields_of<ours::ErrorCqe>(), {part<card::ErrorCqe>()},
                    {{"vendor_syndrome", "vendor_code"}, {"tavor_doorbells", "undefined"}}));
  EXPECT_TRUE(
      agree(fields_of<common::Eqe>(), {part<card::Eqe>()}, {{"queue", "number"}, {"owner", "card_owns"}}));
}

TEST(MthcaLayout, Doorbells) {
  EXPECT_TRUE(agree(fields_of<ours::Record>(), {part<card::DoorbellRecord>()},
                    {{"queue", "number"}, {"arm_sequence", "sequence"}, {"arm_command", "command"}}));
  EXPECT_TRUE(agree(fields_of<ours::SendDoorbell>(), {part<card::SendDoorbell>()},
                    {{"fenced", "fence"}, {"segments", "units"}}));
  EXPECT_TRUE(agree(fields_of<common::CqDoorbell>(), {part<card::CqDoorbell>()}, {{"consumed", "consumer"}}));
  EXPECT_EQ(ours::SendDoorbell::uar_offset, card::send_doorbell_offset);
  EXPECT_EQ(common::CqDoorbell::uar_offset, card::cq_doorbell_offset);
}

TEST(LayoutComparison, NoticesAFieldOutOfPlace) {
  const std::array<FieldInfo, 1> shifted{{{"present", 0x04, 1, 1}}};
  EXPECT_FALSE(agree(shifted, {part<model::MttEntry>()}));
  EXPECT_FALSE(agree(shifted, {part<model::MgmMember>()}));
}

}  // namespace
}  // namespace barehca::test
