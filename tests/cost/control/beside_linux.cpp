// Runs in the lab, on two cabled cards of one profile: the first on vfio-pci and the second with Linux's
// driver. Prints what each step of the control path costs on both. Fails if barehca needs more firmware
// commands or more pinned bytes.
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
constexpr double kibibyte = 1024;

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

std::vector<Row> measure(Stack& ours, Stack& theirs) {
  const std::array gauges{Gauge{'0'}, Gauge{'1'}};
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
  fmt::print("| Step | Stack | Firmware commands | MMIO accesses | System calls | Pinned KiB |\n");
  fmt::print("|---|---|--:|--:|--:|--:|\n");
  for (const Row& row : rows) {
    const auto each = [&](std::int64_t total, double unit = 1) {
      return fmt::format("{:.{}f}", static_cast<double>(total) / unit / row.repeats,
                         row.repeats == 1 ? 0 : 3);
    };
    const auto line = [&](const char* step, const char* stack, const Cost& cost) {
      fmt::print("| {} | {} | {} | {} | {} | {} |\n", step, stack, each(cost.commands),
                 each(cost.register_accesses), each(cost.system_calls), each(cost.pinned_bytes, kibibyte));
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
         !complain(ours.pinned_bytes > row.linux_stack.pinned_bytes, "more pinned bytes than Linux");
}

}  // namespace
}  // namespace barehca::cost

int main(int argc, char** argv) try {
  using namespace barehca::cost;
  if (argc != 3) throw std::invalid_argument{"give the PCI addresses of barehca's card and of Linux's"};
  const auto ours = make_barehca_stack(argv[1]);
  const auto theirs = make_linux_stack(argv[2]);
  const std::vector<Row> rows = measure(*ours, *theirs);
  print(rows);
  int failures = 0;
  for (const Row& row : rows) failures += holds(row) ? 0 : 1;
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
