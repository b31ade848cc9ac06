#include <barehca/barehca.hpp>
#include <cstring>
#include <thread>

#include "tests/unit/verbs/c_api.hpp"

namespace barehca::test {
namespace {

/// The structure of a later release.
template <class T>
struct Longer {
  T known;
  uint64_t added;
};

TEST(CDefaults, AreThoseOfCpp) {
  const bhca_device_options device = BHCA_DEVICE_OPTIONS_INIT;
  const DeviceOptions cpp_device;
  EXPECT_EQ(
      std::tuple(device.subnet_manager, device.vector_code, device.command_timeout),
      std::tuple(cpp_device.subnet_manager, cpp_device.vector_code, cpp_device.command_timeout.count()));
  const bhca_cq_options cq = BHCA_CQ_OPTIONS_INIT;
  EXPECT_EQ(cq.depth, CqOptions{}.depth);
  const bhca_srq_options srq = BHCA_SRQ_OPTIONS_INIT;
  EXPECT_EQ((SrqSizes{srq.depth, srq.scatter}), SrqSizes{});
  const bhca_qp_options qp = BHCA_QP_OPTIONS_INIT;
  const CompletionQueue none;
  const QpOptions cpp_qp{.cq = none};
  EXPECT_EQ(std::bit_cast<QpSizes>(qp.sizes), cpp_qp.sizes);
  EXPECT_EQ(std::tie(qp.port, qp.qkey), std::tie(cpp_qp.port, cpp_qp.qkey));
  const bhca_connect_options how = BHCA_CONNECT_OPTIONS_INIT;
  const ConnectOptions cpp_how;
  EXPECT_EQ(
      std::tie(how.ack_timeout, how.retry_count, how.rnr_retry_count, how.min_rnr_timer),
      std::tie(cpp_how.ack_timeout, cpp_how.retry_count, cpp_how.rnr_retry_count, cpp_how.min_rnr_timer));
}

TEST(COpen, ListsTheModelsAndLogs) {
  std::vector<std::string> lines;
  ASSERT_OK(bhca_list_models(collect, &lines));
  EXPECT_EQ(lines, list_models());

  lines.clear();
  bhca_device_options options = BHCA_DEVICE_OPTIONS_INIT;
  options.trace_commands = 1;
  options.log = [](void* context, uint32_t, const char* line) { collect(context, line); };
  options.log_context = &lines;
  bhca_device* device = nullptr;
  ASSERT_OK(bhca_open("model:sinai,stepped", &options, &device, nullptr));
  EXPECT_OK(bhca_close(device));
  EXPECT_THAT(lines, ::testing::Contains(HasSubstr("INIT_HCA")));
}

TEST(CErrors, EachThreadHasItsOwnMessage) {
  bhca_device* device = nullptr;
  EXPECT_NE(bhca_open("model:nonesuch", nullptr, &device, nullptr), 0);
  EXPECT_EQ(device, nullptr);
  std::thread{[] {
    EXPECT_STREQ(bhca_last_error(), "");
    EXPECT_EQ(bhca_progress(nullptr), EINVAL);
    EXPECT_STREQ(bhca_last_error(), "device is NULL");
  }}.join();
  EXPECT_THAT(bhca_last_error(), HasSubstr("nonesuch"));
  EXPECT_EQ(bhca_last_firmware_status(), -1);
}

TEST_F(CApi, KeepsTheFirmwaresStatus) {
  constexpr uint32_t resize_cq = 0x2c;
  ASSERT_OK(bhca_model_fail_next_command(model, resize_cq, 0x03));
  EXPECT_NE(bhca_resize_cq(cq, 4000, nullptr), 0);
  EXPECT_EQ(bhca_last_firmware_status(), 0x03);
}

TEST_F(CApi, WideNumbersAreNotCutDownToValidOnes) {
  auto port = sized<bhca_port_info>();
  EXPECT_EQ(bhca_query_port(device, 257, &port), EINVAL);
  EXPECT_THAT(bhca_last_error(), HasSubstr("port is 257"));
  EXPECT_STREQ(bhca_describe_qp_state(256), "unknown");
}

TEST_F(CApi, OpenAndQueryGiveTheSameAsCpp) {
  auto queried = sized<bhca_device_info>();
  ASSERT_OK(bhca_query_device(device, &queried));
  EXPECT_EQ(std::memcmp(&info, &queried, sizeof info), 0);

  const Device same = Device::open("model:arbel,stepped");
  const Limits& limits = same.info().limits;
  EXPECT_EQ(info.chip, same.info().chip);
  EXPECT_EQ(info.capabilities, value_of(same.info().capabilities));
  EXPECT_EQ(std::bit_cast<QpSizes>(info.ud.sizes), limits.ud.sizes);
  EXPECT_EQ(std::tie(info.rc.message_bytes, info.rc.read_scatter, info.initiator_depth, info.responder_depth,
                     info.gids),
            std::tie(limits.rc.message_bytes, limits.rc.read_scatter, limits.initiator_depth,
                     limits.responder_depth, limits.gids));
}

TEST_F(CApi, ShorterOutputIsNotOverrun) {
  constexpr uint32_t old_size = offsetof(bhca_device_info, rc);
  bhca_device_info old{.size = old_size};
  old.rc.sizes.send_depth = old.gids = 0xdead;
  ASSERT_OK(bhca_query_device(device, &old));
  EXPECT_EQ(old.size, old_size);
  EXPECT_EQ(old.mtu, 2048);
  EXPECT_EQ(old.rc.sizes.send_depth, 0xdead);
  EXPECT_EQ(old.gids, 0xdead);
}

TEST_F(CApi, LongerOutputIsZeroedAndToldWhatIsKnown) {
  Longer<bhca_port_info> port{{.size = sizeof port}, 7};
  ASSERT_OK(bhca_query_port(device, 2, &port.known));
  EXPECT_EQ(port.known.size, sizeof(bhca_port_info));
  EXPECT_EQ(port.known.state, BHCA_PORT_ACTIVE);
  EXPECT_EQ(port.added, 0);
}

TEST_F(CApi, ShorterInputTakesTheDefaultsForWhatItLacks) {
  options.size = offsetof(bhca_qp_options, port);
  options.port = 99;
  options.start_in_reset = 1;
  auto attributes = sized<bhca_qp_attributes>();
  ASSERT_OK(bhca_query_qp(create_qp(), &attributes, nullptr));
  EXPECT_EQ(attributes.port, 1);
  EXPECT_EQ(attributes.state, BHCA_STATE_INIT);
}

TEST_F(CApi, LongerInputIsTakenOnlyIfItAsksForNothingNew) {
  Longer<bhca_cq_options> wanted{{.size = sizeof wanted, .depth = 8}, 1};
  bhca_cq* made = nullptr;
  EXPECT_EQ(bhca_create_cq(device, &wanted.known, &made, nullptr), E2BIG);
  wanted.added = 0;
  ASSERT_OK(bhca_create_cq(device, &wanted.known, &made, &wanted.known));
  EXPECT_EQ(wanted.known.depth, 15);
  EXPECT_OK(bhca_destroy_cq(made));
}

TEST_F(CApi, ForgottenSizeIsNamedAndNothingIsMade) {
  bhca_qp_creation unsized{};
  bhca_qp* qp = nullptr;
  EXPECT_EQ(bhca_create_qp(pd, &options, &qp, &unsized), EINVAL);
  EXPECT_THAT(bhca_last_error(), HasSubstr("granted->size is 0"));
  EXPECT_EQ(bhca_cq_demand(cq), 0);
}

TEST_F(CApi, ObjectsInUseAreBusyAndStayUsable) {
  ASSERT_OK(bhca_create_srq(pd, nullptr, &options.srq, nullptr));
  ASSERT_OK(bhca_create_cq(device, nullptr, &options.receive_cq, nullptr));
  create_qp();
  EXPECT_EQ(bhca_destroy_cq(cq), EBUSY);
  EXPECT_EQ(bhca_destroy_cq(options.receive_cq), EBUSY);
  EXPECT_EQ(bhca_destroy_srq(options.srq), EBUSY);
  EXPECT_EQ(bhca_destroy_pd(pd), EBUSY);
  EXPECT_EQ(bhca_close(device), EBUSY);
  create_qp();
  EXPECT_EQ(granted.receive_cq, bhca_cq_number(options.receive_cq));
  EXPECT_EQ(granted.srq, bhca_srq_number(options.srq));
  destroy_qps();
  EXPECT_OK(bhca_destroy_srq(options.srq));
  EXPECT_OK(bhca_destroy_cq(options.receive_cq));
}

TEST_F(CApi, EveryAttributeThatIsSetComesBack) {
  options.start_in_reset = 1;
  bhca_qp* qp = create_qp();
  const bhca_address path{.lid = 9,
                          .service_level = 3,
                          .global = 1,
                          .destination = {{0xfe, 0x80, 5}},
                          .source_gid_index = 1,
                          .hop_limit = 4,
                          .traffic_class = 6,
                          .flow_label = 0x12345};
  bhca_qp_attributes set{.size = sizeof set,
                         .current_state = BHCA_STATE_READY_TO_RECEIVE,
                         .port = 2,
                         .pkey_index = 3,
                         .allow = BHCA_ACCESS_REMOTE_READ,
                         .path = path,
                         .mtu = 512,
                         .remote_qpn = 0x777,
                         .receive_psn = 11,
                         .send_psn = 12,
                         .initiator_depth = 4,
                         .responder_depth = 2,
                         .min_rnr_timer = 13,
                         .ack_timeout = 15,
                         .retry_count = 5,
                         .rnr_retry_count = 6,
                         .alternate_path = {.lid = 10},
                         .alternate_port = 1,
                         .alternate_pkey_index = 7,
                         .alternate_ack_timeout = 16};
  const auto step = [&](uint32_t state, uint32_t fields) {
    set.state = state;
    set.mask = BHCA_QP_STATE | fields;
    return bhca_modify_qp(qp, &set);
  };
  ASSERT_OK(step(BHCA_STATE_INIT, BHCA_QP_PORT | BHCA_QP_PKEY_INDEX | BHCA_QP_ALLOW));
  ASSERT_OK(step(BHCA_STATE_READY_TO_RECEIVE, BHCA_QP_PATH | BHCA_QP_MTU | BHCA_QP_REMOTE_QPN |
                                                  BHCA_QP_RECEIVE_PSN | BHCA_QP_RESPONDER_DEPTH |
                                                  BHCA_QP_MIN_RNR_TIMER | BHCA_QP_ALTERNATE));
  ASSERT_OK(step(BHCA_STATE_READY_TO_SEND, BHCA_QP_CURRENT_STATE | BHCA_QP_SEND_PSN |
                                               BHCA_QP_INITIATOR_DEPTH | BHCA_QP_ACK_TIMEOUT |
                                               BHCA_QP_RETRY_COUNT | BHCA_QP_RNR_RETRY_COUNT));

  auto found = sized<bhca_qp_attributes>();
  ASSERT_OK(bhca_query_qp(qp, &found, nullptr));
  EXPECT_NE(found.mask & BHCA_QP_ALTERNATE, 0);
  set.mask = found.mask;
  set.current_state = set.state;
  using Words = std::array<uint32_t, sizeof set / sizeof(uint32_t)>;
  EXPECT_EQ(std::bit_cast<Words>(found), std::bit_cast<Words>(set));

  set.current_state = BHCA_STATE_SEND_DRAINED;
  EXPECT_EQ(step(BHCA_STATE_READY_TO_SEND, BHCA_QP_CURRENT_STATE), ENOTRECOVERABLE);
  EXPECT_EQ(step(BHCA_STATE_READY_TO_SEND, 1U << 30), EINVAL);
}

TEST_F(CApi, EndpointSurvivesItsText) {
  const bhca_endpoint endpoint = endpoint_of(create_qp());
  std::array<char, BHCA_ENDPOINT_TEXT_SIZE> text{};
  ASSERT_OK(bhca_serialize_endpoint(&endpoint, text.data(), text.size()));
  EXPECT_EQ(bhca_serialize_endpoint(&endpoint, text.data(), std::strlen(text.data())), ERANGE);
  auto parsed = sized<bhca_endpoint>();
  ASSERT_OK(bhca_parse_endpoint(text.data(), &parsed));
  EXPECT_EQ(std::memcmp(&parsed, &endpoint, sizeof parsed), 0);
}

TEST_F(CApi, PortsAndEventsFollowTheCable) {
  auto event = sized<bhca_event>();
  while (bhca_next_event(device, 0, &event) == 0) continue;
  EXPECT_EQ(bhca_next_event(device, second, &event), ETIMEDOUT);
  ASSERT_OK(bhca_model_pull_cable(model, 2));
  ASSERT_OK(bhca_next_event(device, BHCA_FOREVER, &event));
  EXPECT_STREQ(bhca_describe_event(event.kind), "port down");
  EXPECT_EQ(event.number, 2);
  EXPECT_EQ(bhca_wait_active(device, 2, second), ETIMEDOUT);
  ASSERT_OK(bhca_model_plug_cable(model, 2));
  ASSERT_OK(bhca_wait_active(device, 2, second));

  auto counters = sized<bhca_port_counters>();
  ASSERT_OK(bhca_query_port_counters(device, 2, &counters));
  EXPECT_EQ(counters.link_downs, 1);
  ASSERT_OK(bhca_clear_port_counters(device, 2));
  ASSERT_OK(bhca_query_port_counters(device, 2, &counters));
  EXPECT_EQ(counters.link_downs, 0);

  uint16_t pkey = 0;
  bhca_gid gid{};
  auto usage = sized<bhca_device_usage>();
  EXPECT_OK(bhca_query_pkey(device, 2, 0, &pkey));
  EXPECT_OK(bhca_query_gid(device, 2, 0, &gid));
  EXPECT_OK(bhca_query_usage(device, &usage));
  EXPECT_EQ(pkey, 0xffff);
  EXPECT_EQ(gid.bytes[0], 0xfe);
  EXPECT_THAT(usage.memory_source, HasSubstr("pages"));
}

}  // namespace
}  // namespace barehca::test
