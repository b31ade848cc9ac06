// The built-in administrator, asked as other stacks would ask it.
#include <infiniband/mad.h>

#include "lib/fabric/administrator.hpp"
#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

using mad::Method;
using sa::member;
using sa::MemberLayout;
using sa::path;
using sa::Refusal;
using sa::Selector;
using MemberRecord = Image<MemberLayout>;

// The components that Linux's ib_ipoib sends.
constexpr u64 linux_broadcast_join = 0x10083;
constexpr u64 linux_group_join = 0x173f7;
constexpr u64 linux_path_query = 0x340c;

class Administrator : public Link {
 protected:
  static constexpr agent::Route to_manager{.lid = Lid{1}, .qpn = Qpn{1}};

  std::optional<Mad> ask(const Mad& request) {
    std::optional<Mad> answer;
    bool done = false;
    agent_of(high).request(request, to_manager, {100ms, 1}, [&](const Mad* response) {
      if (response != nullptr) answer = *response;
      done = true;
    });
    EXPECT_TRUE(within(1s, [&] { return done; }));
    return answer;
  }

  Refusal refusal_of(const Mad& request) { return Refusal{ask(request).value().get(header.status)}; }

  MemberRecord joining(const Gid& group, u8 join_state = sa::full_member) {
    MemberRecord record;
    sa::set_gid(record, MemberLayout::group_offset, group);
    sa::set_gid(record, MemberLayout::port_offset, high.port(1).gid());
    record.set(member.join_state, join_state).set(member.pkey, 0xffff).set(member.qkey, 0xb1b);
    record.set(member.mtu_selector, Selector::exactly).set(member.mtu, 4);
    return record.set(member.rate_selector, Selector::exactly).set(member.rate, 3);
  }

  static Mad join(const MemberRecord& record, u64 components = linux_group_join) {
    return sa::make_request(Method::set, sa::member_attribute, components, record);
  }

  static Mad leave(const MemberRecord& record) {
    return sa::make_request(Method::remove, sa::member_attribute, sa::member_component::to_join, record);
  }

  Image<sa::PathLayout> path_to_manager() {
    Image<sa::PathLayout> record;
    sa::set_gid(record, sa::PathLayout::destination_offset, low.port(1).gid());
    sa::set_gid(record, sa::PathLayout::source_offset, high.port(1).gid());
    return record.set(path.count, 1).set(path.pkey, 0xffff);
  }

  static Mad query(const Image<sa::PathLayout>& record, u64 components = linux_path_query) {
    return sa::make_request(Method::get, sa::path_attribute, components, record);
  }
};

TEST_F(Administrator, AnswersWhatLinuxsIpoibAsks) {
  Mad info = ask(query({}, 0).set(header.attribute, mad::Attribute::class_port_info)).value();
  EXPECT_EQ(mad_get_field(info.bytes.data(), IB_SA_DATA_OFFS, IB_CPI_CLASSVER_F), 2);
  EXPECT_EQ(mad_get_field(info.bytes.data(), IB_SA_DATA_OFFS, IB_CPI_CAPMASK_F), 1 << 9);
  EXPECT_EQ(mad_get_field(info.bytes.data(), IB_SA_DATA_OFFS, IB_CPI_CAPMASK2_F), 1 << 12);

  Mad joined = ask(join(joining(broadcast).set(member.qkey, 0), linux_broadcast_join)).value();
  EXPECT_EQ(joined.get(header.method), Method::get_response);
  EXPECT_EQ(mad_get_field(joined.bytes.data(), IB_SA_DATA_OFFS, IB_SA_MCM_QKEY_F), 0xb1b);
  EXPECT_EQ(mad_get_field(joined.bytes.data(), IB_SA_DATA_OFFS, IB_SA_MCM_MLID_F), 0xc000);
  EXPECT_EQ(mad_get_field(joined.bytes.data(), IB_SA_DATA_OFFS, IB_SA_MCM_JOIN_STATE_F), 1);
  EXPECT_EQ(refusal_of(join(joining(numbered_group(1)))), Refusal::none);
  EXPECT_EQ(refusal_of(join(joining(numbered_group(2), sa::send_only_full_member))), Refusal::none);

  Mad found = ask(query(path_to_manager())).value();
  EXPECT_EQ(mad_get_field(found.bytes.data(), IB_SA_DATA_OFFS, IB_SA_PR_DLID_F), 1);
  EXPECT_EQ(mad_get_field(found.bytes.data(), IB_SA_DATA_OFFS, IB_SA_PR_SLID_F), 2);

  const Mad left = ask(leave(joining(broadcast))).value();
  EXPECT_EQ(value_of(left.get(header.method)), 0x95);
  EXPECT_EQ(left.get(header.status), 0);
}

TEST_F(Administrator, FindsPathsByLidAndHonoursAnMtu) {
  namespace part = sa::path_component;
  const Mad by_lid =
      ask(query(Image<sa::PathLayout>{}.set(path.destination_lid, Lid{1}), part::destination_lid)).value();
  EXPECT_EQ(sa::gid_at(sa::record_of<sa::PathLayout>(by_lid), sa::PathLayout::destination_offset),
            low.port(1).gid());
  const auto with_mtu = [&](Selector selector, u8 code) {
    return query(path_to_manager().set(path.mtu_selector, selector).set(path.mtu, code),
                 linux_path_query | part::mtu | part::mtu_selector);
  };
  EXPECT_EQ(sa::record_of<sa::PathLayout>(ask(with_mtu(Selector::less, 3)).value()).get(path.mtu), 2);
  EXPECT_EQ(refusal_of(with_mtu(Selector::greater, 4)), Refusal::no_records);
  EXPECT_EQ(refusal_of(query({}, part::source)), Refusal::insufficient_components);
}

TEST_F(Administrator, RefusesJoinsThatDoNotFit) {
  const Gid group = numbered_group(1);
  EXPECT_EQ(refusal_of(join(joining(group), linux_broadcast_join)), Refusal::insufficient_components);
  EXPECT_EQ(refusal_of(join(joining(group), 0)), Refusal::insufficient_components);
  EXPECT_EQ(refusal_of(join(joining(group, 0))), Refusal::invalid_request);
  EXPECT_EQ(refusal_of(join(joining(group, 2))), Refusal::invalid_request);
  EXPECT_EQ(refusal_of(join(joining(low.port(1).gid()))), Refusal::invalid_request);
  EXPECT_EQ(refusal_of(join(joining(group).set(member.pkey, 0x8001))), Refusal::invalid_request);
  EXPECT_EQ(refusal_of(join(joining(group).set(member.mtu, 5))), Refusal::invalid_request);
  EXPECT_EQ(refusal_of(leave(joining(group))), Refusal::invalid_request);

  ASSERT_EQ(refusal_of(join(joining(group))), Refusal::none);
  EXPECT_EQ(refusal_of(join(joining(group).set(member.qkey, 1))), Refusal::invalid_request);
  EXPECT_EQ(refusal_of(join(joining(group).set(member.mtu, 3))), Refusal::invalid_request);
  MemberRecord for_another = joining(group);
  sa::set_gid(for_another, MemberLayout::port_offset, low.port(1).gid());
  EXPECT_EQ(refusal_of(join(for_another)), Refusal::invalid_gid);
  EXPECT_EQ(refusal_of(leave(for_another)), Refusal::invalid_gid);
}

TEST_F(Administrator, HoldsABoundedNumberOfGroups) {
  fabric::GroupTable table;
  const fabric::EndPort port{high.port(1).gid(), Lid{2}, 2048, 10'000};
  MemberRecord record = joining({});
  const auto admits = [&](const Gid& group) {
    sa::set_gid(record, MemberLayout::group_offset, group);
    const auto verdict = table.join(join(record), port, 32);
    const auto* granted = std::get_if<MemberRecord>(&verdict);
    return granted != nullptr && value_of(granted->get(member.lid)) - 0xc000U < 32;
  };
  for (u32 i = 0; i < fabric::GroupTable::capacity; ++i) ASSERT_TRUE(admits(numbered_group(i)));
  EXPECT_FALSE(admits(numbered_group(99'999)));
  EXPECT_TRUE(admits(broadcast));
  table.keep_only({});
  EXPECT_TRUE(admits(numbered_group(99'999)));
}

TEST_F(Administrator, SaysWhatItDoesNotSupport) {
  for (const Mad& request :
       {query({}).set(header.method, Method::get_table), query({}).set(header.method, Method::set),
        query({}).set(header.attribute, mad::Attribute::node_info)}) {
    EXPECT_EQ(ask(request).value().get(header.status), mad::status_unsupported);
  }
}

TEST_F(Administrator, DropsAndCountsMalformedRequests) {
  const Mad good = query(path_to_manager());
  Mad segment = good;
  sa::header.segmented.write(&segment.bytes[sa::Header::offset], true);
  EXPECT_FALSE(ask(segment));
  EXPECT_FALSE(ask(Mad{good}.set(header.class_version, 1)));
  EXPECT_FALSE(ask(Mad{good}.set(header.base_version, 2)));
  EXPECT_FALSE(ask(Mad{good}.set(header.method, Method{0x7f})));
  EXPECT_EQ(dropped_by(low), 4);
  EXPECT_EQ(refusal_of(good), Refusal::none);
}

TEST_F(Administrator, AFloodMeetsABacklog) {
  fabric::Administrator waiting_for_census{agent_of(high), 1};
  for (std::size_t i = 0; i < fabric::Administrator::backlog + 10; ++i)
    waiting_for_census.take(query({}), to_manager);
  EXPECT_EQ(dropped_by(high), 10);
}

TEST_F(Administrator, StandsDownWhileAnotherManagerRunsOnItsCard) {
  const Mad request = query(path_to_manager());
  agent_of(low).set_capability(1, mad::capability_is_sm, true);
  EXPECT_EQ(ask(request).value().get(header.status), mad::status_unsupported);
  agent_of(low).set_capability(1, mad::capability_is_sm, false);
  EXPECT_EQ(refusal_of(request), Refusal::none);
}

TEST_F(Administrator, StandsDownWhenItsPortIsGivenAnotherManager) {
  set_port(low, [](auto& port) { port.set(mad::port_info.sm_lid, Lid{2}); });
  EXPECT_EQ(ask(query(path_to_manager())).value().get(header.status), mad::status_unsupported);
}

}  // namespace
}  // namespace barehca::test
