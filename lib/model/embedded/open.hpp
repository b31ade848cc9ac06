// Model cards inside this process.
#pragma once

#include <barehca/model.hpp>
#include <memory>

#include "lib/base/log.hpp"
#include "lib/model/embedded/options.hpp"
#include "lib/pci/function.hpp"

namespace barehca::model::embedded {

struct OpenCard {
  std::unique_ptr<pci::Function> function;
  std::shared_ptr<Model> model;         ///< A Control.
  std::function<void()> on_empty_poll;  ///< See provider::Slot.
};

struct Opened {
  OpenCard card;
  std::optional<OpenCard> companion;  ///< At the far end, unless the options name what is there.
};

/// Broken rules go to `log` as well as to the Model.
Opened open(const Options& options, const Log::Sink& log = {});

}  // namespace barehca::model::embedded
