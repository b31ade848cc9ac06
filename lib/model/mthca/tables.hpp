// Where INIT_HCA put the tables.
#pragma once

#include "lib/model/firmware/multicast_table.hpp"
#include "lib/model/firmware/object_table.hpp"
#include "lib/model/mthca/profile.hpp"
#include "lib/model/mthca/rules.hpp"

namespace barehca::model::mthca {

struct Tables {
  /// Refuses a layout that breaks a rule.
  Tables(Card& card, const Profile& profile, const Image<InitHca>& request, u64 icm_size);

  Table qps, extended_qps, srqs, cqs, eqs, mpts, uar_contexts;
  Table mtts, rdbs;  // INIT_HCA gives these no size: each reaches to the next table
  MulticastTable::Shape multicast;
};

}  // namespace barehca::model::mthca
