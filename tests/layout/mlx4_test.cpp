#include "drivers/common/rings/raw_packet.hpp"
#include "drivers/mlx4/layout/bring_up.hpp"
#include "drivers/mlx4/layout/contexts.hpp"
#include "drivers/mlx4/layout/rings.hpp"
#include "lib/model/mlx4/layout/commands.hpp"
#include "lib/model/mlx4/layout/completions.hpp"
#include "lib/model/mlx4/layout/contexts.hpp"
#include "lib/model/mlx4/layout/registers.hpp"
#include "lib/model/mlx4/layout/wqe.hpp"
#include "tests/layout/compare.hpp"

namespace barehca::test {
namespace {

namespace ours = mlx4::layout;
namespace card = model::mlx4;
using enum Match;

/// Real cards have these, and the model does not.
const Twin unmodelled{"", absent};

TEST(Mlx4Layout, Firmware) {
  EXPECT_TRUE(agree(fields_of_both<common::QueryFw, ours::QueryFw>(), {part<card::QueryFw>()},
                    {{"pages", "fw_pages"},
                     {"error_buffer", "error_buffer_offset"},
                     {"error_words", "error_buffer_words"},
                     {"error_buffer_bar_pair", "error_buffer_bar"}}));
  EXPECT_TRUE(
      agree(fields_of<ours::ModStatCfg>(), {part<card::StaticConfig>()}, {{"log_page_4k", "log_page_size"}}));
  EXPECT_EQ(common::QueryAdapter::board_id_offset, card::QueryAdapter::board_id_at);
}

TEST(Mlx4Layout, DeviceLimits) {
  EXPECT_TRUE(agree(fields_of_both<common::DevLim, ours::DevCap>(), {part<card::QueryDevCap>()},
                    {{"log_srq_depth", "log_max_srq_size"},
                     {"log_qp_depth", "log_max_qp_size"},
                     {"log_qps", "log_max_qps"},
                     {"log_srqs", "log_max_srqs"},
                     {"log_cq_depth", "log_max_cq_size"},
                     {"log_cqs", "log_max_cqs"},
                     {"log_mpts", "log_max_mpts"},
                     {"log_eqs", "log_max_eqs"},
                     {"log_initiator_depth", "log_max_requester_reads"},
                     {"log_responder_depth", "log_max_responder_reads"},
                     {"ud_multicast", "multicast"},
                     {"log_min_page", "log_min_page_size"},
                     {"gather", "max_send_gather"},
                     {"send_wqe_bytes", "max_send_descriptor"},
                     {"scatter", "max_receive_scatter"},
                     {"receive_wqe_bytes", "max_receive_descriptor"},
                     {"log_multicast_members", "log_max_qps_per_group"},
                     {"log_multicast_groups", "log_max_groups"},
                     {"log_pds", {"log_max_pds", same_low_bit}},
                     {"qpc_bytes", "qpc_entry_size"},
                     {"eqc_bytes", "eqc_entry_size"},
                     {"cqc_bytes", "cqc_entry_size"},
                     {"srqc_bytes", "srqc_entry_size"},
                     {"mpt_bytes", "mpt_entry_size"},
                     {"icm_bytes", "max_icm_size"},
                     {"log_message_bytes", "log_max_message"},
                     {"rdmarc_bytes", "rdmarc_entry_size"},
                     {"auxc_bytes", "auxc_entry_size"},
                     {"altc_bytes", "altc_entry_size"},
                     {"cmpt_bytes", "cmpt_entry_size"},
                     {"mtt_bytes", "mtt_entry_size"},
                     {"system_eqs", unmodelled},
                     {"multicast_steering", unmodelled},
                     {"unicast_steering", unmodelled}}));
}

TEST(Mlx4Layout, InitHcaAndPorts) {
  EXPECT_TRUE(agree(fields_of<ours::InitHca>(), {part<card::InitHca>()},
                    {{"log_cache_line_16", {"cache_line", inside}},
                     {"cache_line_given", {"cache_line", inside}},
                     {"log_reads_per_qp", "log_rdmarcs_per_qp"},
                     {"multicast_base", "mgm_base"},
                     {"log_multicast_entry_bytes", "log_mgm_entry_size"},
                     {"log_multicast_buckets", "log_mgm_buckets"},
                     {"log_multicast_entries", "log_mgms"},
                     {"log_uars", {"log_uars", same_low_bit}},
                     {"system_eqs", unmodelled},
                     {"unicast_steering", unmodelled}}));
  EXPECT_TRUE(agree(fields_of<ours::QueryPort>(), {part<card::QueryPort>()},
                    {{"prefers_ethernet", "suggests_ethernet"},
                     {"mtu_code", "max_mtu"},
                     {"log_gids", "log_max_gids"},
                     {"log_pkeys", "log_max_pkeys"}}));
  EXPECT_TRUE(agree(fields_of<ours::SetPort>(), {part<card::SetPort>()}, {{"mtu_code", "mtu"}}));
  EXPECT_TRUE(agree(fields_of<common::SetIb>(), {part<card::SetPort>()}));
}

TEST(Mlx4Layout, RegionsAndQueueContexts) {
  EXPECT_TRUE(agree(fields_of<ours::Mpt>(), {part<card::Mpt>()},
                    {{"ownership", "status"}, {"is_region", "region"}, {"key_index", "key"}}));
  EXPECT_TRUE(
      agree(fields_of<ours::EqContext>(), {part<card::Eqc>()},
            {{"log_entries", "log_size"}, {"msix_vector", "vector"}, {"log_page_4k", "log_page_size"}}));
  EXPECT_TRUE(
      agree(fields_of<ours::CqContext>(), {part<card::Cqc>()},
            {{"log_entries", "log_size"}, {"eq", {"eqn", same_low_bit}}, {"log_page_4k", "log_page_size"}}));
  EXPECT_TRUE(agree(
      fields_of<ours::SrqContext>(), {part<card::Srqc>()},
      {{"log_entries", "log_size"}, {"log_stride_16", "log_stride"}, {"log_page_4k", "log_page_size"}}));
}

TEST(Mlx4Layout, QpContext) {
  constexpr u32 context = card::QpTransition::context_at;
  EXPECT_TRUE(agree(fields_of<ours::QpMailbox>(),
                    {part<card::QpTransition>(0, "take_"), part<card::Qpc>(context)},
                    {{"take_initiator_depth", "take_requester_reads"},
                     {"take_responder_depth", "take_responder_reads"},
                     {"transport", {"service", same_low_bit}},
                     {"mtu_code", "mtu"},
                     {"log_message_bytes", "log_max_message"},
                     {"log_receive_depth", {"log_rq_size", same_low_bit}},
                     {"log_receive_stride_16", "log_rq_stride"},
                     {"log_send_depth", "log_sq_size"},
                     {"log_send_stride_16", "log_sq_stride"},
                     {"ack_request_frequency", "log_ack_request_frequency"},
                     {"log_initiator_depth", "log_requester_reads"},
                     {"send_psn", "next_send_psn"},
                     {"log_responder_depth", "log_responder_reads"},
                     {"no_credits", "invalid_credits"},
                     {"receive_psn", "next_receive_psn"},
                     {"receive_record", "record"},
                     {"has_srq", "uses_srq"},
                     {"log_page_4k", "log_page_size"}}));
  EXPECT_TRUE(agree(fields_of<ours::QpPath>(), {part<card::QpPath>()},
                    {{"counter", "counter_index"},
                     {"lid", "remote_lid"},
                     {"not_qp0", "data_queue"},
                     {"second_port", "port_index"},
                     {"service_level", "sl"},
                     {"policy", "queue_policy"}}));
  EXPECT_EQ(ours::QpMailbox::primary_path_offset, context + card::Qpc::primary_path_at);
  EXPECT_EQ(ours::QpMailbox::alternate_path_offset, context + card::Qpc::alternate_path_at);
}

TEST(Mlx4Layout, Wqes) {
  constexpr u32 after_header = card::WqeHeader::size;
  EXPECT_TRUE(agree(fields_of<ours::Control>(),
                    {part<card::WqeHeader>(), part<card::SendControl>(after_header)},
                    {{"fenced", "fence"}, {"segments", "units"}}));
  EXPECT_TRUE(agree(fields_of<common::RawControl>(), {part<card::MlxControl>(after_header)},
                    {{"service_level", "sl"}, {"lid", "remote_lid"}}));
  EXPECT_TRUE(agree(fields_of_both<ours::AddressVector, common::DatagramSegment>(), {part<card::UdSegment>()},
                    {{"port", {"port", same_low_bit}},
                     {"lid", "remote_lid"},
                     {"gid_index", {"gid_index", same_low_bit}},
                     {"static_rate", {"static_rate", same_low_bit}},
                     {"service_level", "sl"},
                     {"qpn", "remote_qpn"}}));
  EXPECT_TRUE(agree(fields_of<common::DataSegment>(), {part<card::DataSegment>()}, {{"key", "lkey"}}));
  EXPECT_TRUE(agree(fields_of<common::RemoteSegment>(), {part<card::RemoteSegment>()}, {{"key", "rkey"}}));
  EXPECT_TRUE(
      agree(fields_of<common::AtomicSegment>(), {part<card::AtomicSegment>()}, {{"operand", "swap_or_add"}}));
}

TEST(Mlx4Layout, CompletionsEventsAndDoorbells) {
  EXPECT_TRUE(agree(fields_of<ours::Cqe>(), {part<card::Cqe>()},
                    {{"source_qpn", "remote_qpn"},
                     {"service_level", "sl"},
                     {"source_lid", "remote_lid"},
                     {"bytes", "byte_count"},
                     {"vendor_syndrome", unmodelled}}));
  EXPECT_TRUE(agree(fields_of<common::Eqe>(), {part<card::Eqe>()},
                    {{"queue", "number"}, {"port", {"port", same_low_bit}}, {"owner", "lap"}}));
  EXPECT_TRUE(agree(fields_of<ours::CqRecord>(), {part<card::CqRecord>()},
                    {{"consumed", {"consumer", same_low_bit}}, {"arm_consumed", "arm_consumer"}}));
  EXPECT_TRUE(agree(fields_of<ours::SendDoorbell>(), {part<card::SendDoorbell>()}));
  EXPECT_TRUE(agree(fields_of<common::CqDoorbell>(), {part<card::CqDoorbell>()}, {{"consumed", "consumer"}}));
  EXPECT_TRUE(agree(fields_of<ours::EqDoorbell>(), {part<card::EqDoorbell>()},
                    {{"consumed", {"consumer", same_low_bit}}}));
}

}  // namespace
}  // namespace barehca::test
