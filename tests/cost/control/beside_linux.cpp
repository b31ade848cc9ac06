// Runs in the lab, on two cabled cards of one profile: the one whose index is given on vfio-pci, and the next
// with Linux's driver. Prints what each step of the control path costs on both. Fails if barehca needs more
// firmware commands or more pinned bytes.
#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <system_error>
#include <vector>

#include "tests/cost/control/gauge.hpp"
#include "tests/cost/control/stack.hpp"

namespace barehca::cost {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30;
constexpr std::int64_t kibibyte = 1024;

/// barehca pins its own memory in pieces of this size, so one step may pay for room that the next ones use.
constexpr std::int64_t pool_piece = 2 << 20;

/// Both stacks take table memory in large pieces, so the cost of one QP is an average.
constexpr int queue_pairs = 1000;

struct Row {
  const char* step;
  int repeats;
  Cost ours;
  Cost linux_stack;
};

std::span<std::byte> ordinary_memory(std::size_t bytes) {
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error{errno, std::generic_category(), "mmap"};
  return {static_cast<std::byte*>(memory), bytes};
}

std::string address_of(int card) {
  const char* const address = secure_getenv(fmt::format("LAB_CARD{}", card).c_str());
  if (address == nullptr) throw std::invalid_argument{fmt::format("the lab has no card {}", card)};
  return address;
}

std::vector<Row> measure(int card) {
  const auto our_stack = make_barehca_stack(address_of(card));
  const auto their_stack = make_linux_stack(address_of(card + 1));
  Stack& ours = *our_stack;
  Stack& theirs = *their_stack;
  const std::array gauges{Gauge{card}, Gauge{card + 1}};
  std::vector<Row> rows;
  const auto add = [&](const char* name, int repeats, const std::function<void(Stack&)>& step) {
    const auto on = [&](const Gauge& gauge, Stack& stack) {
      return gauge.measure([&] {
        for (int i = 0; i < repeats; ++i) step(stack);
      });
    };
    rows.push_back({name, repeats, on(gauges[0], ours), on(gauges[1], theirs)});
  };
  add("Open, with a PD and a CQ", 1, &Stack::open);
  ours.wait_active();
  theirs.wait_active();
  add("Create and connect a QP", queue_pairs, &Stack::add_connected_qp);
  const auto memory = ordinary_memory(gibibyte);
  add("Register 1 GiB", 1, [&](Stack& stack) { stack.register_memory(memory); });
  return rows;
}

void print(const std::vector<Row>& rows) {
  fmt::print(
      "| Step | Stack | Firmware commands | MMIO accesses | System calls | Pinned KiB | In all, KiB |\n");
  fmt::print("|---|---|--:|--:|--:|--:|--:|\n");
  for (const Row& row : rows) {
    const auto each = [&](std::int64_t total, std::int64_t unit = 1) {
      return fmt::format("{:.{}f}", static_cast<double>(total) / static_cast<double>(unit * row.repeats),
                         row.repeats == 1 ? 0 : 3);
    };
    const auto line = [&](const char* step, const char* stack, const Cost& cost) {
      fmt::print("| {} | {} | {} | {} | {} | {} | {} |\n", step, stack, each(cost.commands),
                 each(cost.register_accesses), each(cost.system_calls), each(cost.pinned_bytes, kibibyte),
                 cost.pinned_in_all / kibibyte);
    };
    line(row.step, "barehca", row.ours);
    line("", "Linux", row.linux_stack);
  }
}

bool holds(const Row& row) {
  const auto complain = [&](bool wrong, const char* what) {
    if (wrong) fmt::print(stderr, "{}: {}\n", row.step, what);
    return wrong;
  };
  const Cost& ours = row.ours;
  return !complain(ours.commands <= 0 || ours.register_accesses <= ours.commands || ours.pinned_bytes <= 0,
                   "the meter does not count") &&
         !complain(ours.commands > row.linux_stack.commands, "more firmware commands than Linux") &&
         !complain(ours.pinned_in_all > row.linux_stack.pinned_in_all,
                   "more pinned bytes in all than Linux") &&
         !complain(ours.pinned_bytes >= row.linux_stack.pinned_bytes + pool_piece,
                   "this step pins more than Linux's");
}

}  // namespace
}  // namespace barehca::cost

int main(int argc, char** argv) try {
  using namespace barehca::cost;
  if (argc != 2) throw std::invalid_argument{"give the index of barehca's card, such as 0"};
  const std::vector<Row> rows = measure(std::stoi(argv[1]));
  print(rows);
  int failures = 0;
  for (const Row& row : rows) failures += holds(row) ? 0 : 1;
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
