// Where INIT_HCA put the tables.
#pragma once

#include <list>

#include "lib/model/firmware/multicast_table.hpp"
#include "lib/model/firmware/object_table.hpp"
#include "lib/model/mlx4/profile.hpp"

namespace barehca::model::mlx4 {

/// The tables in which each object of one kind has an entry: its context's, and its part of the cMPT table.
struct ObjectTables {
  Table contexts;
  std::vector<Table> others;
};

struct Tables {
  /// Refuses a layout that breaks a rule.
  Tables(Card& card, const Profile& profile, const Image<InitHca>& request, u64 icm_size);

  ObjectTables qps, srqs, cqs, eqs;
  Table mpts;
  Table mtts;  // INIT_HCA gives it no size: it reaches to the next table
  MulticastTable::Shape multicast;
};

/// All of one object's entries in ICM. Refuses the command unless they are mapped.
class ObjectEntries : Immovable {
 public:
  ObjectEntries(IcmMap& icm, const ObjectTables& tables, u32 number);

  void store(ConstBytes context);
  void verify() const;
  void erase();

 private:
  std::list<IcmEntry> entries_;  // the context first
};

}  // namespace barehca::model::mlx4
