// Between the public `Pipeline` and its steps.
#pragma once

#include "pixfuse/pipeline.hpp"
#include "steps/chain.hpp"

namespace pixfuse {

const steps::Chain& chain_of(const Pipeline& pipeline);
Pipeline pipeline_of(steps::Chain chain);

}  // namespace pixfuse
