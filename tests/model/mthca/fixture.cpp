#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {

void Behaviour::TearDown() {
  for (const Report& report : world.rules().reports()) ADD_FAILURE() << report.text();
}

}  // namespace barehca::model::mthca
