#pragma once

#include <memory>

#include "collect/source.h"

namespace runmeter {

/// Traffic and errors of the host's InfiniBand, RoCE and EFA ports. Null if it has none.
std::unique_ptr<Source> make_rdma_source(const Root& root);

}  // namespace runmeter
