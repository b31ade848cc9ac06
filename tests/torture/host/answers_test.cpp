// Nonsense in the firmware's answers.
#include <random>

#include "drivers/common/firmware/layout.hpp"
#include "drivers/mlx4/layout/bring_up.hpp"
#include "drivers/mthca/layout/bring_up.hpp"
#include "drivers/mthca/layout/tavor.hpp"
#include "tests/torture/host/tour.hpp"

namespace barehca::torture {
namespace {

using common::dev_lim;
using common::Opcode;
using common::query_fw;
namespace op = common::op;

struct Lie {
  Opcode command;
  FieldInfo field;
  u64 value;
};

class Answers : public Bench {
 protected:
  [[nodiscard]] static bool is_connectx() { return GetParam().starts_with("cx"); }

  void tell(const Lie& lie) {
    hooks.on_answer = [lie](Answer& answer) {
      if (answer.opcode == lie.command.code) lie.field.write_bits(answer.mailbox.data(), lie.value);
    };
  }

  void answer_with(Opcode command, u64 immediate) {
    hooks.on_answer = [=](Answer& answer) {
      if (answer.opcode == command.code) answer.immediate = immediate;
    };
  }

  std::string error_of_tour() {
    Tour tour{*this};
    return error_of([&] { tour.take_all_steps(); }).value_or("");
  }

  /// The least, the most and a random value for each field that the driver reads of the card's description.
  static std::vector<Lie> all_lies() {
    std::mt19937_64 random{seed()};
    std::vector<Lie> lies;
    const auto add = [&]<class Block>(Opcode command, const Block& /*fields*/) {
      for (const FieldInfo& field : fields_of<Block>()) {
        for (const u64 value : std::set{u64{0}, field.max(), random() & field.max()})
          lies.push_back({command, field, value});
      }
    };
    add(op::query_fw, query_fw);
    add(op::query_dev_lim, dev_lim);
    if (is_connectx()) {
      add(op::query_fw, mlx4::layout::query_fw);
      add(op::query_dev_lim, mlx4::layout::dev_cap);
      add(mlx4::layout::op::query_port, mlx4::layout::query_port);
      add(mlx4::layout::op::query_func, mlx4::layout::query_func);
      return lies;
    }
    add(op::query_dev_lim, mthca::layout::dev_lim);
    if (GetParam() == "tavor") {
      add(op::query_fw, mthca::layout::tavor::query_fw);
      add(mthca::layout::op::query_ddr, mthca::layout::tavor::query_ddr);
    } else {
      add(op::query_fw, mthca::layout::query_fw);
    }
    return lies;
  }
};

TEST_P(Answers, AnImpossibleLimitIsRefusedByName) {
  for (const Lie& lie :
       {Lie{op::query_dev_lim, dev_lim.ports, 0}, Lie{op::query_dev_lim, dev_lim.ports, 3},
        Lie{op::query_dev_lim, dev_lim.log_qps, 1}, Lie{op::query_dev_lim, dev_lim.qpc_bytes, 0},
        Lie{op::query_dev_lim, dev_lim.log_uar_mebibytes, 20},
        Lie{op::query_dev_lim, dev_lim.send_wqe_bytes, 16},
        Lie{op::query_fw, query_fw.error_buffer, 0x1002}}) {
    tell(lie);
    const std::string error = error_of_tour();
    EXPECT_TRUE(mentions(error, fmt::format("gave {} = ", lie.field.name)))
        << lie.field.name << ": " << error;
  }
}

TEST_P(Answers, AnImpossibleBucketOrPageCountIsRefused) {
  answer_with(op::mgid_hash, 0xffff);
  EXPECT_TRUE(mentions(error_of_tour(), "MGID_HASH answered 65535"));
  if (GetParam() == "tavor") return;  // which is lent no pages
  answer_with(op::set_icm_size, u64{1} << 40);
  EXPECT_TRUE(mentions(error_of_tour(), "pages for MAP_ICM_AUX"));
}

// A driver that believes a possible lie breaks the model's rules, so only its own safety is judged here.
TEST_P(Answers, AnyValueOfAnyFieldEndsInAnErrorOrInWork) {
  constexpr u64 quick_cases = 12;
  const std::vector<Lie> lies = all_lies();
  const u64 stride = sized(lies.size() / quick_cases, u64{1});
  u64 cases = 0;
  for (u64 at = seed() % stride; at < lies.size(); at += stride, ++cases) {
    const Lie& lie = lies[at];
    SCOPED_TRACE(fmt::format("{} gives {} = {:#x}", lie.command.name, lie.field.name, lie.value));
    tell(lie);
    EXPECT_NO_THROW(error_of_tour());
    EXPECT_EQ(hooks.mappings.size(), 0U);
    for (const std::string& broken : take_broken_rules())
      EXPECT_FALSE(mentions(broken, model::pci_rules.bad_access.name)) << broken;
  }
  hooks.on_answer = {};
  EXPECT_EQ(error_of_tour(), "");
  fmt::print("counted: {}: {} false answers\n", GetParam(), cases);
}

TEST_P(Answers, OldFirmwareIsAWarningUnlessItsCommandInterfaceDiffers) {
  tell({op::query_fw, query_fw.major, 0});
  EXPECT_EQ(error_of_tour(), "");
  EXPECT_TRUE(logged("is older than"));
  if (!is_connectx()) return;  // InfiniHost has only ever had one
  tell({op::query_fw, mlx4::layout::query_fw.interface_revision, 2});
  EXPECT_TRUE(mentions(error_of_tour(), "revision 2 of the command interface"));
}

INSTANTIATE_TEST_SUITE_P(Host, Answers, families, family_name);

}  // namespace
}  // namespace barehca::torture
