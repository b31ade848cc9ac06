// Where INIT_HCA put the tables.
#pragma once

#include "lib/model/firmware/multicast_table.hpp"
#include "lib/model/firmware/object_table.hpp"
#include "lib/model/mthca/profile.hpp"
#include "lib/model/mthca/rules.hpp"

namespace barehca::model::mthca {

struct Tables {
  /// The tables that both modes have, not yet checked against each other.
  Tables(Card& card, const Profile& profile, const Image<InitHca>& request);

  /// Those, for place_tables().
  std::vector<Table*> all();

  Table qps, extended_qps, srqs, cqs, eqs, mpts;
  Table mtts, rdbs;       // INIT_HCA gives these no size: each reaches to the next table
  Table groups, scratch;  // the card touches neither by index, but they take room
  MulticastTable::Shape multicast;
  u64 mtt_alignment = MttEntry::size;  // of a region's first entry
  u64 rdb_window = 0;                  // added to the 32-bit address in a QP's context
};

}  // namespace barehca::model::mthca
