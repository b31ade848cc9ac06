#include "lib/model/mthca/tavor/mode.hpp"

#include "lib/model/mthca/command_table.hpp"
#include "lib/model/mthca/tavor/reports.hpp"
#include "lib/model/mthca/tavor/rings.hpp"
#include "lib/model/mthca/tavor/rules.hpp"

namespace barehca::model::mthca::tavor {
namespace {

Conventions tavor_conventions() {
  return {.key_rotation = 0,
          .mtt_address = mtt_address,
          .mpt = {.added = {mtt_address}, .dropped = {mpt.mtt_entries}},
          .qpc = {.added = {schedule_queue},
                  .dropped = {qpc.log_rq_size, qpc.log_rq_stride, qpc.log_sq_size, qpc.log_sq_stride,
                              qpc.reserved_lkey, qpc.schedule_queue, qpc.sq_base, qpc.sq_record, qpc.rq_base,
                              qpc.rq_record, qpc.rq_counter, qpc.sq_counter}}};
}

void check_uar(const Hca& hca, const FieldInfo& field, ConstBytes context) {
  const u64 uar = field.read_bits(context.data());
  if (uar < hca.profile.limits.get(dev_lim.reserved_uars))
    refuse(hca.card, hca_rules.object_reserved, "named UAR page {}", uar);
  hca.check_field(uar < hca.profile.uar_pages(), field, uar);
}

}  // namespace

Tavor::Tavor(Firmware& firmware)
    : firmware_{firmware},
      chip_{firmware.chip()},
      conventions_{tavor_conventions()},
      ddr_{chip_.card, chip_.profile},
      registers_{firmware, ddr_} {}

std::span<const CommandEntry> Tavor::commands() const {
  using namespace std::chrono_literals;
  using enum Firmware::Phase;
  constexpr bool mailbox = true;
  // SYS_EN starts the firmware, so it is given RUN_FW's time.
  static constexpr std::array entries{
      CommandEntry{Opcode::sys_en, {"SYS_EN", !mailbox, 700ms}, boot, boot, step<&Tavor::enable>},
      CommandEntry{Opcode::sys_dis, {"SYS_DIS"}, running, running, step<&Tavor::disable>},
      CommandEntry{Opcode::query_fw, {"QUERY_FW"}, running, hca_open, step<&Tavor::describe_firmware>},
      CommandEntry{Opcode::query_ddr, {"QUERY_DDR"}, running, hca_open, step<&Tavor::describe_ddr>},
      CommandEntry{
          Opcode::query_adapter, {"QUERY_ADAPTER"}, running, hca_open, step<&Tavor::describe_adapter>},
      CommandEntry{Opcode::init_hca, {"INIT_HCA", mailbox, 20ms}, running, running, step<&Tavor::open_hca>},
  };
  return entries;
}

void Tavor::enable(Command& command) {
  ddr_.enable();
  firmware_.enter(Firmware::Phase::running);
  command.output = 0;  // no DDR error
}

void Tavor::disable(Command& /*command*/) {
  ddr_.disable();
  firmware_.enter(Firmware::Phase::boot);
}

void Tavor::describe_firmware(Command& command) {
  Image<QueryFw> image = chip_.profile.describe_firmware();
  command.reply(
      image.set(firmware_start, ddr_.usable_range().end()).set(firmware_last, ddr_.range().end() - 1).bytes);
}

void Tavor::describe_ddr(Command& command) {
  Image<QueryDdr> image;
  image.set(query_ddr.start, ddr_.range().start).set(query_ddr.last, ddr_.range().end() - 1);
  command.reply(image.set(query_ddr.hidden, chip_.profile.ddr.hidden).bytes);
}

void Tavor::describe_adapter(Command& command) {
  const transport::NodeProfile& node = chip_.profile.node;
  Image<QueryAdapter> image = chip_.profile.describe_adapter();
  command.reply(image.set(vendor_id, node.vendor_id)
                    .set(device_id, node.device_id)
                    .set(revision_id, node.revision)
                    .bytes);
}

void Tavor::open_hca(Command& command) {
  const Dialect dialect{
      .added = {log_mtt_segment},
      .dropped = {init_hca.log_eecs, init_hca.log_uarc_pages, init_hca.log_uars, init_hca.uarc_base}};
  const auto request = dialect.input_block<InitHca>(chip_.card, command);
  Tables tables{chip_.card, chip_.profile, request};
  tables.mtt_alignment = smallest_mtt_segment << request.get(log_mtt_segment);
  tables.mtts.reserved *= tables.mtt_alignment / MttEntry::size;  // QUERY_DEV_LIM counts segments
  tables.rdb_window = round_down(tables.rdbs.base, u64{1} << 32);
  place_tables(chip_.card, tables.all(), ddr_.usable_range(), smallest_mtt_segment);
  firmware_.open_hca(request, tables);

  // The two tables that have no size reach over whatever the driver keeps behind them.
  std::vector<IcmRange> kept;
  for (const Table* table : tables.all()) {
    kept.push_back(table == &tables.mtts || table == &tables.rdbs ? table->reserved_range() : table->range());
  }
  ddr_.keep_to_card(std::move(kept));
}

std::shared_ptr<EventQueue> Tavor::make_eq(Hca& hca, const Command& command) {
  const auto context =
      Dialect{.added = {eq_uar, eq_pd}, .dropped = {eqc.pd}}.input_block<Eqc>(hca.card, command);
  check_uar(hca, eq_uar, context.bytes);
  return std::make_shared<Eq>(hca, command.modifier, context);
}

std::shared_ptr<CompletionQueue> Tavor::make_cq(Hca& hca, const Command& command) {
  const auto context =
      Dialect{.dropped = {cqc.consumer_record, cqc.arm_record}}.input_block<Cqc>(hca.card, command);
  check_uar(hca, cqc.uar, context.bytes);
  return std::make_shared<Cq>(hca, command.modifier, context);
}

std::shared_ptr<SharedReceiveQueue> Tavor::make_srq(Hca& hca, const Command& command) {
  const auto context = command.input_block<Srqc>();
  check_uar(hca, srqc.uar, context.bytes);
  return std::make_shared<Srq>(hca, command.modifier, context);
}

std::unique_ptr<QpRings> Tavor::make_rings(Hca& hca, u32 /*qpn*/, const Image<Qpc>& context) {
  check_uar(hca, qpc.uar, context.bytes);
  return std::make_unique<Rings>(hca, context);
}

bool Tavor::load_address_vector(Hca& hca, u32 pd, Image<UdSegment>& segment) {
  const u32 key = segment.get(vector_key);
  const u64 address = segment.get(vector_address);
  if (address % address_vector_bytes != 0 ||
      !hca.regions.allows({key, pd, address, address_vector_bytes, transport::Right::local_read})) {
    hca.card.report(tavor_rules.vector_pointer, "pointed to {:#x} by key {:#010x} in PD {:#x}", address, key,
                    pd);
    return false;
  }
  return Ring{hca, key, pd, address}.read(0, Bytes{segment.bytes}.first(address_vector_bytes));
}

}  // namespace barehca::model::mthca::tavor
