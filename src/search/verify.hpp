#pragma once

#include <functional>
#include <span>

#include "cinch/networks.hpp"
#include "search/instance.hpp"

namespace cinch {

/// The public `verify_networks`, which first shows what it has read.
Answer verify_networks(std::span<const NamedModel> models, const std::filesystem::path& property,
                       const Options& asked, const std::function<void(const Instance&)>& on_loaded);

}  // namespace cinch
