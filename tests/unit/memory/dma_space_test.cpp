#include "lib/memory/dma_space.hpp"

#include <numaif.h>
#include <sys/wait.h>

#include <algorithm>
#include <random>

#include "tests/unit/memory/fake_function.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::memory {
namespace {

using test::is_mapped;
using test::refused;

constexpr u64 kib = 1024;
constexpr u64 mib = kib * kib;
constexpr u64 gib = kib * mib;

/// Address space that costs nothing until it is touched.
class Area : Immovable {
 public:
  explicit Area(u64 bytes)
      : bytes_{bytes},
        start_{::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                      0)} {
    if (start_ == MAP_FAILED) throw std::bad_alloc{};
  }
  ~Area() { ::munmap(start_, bytes_); }

  [[nodiscard]] u8* at(u64 offset) const { return static_cast<u8*>(start_) + offset; }

 private:
  u64 bytes_;
  void* start_;
};

bool holds_only(const Buffer& buffer, u8 value) {
  return buffer.data()[0] == value && std::memcmp(buffer.data(), buffer.data() + 1, buffer.size() - 1) == 0;
}

class Dma : public testing::Test {
 protected:
  test::FakeFunction function;
  std::unique_ptr<DmaSpace> dma = make_dma_space(function, Pages::ordinary);
  std::vector<std::unique_ptr<Buffer>> buffers;
};

TEST_F(Dma, BuffersAreWholePagesAndPowersOfTwoAreAligned) {
  for (const u64 bytes : {u64{1}, 12 * kib, 4 * kib + 1, 256 * kib, mib + 1, 2 * mib, 5 * mib + 1}) {
    const Buffer& buffer = *buffers.emplace_back(dma->allocate(bytes));
    EXPECT_EQ(buffer.size(), round_up(bytes, page_size));
    const u64 alignment = std::has_single_bit(buffer.size()) ? buffer.size() : page_size;
    EXPECT_EQ(value_of(buffer.iova()) % alignment, 0U) << bytes;
    EXPECT_EQ(function.translate(buffer.iova()), buffer.data());
    EXPECT_EQ(function.translate(buffer.iova() + (buffer.size() - 1)), &buffer.data()[buffer.size() - 1]);
  }
  EXPECT_EQ(dma->source(), "ordinary pages");
}

TEST_F(Dma, AFirmwareAreaAndItsSmallChangeShareFewChunks) {
  buffers.push_back(dma->allocate(page_size));
  for (int block = 0; block < 20; ++block) buffers.push_back(dma->allocate(256 * kib));
  for (int ring = 0; ring < 50; ++ring) buffers.push_back(dma->allocate(16 * kib));
  EXPECT_EQ(dma->pinned_bytes(), 6 * mib);
  EXPECT_EQ(function.mappings.size(), 3U);
}

TEST_F(Dma, BuffersOfAnOddSizeLeaveFewHoles) {
  for (int ring = 0; ring < 1000; ++ring) buffers.push_back(dma->allocate(20 * kib));
  EXPECT_EQ(dma->pinned_bytes(), 20 * mib) << "aligning each would take 32";
}

TEST_F(Dma, RandomUseGivesZeroedDisjointBuffersAndEndsWithNothing) {
  std::seed_seq seed{1};
  std::mt19937 random{seed};
  const auto tag_of = [](const Buffer& buffer) { return static_cast<u8>(1 + value_of(buffer.iova()) % 251); };
  buffers.resize(200);
  for (int step = 0; step < 5000; ++step) {
    auto& buffer = buffers[random() % buffers.size()];
    ASSERT_TRUE(!buffer || holds_only(*buffer, tag_of(*buffer)));
    buffer = dma->allocate(1 + random() % (page_size << random() % 7));
    ASSERT_TRUE(holds_only(*buffer, 0));
    ASSERT_TRUE(!std::has_single_bit(buffer->size()) || value_of(buffer->iova()) % buffer->size() == 0);
    std::memset(buffer->data(), tag_of(*buffer), buffer->size());
  }
  buffers.clear();
  EXPECT_EQ(dma->pinned_bytes(), 0U);
  EXPECT_TRUE(function.mappings.empty());
}

TEST_F(Dma, AChunkGoesBackToTheSystemWithItsLastBuffer) {
  auto first = dma->allocate(page_size);
  auto second = dma->allocate(page_size);
  const u8* memory = first->data();
  first.reset();
  EXPECT_EQ(dma->pinned_bytes(), 2 * mib);
  second.reset();
  EXPECT_FALSE(is_mapped(memory));
}

TEST_F(Dma, MemoryThatTheCardKeepsIsLeakedAndItsAddressRetired) {
  auto buffer = dma->allocate(page_size);
  const u8* memory = buffer->data();
  const pci::Iova iova = buffer->iova();
  function.refuse_unmap = true;
  buffer.reset();
  function.refuse_unmap = false;
  EXPECT_EQ(dma->pinned_bytes(), 2 * mib);
  EXPECT_NE(dma->allocate(page_size)->iova(), iova);
  dma.reset();
  EXPECT_TRUE(is_mapped(memory));
}

TEST_F(Dma, AFailedMappingRollsBack) {
  const pci::Iova first = dma->allocate(page_size)->iova();
  function.refuse_map = true;
  EXPECT_THROW(dma->pin(&first, sizeof first, false), Error);
  EXPECT_THROW(dma->allocate(page_size), Error);
  EXPECT_FALSE(is_mapped(function.last_offered));
  EXPECT_EQ(dma->pinned_bytes(), 0U);
  function.refuse_map = false;
  EXPECT_EQ(dma->allocate(page_size)->iova(), first);
}

TEST_F(Dma, AFullAddressSpaceIsARefusalAndFreeingMakesRoom) {
  function.iovas().keep_within({{pci::Iova{8 * gib}, pci::Iova{8 * gib + 2 * mib - 1}}});
  auto all = dma->allocate(2 * mib);
  EXPECT_TRUE(refused([&] { dma->allocate(1); }, {"address space"}));
  all.reset();
  EXPECT_EQ(dma->allocate(1)->iova(), pci::Iova{8 * gib});
}

TEST_F(Dma, BuffersPreferTheCardsNode) {
  function.node = 0;
  dma = make_dma_space(function, Pages::ordinary);
  const auto buffer = dma->allocate(1);
  int policy = MPOL_DEFAULT;
  ASSERT_EQ(::get_mempolicy(&policy, nullptr, 0, buffer->data(), MPOL_F_ADDR), 0);
  EXPECT_EQ(policy, MPOL_PREFERRED);
}

// It looks for the contents, since a sanitizer in the child may map something else at that address.
TEST_F(Dma, AChildProcessGetsNoShareOfBuffers) {
  constexpr u8 mark = 0x5a;
  const auto buffer = dma->allocate(1);
  *buffer->data() = mark;
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const pid_t child = ::fork();
  if (child == 0) {
    u8 seen = 0;
    ::_exit(::write(ends[1], buffer->data(), 1) == 1 && ::read(ends[0], &seen, 1) == 1 && seen == mark);
  }
  for (const int end : ends) ::close(end);
  int status = -1;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST_F(Dma, InsistingOnHugepagesNeverYieldsOrdinaryOnes) {
  dma = make_dma_space(function, Pages::huge);
  EXPECT_TRUE(refused([&] { dma->allocate(64 * kib * gib); }, {"hugepages", "nr_hugepages"}));
}

TEST_F(Dma, APinIsOneMappingOfTheCoveringPages) {
  const Area area{4 * page_size};
  auto pin = dma->pin(area.at(page_size - 1), page_size + 2, false);
  EXPECT_EQ(function.translate(pin->iova()), area.at(page_size - 1));
  EXPECT_EQ(pin->page_shift(), 12U);
  ASSERT_EQ(function.mappings.size(), 1U);
  EXPECT_FALSE(function.mappings.begin()->second.writable);
  EXPECT_EQ(dma->pinned_bytes(), 3 * page_size);
  pin.reset();
  EXPECT_EQ(dma->pinned_bytes(), 0U);
  EXPECT_TRUE(function.mappings.empty());
}

TEST_F(Dma, OverlappingPinsAreIndependent) {
  const Area area{page_size};
  auto first = dma->pin(area.at(0), 100, true);
  const auto second = dma->pin(area.at(50), 100, true);
  first.reset();
  EXPECT_EQ(function.translate(second->iova()), area.at(50));
}

TEST_F(Dma, ALargePinIsOneMappingOfLargePagesEvenOnA39BitIommu) {
  function.iovas().keep_within({{pci::Iova{0}, pci::Iova{512 * gib - 1}}});
  const Area area{16 * gib};
  const auto pin = dma->pin(area.at(12345), 15 * gib, true);
  EXPECT_EQ(function.mappings.size(), 1U);
  EXPECT_EQ(pin->page_shift(), 21U);
  EXPECT_EQ(value_of(pin->iova()) % (2 * mib), reinterpret_cast<std::uintptr_t>(area.at(12345)) % (2 * mib));
  EXPECT_LE(value_of(pin->iova()) + 15 * gib, 512 * gib);
}

TEST_F(Dma, MemoryThatIsNotThereOrNotWritableIsRefused) {
  for (const u64 bytes : {4 * page_size, 8 * mib}) {
    const Area area{bytes};
    u8* flaw = area.at(bytes - 2 * page_size);
    const std::string where = fmt::format("{}", static_cast<void*>(flaw));
    const auto pin_writable = [&] { dma->pin(area.at(0), bytes, true); };
    const auto pin_readable = [&] { dma->pin(area.at(0), bytes, false); };

    ::mprotect(flaw, page_size, PROT_READ);
    EXPECT_TRUE(refused(pin_writable, {"read-only", where}));
    EXPECT_NO_THROW(pin_readable());
    ::mprotect(flaw, page_size, PROT_NONE);
    EXPECT_TRUE(refused(pin_readable, {"not readable", where}));
    ::munmap(flaw, page_size);
    EXPECT_TRUE(refused(pin_readable, {"not mapped", where}));
  }
}

TEST_F(Dma, ImpossibleAddressesAndLengthsAreRefused) {
  EXPECT_TRUE(refused([&] { dma->pin(nullptr, 8, false); }, {"not mapped"}));
  EXPECT_TRUE(refused([&] { dma->pin(reinterpret_cast<void*>(~u64{7}), 64, false); }, {"not mapped"}));
  EXPECT_TRUE(refused([&] { dma->pin(this, 0, false); }, {"length"}));
  EXPECT_TRUE(refused([&] { dma->pin(this, ~u64{0}, false); }, {"length"}));
  EXPECT_TRUE(refused([&] { dma->allocate(~u64{0}); }, {"length"}));
}

}  // namespace
}  // namespace barehca::memory
