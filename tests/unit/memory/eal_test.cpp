// EAL without hugepages, which needs no privileges. tests/lab has EAL on hugepages and VFIO.
#include <rte_eal.h>
#include <rte_malloc.h>
#include <rte_memory.h>

#include <csignal>
#include <latch>

#include "lib/memory/dma_space.hpp"
#include "lib/pci/eal.hpp"
#include "lib/pci/thread.hpp"
#include "tests/unit/memory/fake_function.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::memory {
namespace {

constexpr u64 mib = u64{1} << 20;

u64 heap_in_use() {
  rte_malloc_socket_stats stats{};
  rte_malloc_get_socket_stats(0, &stats);
  return stats.heap_allocsz_bytes;
}

int usable_cpus() {
  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

class Eal : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    ASSERT_FALSE(pci::eal::is_running());
    cpus_at_start = usable_cpus();
    static std::vector<std::string> words{"eal_test",
                                          "--no-huge",
                                          "--no-pci",
                                          "--no-shconf",
                                          "--no-telemetry",
                                          "-m32",
                                          "--log-level=lib.eal:error"};
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (std::string& word : words) arguments.push_back(word.data());
    ASSERT_GE(rte_eal_init(static_cast<int>(arguments.size()), arguments.data()), 0);
  }

  static void TearDownTestSuite() {
    if (pci::eal::is_running()) rte_eal_cleanup();
  }

  static inline int cpus_at_start = 0;
  test::FakeFunction function;
};

TEST_F(Eal, BuffersComeFromItsHeapAndGoBackThere) {
  function.node = 5;  // one that has no memory
  const auto dma = make_dma_space(function, Pages::automatic);
  const u64 before = heap_in_use();
  auto buffer = dma->allocate(page_size);
  EXPECT_EQ(dma->source(), "EAL ordinary pages");
  EXPECT_GE(heap_in_use(), before + 2 * mib);
  EXPECT_EQ(function.translate(buffer->iova()), buffer->data());
  buffer.reset();
  EXPECT_EQ(heap_in_use(), before);
}

TEST_F(Eal, ABlockIsTheHeapsOwnPagesAtAnotherAddress) {
  const pci::eal::Block block = pci::eal::allocate(2 * mib, {}).value();
  EXPECT_NE(block.data, block.in_heap);
  for (const u64 offset : {u64{0}, mib, 2 * mib - 1}) {
    block.data[offset] = static_cast<u8>(1 + offset % 251);
    EXPECT_EQ(static_cast<u8*>(block.in_heap)[offset], block.data[offset]);
  }
  pci::eal::release(block);
  EXPECT_FALSE(test::is_mapped(block.data));
}

TEST_F(Eal, AFullHeapSaysWhichOptionToRaise) {
  const auto dma = make_dma_space(function, Pages::automatic);
  std::vector<std::unique_ptr<Buffer>> buffers;
  const auto fill = [&] {
    for (int i = 0; i < 17; ++i) buffers.push_back(dma->allocate(2 * mib));
  };
  EXPECT_TRUE(test::refused(fill, {"EAL's heap", "-m"}));
  EXPECT_GE(buffers.size(), 14U) << "chunks should lie close together";
}

TEST_F(Eal, ItsOrdinaryPagesDoNotPassForHugepages) {
  const auto dma = make_dma_space(function, Pages::huge);
  EXPECT_TRUE(test::refused([&] { dma->allocate(u64{1} << 46); }, {"nr_hugepages"}));
}

TEST_F(Eal, ALibraryThreadTakesNoSignalsAndLeavesTheLcore) {
  std::latch started{1};
  sigset_t blocked{};
  int cpus = 0;
  std::thread thread = pci::start_library_thread("test", [&] {
    started.wait();
    ::pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    cpus = usable_cpus();
  });
  started.count_down();
  thread.join();
  EXPECT_EQ(sigismember(&blocked, SIGINT), 1);
  EXPECT_GE(cpus, cpus_at_start);
}

TEST_F(Eal, ItsOwnAddressesAreReserved) {
  const std::unique_ptr<void, void (*)(void*)> block{rte_malloc(nullptr, mib, 0), rte_free};
  const pci::Iova iova{rte_mem_virt2iova(block.get())};
  const pci::IovaRange reserved = pci::eal::reserved_iovas(pci::Iova{pci::IovaAllocator::limit - 1});
  EXPECT_LE(reserved.first, iova);
  EXPECT_GE(reserved.last, iova + (mib - 1));
}

// It comes last, since EAL cannot be started again.
TEST_F(Eal, BuffersOutliveItsCleanupAndLaterSpacesDoWithoutIt) {
  const auto dma = make_dma_space(function, Pages::automatic);
  auto buffer = dma->allocate(2 * mib);
  *buffer->data() = 1;
  ASSERT_EQ(rte_eal_cleanup(), 0);
  EXPECT_FALSE(pci::eal::is_running());

  EXPECT_EQ(*buffer->data(), 1);
  EXPECT_TRUE(test::refused([&] { dma->allocate(1); }, {"EAL", "cleaned up"}));
  buffer.reset();
  EXPECT_EQ(dma->pinned_bytes(), 0U);

  const auto later = make_dma_space(function, Pages::ordinary);
  EXPECT_EQ(later->allocate(1)->size(), page_size);
  EXPECT_EQ(later->source(), "ordinary pages");
}

}  // namespace
}  // namespace barehca::memory
