// Where DMA memory lies, as the kernel tells it, in a guest whose first card is on node 1 and second on node
// 0.
#include <gtest/gtest.h>
#include <numaif.h>
#include <sched.h>

#include <set>

#include "lib/pci/eal.hpp"
#include "lib/provider/catalog.hpp"
#include "tests/lab/guest.hpp"

namespace barehca {
namespace {

std::set<int> nodes_under(const memory::Buffer& buffer) {
  std::set<int> nodes;
  for (u64 offset = 0; offset < buffer.size(); offset += memory::page_size) {
    int node = -1;
    EXPECT_EQ(::get_mempolicy(&node, nullptr, 0, buffer.data() + offset, MPOL_F_NODE | MPOL_F_ADDR), 0);
    nodes.insert(node);
  }
  return nodes;
}

void expect_on_each_cards_node(Pages pages, const std::string& source) {
  unsigned own_node = 1;
  ASSERT_EQ(::getcpu(nullptr, &own_node), 0);
  ASSERT_EQ(own_node, 0U) << "or the first card's pages would lie on its node by themselves";
  for (const auto& [card, node] : {std::pair{0U, 1}, std::pair{1U, 0}}) {
    const provider::Slot slot = provider::claim(lab::lab_card(card), {.pages = pages});
    EXPECT_EQ(slot.function->numa_node(), node);
    for (const u64 bytes : {memory::page_size, u64{5} << 20}) {
      const auto buffer = slot.dma->allocate(bytes);
      EXPECT_EQ(slot.dma->source(), source);
      EXPECT_EQ(nodes_under(*buffer), std::set{node}) << bytes << " bytes of card " << card;
    }
  }
}

TEST(Numa, HugepagesLieOnTheCardsNode) {
  expect_on_each_cards_node(Pages::automatic, pci::eal::is_running() ? "EAL hugepages" : "hugepages");
}

TEST(Numa, OrdinaryPagesLieOnTheCardsNode) { expect_on_each_cards_node(Pages::ordinary, "ordinary pages"); }

}  // namespace
}  // namespace barehca
