// The C API. It opens the device itself, and its traffic loops back.
#include <barehca/barehca.h>

#include <cstring>

#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

constexpr std::int64_t timeout = patience.count();
constexpr std::uint32_t every_right = value_of(every_remote_right);

/// Ends the test at an error.
void must(int error) {
  if (error != 0) throw std::runtime_error{bhca_last_error()};
}

void must(bhca_posted posted) { must(bhca_check_posted(posted)); }

bool last_error_has(const char* word) { return std::strstr(bhca_last_error(), word) != nullptr; }

template <class Structure>
Structure sized() {
  return {.size = sizeof(Structure)};
}

class CApi : public Fixture {
 public:
  static void SetUpTestSuite() {
    limits_in_cpp = device().info().limits;
    close_device();
    bhca_device_options options = BHCA_DEVICE_OPTIONS_INIT;
    options.vector_code = settings().scalar ? 0 : 1;
    must(bhca_open(settings().device.c_str(), &options, &card, &info));
    must(bhca_wait_active(card, 1, timeout));
  }

  static void TearDownTestSuite() {
    bhca_model* model = nullptr;
    const bool has_model = bhca_hold_model(card, &model) == 0;
    EXPECT_EQ(bhca_close(card), 0) << bhca_last_error();
    if (has_model) expect_no_broken_rule(model);
    close_device();
  }

 protected:
  void SetUp() override {
    must(bhca_create_pd(card, &pd));
    must(bhca_create_cq(card, nullptr, &cq, nullptr));
    must(bhca_register_memory_at(pd, words, sizeof words, every_right, 0, &mr));
  }

  void TearDown() override {
    for (bhca_qp* qp : qps) EXPECT_EQ(bhca_destroy_qp(qp), 0);
    EXPECT_EQ(bhca_destroy_srq(srq), 0);
    EXPECT_EQ(bhca_destroy_ah(ah), 0);
    EXPECT_EQ(bhca_deregister_memory(mr), 0);
    EXPECT_EQ(bhca_destroy_cq(cq), 0);
    EXPECT_EQ(bhca_destroy_pd(pd), 0);
    if (bhca_model* model = nullptr; bhca_hold_model(card, &model) == 0) expect_no_broken_rule(model);
    Fixture::TearDown();
  }

  /// Releases the model too.
  static void expect_no_broken_rule(bhca_model* model) {
    const auto report = [](void*, const char* line) { ADD_FAILURE() << "broken rule: " << line; };
    must(bhca_model_broken_rules(model, report, nullptr));
    must(bhca_release_model(model));
  }

  bhca_qp* create_qp(std::uint32_t transport = BHCA_RC) {
    bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
    options.transport = transport;
    options.cq = cq;
    options.srq = srq;
    options.allow = transport == BHCA_RC ? every_right : 0;
    options.sizes.gather = options.sizes.scatter = 2;
    must(bhca_create_qp(pd, &options, &qps.emplace_back(), nullptr));
    return qps.back();
  }

  /// An RC queue pair that is its own peer, by way of its endpoint's text.
  bhca_qp* connected_qp() {
    bhca_qp* qp = create_qp();
    auto self = sized<bhca_endpoint>();
    auto parsed = sized<bhca_endpoint>();
    char text[BHCA_ENDPOINT_TEXT_SIZE];
    must(bhca_query_endpoint(qp, &self));
    EXPECT_EQ(bhca_serialize_endpoint(&self, text, 10), ERANGE);
    must(bhca_serialize_endpoint(&self, text, sizeof text));
    must(bhca_parse_endpoint(text, &parsed));
    must(bhca_connect(qp, &parsed, nullptr));
    return qp;
  }

  bhca_slice slice(std::uint64_t word, std::uint32_t count = 1) {
    return bhca_mr_slice(mr, word * 8, count * 8);
  }
  bhca_remote remote(std::uint64_t word) { return bhca_mr_remote(mr, word * 8); }

  bhca_completion next() {
    bhca_completion completion{};
    must(bhca_wait_completion(cq, timeout, &completion));
    must(bhca_check_completion(&completion));
    return completion;
  }

  static std::uint32_t number_of_next(std::uint32_t kind) {
    auto event = sized<bhca_event>();
    do must(bhca_next_event(card, timeout, &event));
    while (event.kind != kind);
    return event.number;
  }

  static inline bhca_device* card = nullptr;
  static inline auto info = sized<bhca_device_info>();
  static inline Limits limits_in_cpp;

  alignas(page_bytes) std::uint64_t words[32] = {11, 22};
  bhca_pd* pd = nullptr;
  bhca_cq* cq = nullptr;
  bhca_mr* mr = nullptr;
  bhca_ah* ah = nullptr;
  bhca_srq* srq = nullptr;
  std::vector<bhca_qp*> qps;
};

TEST_F(CApi, OpenAndQueryGiveTheSameLimitsWithoutACommand) {
  auto before = sized<bhca_device_usage>();
  auto after = sized<bhca_device_usage>();
  auto queried = sized<bhca_device_info>();
  must(bhca_query_usage(card, &before));
  must(bhca_query_device(card, &queried));
  must(bhca_query_usage(card, &after));
  EXPECT_GT(before.commands, 0U);
  EXPECT_EQ(after.commands, before.commands);
  EXPECT_EQ(std::memcmp(&queried, &info, sizeof info), 0);

  for (const auto& [c, cpp] : {std::pair{info.rc, limits_in_cpp.rc}, std::pair{info.uc, limits_in_cpp.uc},
                               std::pair{info.ud, limits_in_cpp.ud}}) {
    const QpSizes sizes{c.sizes.send_depth, c.sizes.receive_depth, c.sizes.gather, c.sizes.scatter,
                        c.sizes.inline_bytes};
    EXPECT_EQ((TransportLimits{sizes, c.write_gather, c.read_scatter, c.message_bytes}), cpp);
  }
  EXPECT_EQ(info.initiator_depth, limits_in_cpp.initiator_depth);
  EXPECT_EQ(info.responder_depth, limits_in_cpp.responder_depth);
  EXPECT_EQ((info.capabilities & BHCA_CAN_RDMA_READ) != 0, info.initiator_depth > 0);
}

TEST_F(CApi, ShorterStructureIsNeitherReadNorWrittenPastItsEnd) {
  bhca_device_info older;
  std::memset(&older, 0xff, sizeof older);
  older.size = offsetof(bhca_device_info, uc);
  must(bhca_query_device(card, &older));
  EXPECT_EQ(older.rc.message_bytes, info.rc.message_bytes);
  EXPECT_EQ(older.uc.sizes.send_depth, UINT32_MAX);

  bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
  options.cq = cq;
  options.port = 99;
  options.size = offsetof(bhca_qp_options, port);
  EXPECT_EQ(bhca_create_qp(pd, &options, &qps.emplace_back(), nullptr), 0) << bhca_last_error();
}

TEST_F(CApi, LongerStructureIsAcceptedUnlessItSetsWhatIsUnknown) {
  struct {
    bhca_cq_options known;
    std::uint32_t future;
  } newer{{sizeof newer, 5}, 1};
  bhca_cq* made = nullptr;
  EXPECT_EQ(bhca_create_cq(card, &newer.known, &made, nullptr), E2BIG);
  must(bhca_create_cq(card, nullptr, &made, &newer.known));
  EXPECT_EQ(newer.known.size, sizeof newer.known);
  EXPECT_EQ(newer.known.depth, bhca_cq_depth(made));
  EXPECT_EQ(newer.future, 0U);
  must(bhca_destroy_cq(made));

  newer.known.size = sizeof newer;
  must(bhca_create_cq(card, &newer.known, &made, nullptr));
  must(bhca_destroy_cq(made));
}

TEST_F(CApi, ErrorsAreErrnoValuesWithAMessage) {
  bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
  bhca_qp* qp = nullptr;
  EXPECT_EQ(bhca_create_qp(pd, &options, &qp, nullptr), EINVAL);
  EXPECT_PRED1(last_error_has, "cq");
  options.cq = cq;
  options.sizes.inline_bytes = info.rc.sizes.inline_bytes + 1;
  EXPECT_EQ(bhca_create_qp(pd, &options, &qp, nullptr), EINVAL);
  EXPECT_PRED1(last_error_has, "inline_bytes");
  EXPECT_EQ(qp, nullptr);
  EXPECT_EQ(bhca_last_firmware_status(), -1);

  bhca_port_info port{};
  EXPECT_EQ(bhca_query_port(card, 1, &port), EINVAL);
  EXPECT_PRED1(last_error_has, "size");
  port.size = sizeof port;
  EXPECT_EQ(bhca_query_port(card, 257, &port), EINVAL);
  bhca_completion completion{};
  EXPECT_EQ(bhca_wait_completion(cq, BHCA_MILLISECONDS(1), &completion), ETIMEDOUT);
}

TEST_F(CApi, DestroyingWhatIsInUseIsBusyAndChangesNothing) {
  bhca_qp* qp = connected_qp();
  EXPECT_EQ(bhca_destroy_cq(cq), EBUSY);
  EXPECT_EQ(bhca_destroy_pd(pd), EBUSY);
  EXPECT_EQ(bhca_close(card), EBUSY);
  const bhca_write write{7, slice(0), remote(2)};
  must(bhca_post_write(qp, &write));
  EXPECT_EQ(next().id, 7U);
  EXPECT_EQ(words[2], 11U);
}

TEST_F_IF(CApi, CarriesEachOperation, offers(Capability::rdma_read | Capability::atomics)) {
  bhca_qp* qp = connected_qp();
  const bhca_slice into[] = {slice(3), slice(2)};
  const bhca_scatter_receive receive{1, into, 2};
  const bhca_send send{2, slice(0, 2), BHCA_UNSIGNALLED | BHCA_WITH_IMMEDIATE, 0x01020304};
  must(bhca_post_scatter_receive(qp, &receive));
  must(bhca_post_send(qp, &send));
  const bhca_completion received = next();
  EXPECT_EQ(received.operation, BHCA_OP_RECEIVE);
  EXPECT_EQ(received.qpn, bhca_qp_number(qp));
  EXPECT_EQ(received.bytes, 16U);
  EXPECT_EQ(received.immediate, 0x01020304U);

  const bhca_write writes[] = {{3, slice(0), remote(4)}, {4, slice(1), remote(5)}};
  const bhca_read read{5, slice(6), remote(5)};
  const bhca_fetch_add add{6, slice(7), remote(4), 100, BHCA_FENCE};
  const bhca_compare_swap swap{7, slice(8), remote(5), 22, 33, BHCA_FENCE};
  const bhca_request gather{8, BHCA_OP_WRITE, 0, into, 2, 0, remote(9)};
  must(bhca_post_writes(qp, writes, 2));
  must(bhca_post_read(qp, &read));
  must(bhca_post_fetch_add(qp, &add));
  must(bhca_post_compare_swap(qp, &swap));
  must(bhca_post_request(qp, &gather));
  for (std::uint64_t id = 3; id <= 8; ++id) EXPECT_EQ(next().id, id);
  EXPECT_EQ(std::vector(words, words + 11),
            (std::vector<std::uint64_t>{11, 22, 22, 11, 111, 33, 22, 11, 22, 11, 22}));

  auto counters = sized<bhca_qp_counters>();
  must(bhca_query_qp_counters(qp, &counters));
  EXPECT_EQ(counters.sends_finished, 7U);
}

TEST_F_IF(CApi, MulticastsIntoASharedQueueAndWakes, offers(Capability::multicast | Capability::srq)) {
  must(bhca_create_srq(pd, nullptr, &srq, nullptr));
  bhca_qp* qp = create_qp(BHCA_UD);
  EXPECT_EQ(bhca_destroy_srq(srq), EBUSY);
  bhca_ah_options options = BHCA_AH_OPTIONS_INIT;
  options.address = {.lid = 0xc001, .global = 1, .destination = {{0xff, 0x12}}};
  options.address.reserved[3] = 1;
  EXPECT_EQ(bhca_create_ah(pd, &options, &ah), EINVAL);
  options.address.reserved[3] = 0;
  must(bhca_create_ah(pd, &options, &ah));
  must(bhca_attach(qp, &options.address.destination));

  const bhca_receive receive{1, slice(2, 6)};
  const bhca_datagram datagram{2, slice(1), bhca_ah_to(ah, BHCA_MULTICAST_QPN, 0x11111111), BHCA_UNSIGNALLED};
  must(bhca_post_srq_receive(srq, &receive));
  must(bhca_arm_srq(srq, 1));
  must(bhca_arm_cq(cq, BHCA_WAKE_ANY));
  must(bhca_post_datagram(qp, &datagram));
  must(bhca_sleep_on_cq(cq, timeout));
  bhca_completion found[2];
  ASSERT_EQ(bhca_poll(cq, found, 2), 1U);
  EXPECT_EQ(found[0].flags, BHCA_COMPLETION_WITH_GRH);
  EXPECT_EQ(words[2 + BHCA_GRH_BYTES / 8], 22U);
  EXPECT_EQ(number_of_next(BHCA_EVENT_SRQ_LIMIT), bhca_srq_number(srq));
  EXPECT_EQ(bhca_detach(qp, &options.address.destination), 0);
}

TEST_F(CApi, ModifiesTheMaskedFieldsAndQueriesBothParts) {
  bhca_qp* qp = connected_qp();
  auto change = sized<bhca_qp_attributes>();
  change.mask = BHCA_QP_STATE | BHCA_QP_NOTIFY_WHEN_DRAINED;
  change.state = BHCA_STATE_SEND_DRAINED;
  change.min_rnr_timer = 3;
  must(bhca_modify_qp(qp, &change));
  EXPECT_EQ(number_of_next(BHCA_EVENT_QP_DRAINED), bhca_qp_number(qp));

  change.mask = BHCA_QP_STATE | BHCA_QP_CURRENT_STATE | BHCA_QP_MIN_RNR_TIMER;
  change.state = change.current_state = BHCA_STATE_READY_TO_SEND;
  EXPECT_EQ(bhca_modify_qp(qp, &change), ENOTRECOVERABLE);
  change.current_state = BHCA_STATE_SEND_DRAINED;
  must(bhca_modify_qp(qp, &change));

  auto attributes = sized<bhca_qp_attributes>();
  auto creation = sized<bhca_qp_creation>();
  must(bhca_query_qp(qp, &attributes, &creation));
  EXPECT_EQ(attributes.state, BHCA_STATE_READY_TO_SEND);
  EXPECT_EQ(attributes.current_state, BHCA_STATE_READY_TO_SEND);
  EXPECT_EQ(attributes.min_rnr_timer, 3U);
  EXPECT_EQ(attributes.remote_qpn, bhca_qp_number(qp));
  EXPECT_EQ(creation.send_cq, bhca_cq_number(cq));
  EXPECT_EQ(bhca_cq_demand(cq), creation.sizes.send_depth + creation.sizes.receive_depth);
}

TEST_F_IF(CApi, ResizesAndFitsACq, offers(Capability::cq_resize)) {
  create_qp();
  std::uint32_t granted = 0;
  must(bhca_resize_cq(cq, 5, &granted));
  EXPECT_GE(granted, 5U);
  EXPECT_LT(granted, bhca_cq_demand(cq));
  must(bhca_fit_cq(cq, &granted));
  EXPECT_GE(granted, bhca_cq_demand(cq));
  EXPECT_EQ(granted, bhca_cq_depth(cq));
}

}  // namespace
}  // namespace barehca::conformance
