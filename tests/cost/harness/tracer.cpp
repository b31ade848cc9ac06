#include "tests/cost/harness/tracer.hpp"

#include <Zydis/Zydis.h>
#include <ucontext.h>
#include <x86intrin.h>

#include <csignal>
#include <fstream>
#include <sstream>

namespace barehca::cost {
namespace {

constexpr u64 trap_flag = 0x100;
constexpr std::string_view doorbell_name = "-doorbell (deleted)";
constexpr std::size_t max_steps = 200'000;

/// The registers before an instruction.
using Step = std::array<greg_t, NGREG>;

std::vector<Step> steps;

void record_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  if (steps.size() == steps.capacity()) return;  // a signal handler must not allocate
  steps.push_back(std::to_array(static_cast<ucontext_t*>(context)->uc_mcontext.gregs));
}

[[gnu::noinline]] void step_through(const std::function<void()>& region) {
  struct sigaction action {};
  action.sa_sigaction = record_step;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  steps.clear();
  steps.reserve(max_steps);

  compiler_barrier();
  __writeeflags(__readeflags() | trap_flag);
  try {
    region();
  } catch (...) {
    __writeeflags(__readeflags() & ~trap_flag);  // or closing the devices would take hours
    throw;
  }
  __writeeflags(__readeflags() & ~trap_flag);
  compiler_barrier();
  require(!steps.empty() && steps.size() < max_steps, "the trace to hold the whole region");
}

struct Instruction {
  ZydisMnemonic mnemonic;
  bool locked;
  std::vector<u64> addresses;
  std::vector<u64> written;  ///< The first and the last byte of each store.
};

ZydisRegisterContext registers_of(const Step& step) {
  constexpr std::array in_encoding_order{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                         REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                         REG_R12, REG_R13, REG_R14, REG_R15};
  ZydisRegisterContext context{};
  for (std::size_t index = 0; index < in_encoding_order.size(); ++index) {
    context.values[ZYDIS_REGISTER_RAX + index] = static_cast<u64>(step[in_encoding_order[index]]);
  }
  return context;
}

Instruction decode(const Step& step) {
  const auto at = static_cast<u64>(step[REG_RIP]);
  ZydisDisassembledInstruction decoded;
  require(
      ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, reinterpret_cast<const void*>(at),
                                         ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded)),
      "every instruction to decode");
  Instruction instruction{decoded.info.mnemonic, (decoded.info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.info.meta.category == ZYDIS_CATEGORY_PREFETCH)
    return instruction;

  const ZydisRegisterContext registers = registers_of(step);
  for (const ZydisDecodedOperand& operand : std::span{decoded.operands, decoded.info.operand_count}) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) continue;
    instruction.locked |= instruction.mnemonic == ZYDIS_MNEMONIC_XCHG;  // which locks with no prefix
    u64 address = 0;
    if (operand.mem.segment != ZYDIS_REGISTER_FS &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddressEx(&decoded.info, &operand, at, &registers, &address))) {
      instruction.addresses.push_back(address);
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
        instruction.written.insert(instruction.written.end(), {address, address + operand.size / 8 - 1});
    }
  }
  return instruction;
}

/// The mappings of this process whose names hold some text.
class Mappings {
 public:
  explicit Mappings(std::string_view name) {
    std::ifstream maps{"/proc/self/maps"};
    for (std::string line; std::getline(maps, line);) {
      if (line.find(name) == std::string::npos) continue;
      auto& [start, end] = ranges_.emplace_back();
      char dash = 0;
      std::istringstream{line} >> std::hex >> start >> dash >> end;
    }
  }

  [[nodiscard]] bool contains(u64 address) const {
    return std::any_of(ranges_.begin(), ranges_.end(),
                       [&](const auto& range) { return address >= range.first && address < range.second; });
  }

 private:
  std::vector<std::pair<u64, u64>> ranges_;
};

}  // namespace

Specials count_specials(Case& test) {
  const Row& row = test.row();
  const u32 traced = std::min(row.operations(), 2 * row.requests());
  const u32 first_traced = row.operations() - traced;
  test.prepare();
  test.region(0, first_traced);
  step_through([&] { test.region(first_traced, row.operations()); });
  test.finish();

  const Mappings doorbells{doorbell_name};
  Specials specials{.calls = traced / row.burst};
  for (const Step& step : steps) {
    const auto [mnemonic, locked, addresses, written] = decode(step);
    specials.locked += locked;
    specials.fences += mnemonic == ZYDIS_MNEMONIC_LFENCE || mnemonic == ZYDIS_MNEMONIC_SFENCE ||
                       mnemonic == ZYDIS_MNEMONIC_MFENCE;
    specials.system_calls += mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    for (const u64 address : addresses) specials.mmio_accesses += doorbells.contains(address);
  }
  return specials;
}

std::set<u64> lines_touched(Case& test) {
  std::set<u64> lines;
  for (u32 done = 0; done < cq_entries; done += test.row().operations()) {
    test.prepare();
    step_through([&] { test.region(0, test.row().operations()); });
    test.finish();
    const Mappings stack{"[stack]"};
    for (const Step& step : steps) {
      for (const u64 address : decode(step).addresses) {
        if (!stack.contains(address)) lines.insert(round_down(address, cache_line_bytes));
      }
    }
  }
  return lines;
}

u64 count_steps(const std::function<void()>& region) {
  step_through([] {});
  const u64 of_tracing = steps.size();
  step_through(region);
  return steps.size() - of_tracing;
}

std::set<u64> lines_written(const std::function<void()>& region) {
  step_through(region);
  const Mappings stack{"[stack]"}, doorbells{doorbell_name};
  std::set<u64> lines;
  for (const Step& step : steps) {
    for (const u64 address : decode(step).written) {
      if (!stack.contains(address) && !doorbells.contains(address))
        lines.insert(round_down(address, cache_line_bytes));
    }
  }
  return lines;
}

}  // namespace barehca::cost
