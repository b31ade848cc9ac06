// Between a QP's attributes and the card's context.
#pragma once

#include "drivers/mthca/addressing.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::mthca {

/// Adds the attributes to a mailbox that holds what is fixed at creation. The card takes the fields that
/// the transition requires, and the optional ones that `change` names.
void put_attributes(Image<layout::QpMailbox>& mailbox, provider::QpKind kind, const QpAttributes& attributes,
                    const QpChange& change, const Addressing& addressing);

/// What QUERY_QP says. `known` tells which fields were ever set, and holds what the card cannot express.
QpAttributes attributes_of(const Image<layout::QpMailbox>& mailbox, const QpAttributes& known,
                           const Addressing& addressing);

}  // namespace barehca::mthca
