#pragma once

#include <barehca/barehca.h>
#include <gmock/gmock.h>

#define ASSERT_OK(call) ASSERT_EQ(call, 0) << bhca_last_error()
#define EXPECT_OK(call) EXPECT_EQ(call, 0) << bhca_last_error()

namespace barehca::test {

using ::testing::HasSubstr;

template <class T>
T sized() {
  return {.size = sizeof(T)};
}

inline void collect(void* lines, const char* line) {
  static_cast<std::vector<std::string>*>(lines)->emplace_back(line);
}

/// An active two-port model on a virtual clock, with a PD, a CQ and a region.
class CApi : public ::testing::Test {
 protected:
  static constexpr int64_t second = BHCA_SECONDS(1);

  void SetUp() override {
    ASSERT_OK(bhca_open("model:arbel,stepped", nullptr, &device, &info));
    ASSERT_OK(bhca_hold_model(device, &model));
    for (const uint32_t port : {1, 2}) ASSERT_OK(bhca_wait_active(device, port, second));
    ASSERT_OK(bhca_create_pd(device, &pd));
    ASSERT_OK(bhca_create_cq(device, nullptr, &cq, nullptr));
    ASSERT_OK(bhca_register_memory(pd, words.data(), sizeof words, every_right, &mr));
    options.cq = cq;
    options.allow = every_right;
  }

  void TearDown() override {
    destroy_qps();
    EXPECT_OK(bhca_deregister_memory(mr));
    EXPECT_OK(bhca_destroy_cq(cq));
    EXPECT_OK(bhca_destroy_pd(pd));
    EXPECT_OK(bhca_close(device));
    std::vector<std::string> broken;
    EXPECT_OK(bhca_model_broken_rules(model, collect, &broken));
    EXPECT_EQ(broken, std::vector<std::string>{});
    EXPECT_OK(bhca_release_model(model));
  }

  /// From `options`.
  bhca_qp* create_qp() {
    EXPECT_OK(bhca_create_qp(pd, &options, &qps_.emplace_back(), &granted));
    return qps_.back();
  }

  /// One that is its own peer.
  bhca_qp* connected_qp() {
    bhca_qp* qp = create_qp();
    const bhca_endpoint self = endpoint_of(qp);
    EXPECT_OK(bhca_connect(qp, &self, nullptr));
    return qp;
  }

  void destroy_qps() {
    for (bhca_qp* qp : std::exchange(qps_, {})) EXPECT_OK(bhca_destroy_qp(qp));
  }

  static bhca_endpoint endpoint_of(const bhca_qp* qp) {
    auto endpoint = sized<bhca_endpoint>();
    EXPECT_OK(bhca_query_endpoint(qp, &endpoint));
    return endpoint;
  }

  static constexpr uint32_t every_right =
      BHCA_ACCESS_REMOTE_WRITE | BHCA_ACCESS_REMOTE_READ | BHCA_ACCESS_REMOTE_ATOMIC;

  std::array<uint64_t, 64> words{};
  bhca_device_info info = sized<bhca_device_info>();
  bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
  bhca_qp_creation granted = sized<bhca_qp_creation>();
  bhca_device* device = nullptr;
  bhca_model* model = nullptr;
  bhca_pd* pd = nullptr;
  bhca_cq* cq = nullptr;
  bhca_mr* mr = nullptr;

 private:
  std::vector<bhca_qp*> qps_;
};

}  // namespace barehca::test
