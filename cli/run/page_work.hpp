// The pipeline's work on one page in host memory.
#pragma once

#include <cstdint>
#include <optional>

#include "run/context.hpp"
#include "run/destination.hpp"

namespace pixfuse::cli {

/// All that is known about a page before it is decoded.
struct PagePlan {
  Pipeline pipeline;  ///< The run's, or one that suits a draft.
  Options options;    ///< With this page's frame of each operand.
  Format input;
  Format output;
  Metadata metadata;   ///< Of the output.
  std::int64_t bytes;  ///< What reading, computing and writing take.
};

struct PageResult {
  std::optional<MemoryBudget::Buffer> image;
  std::optional<Measurements> measurements;
};

/// Plans the reader's next page, and sets the size of its draft. Throws if the page does not suit
/// the pipeline, the output's format or the memory.
PagePlan plan_page(const RunContext& context, const Task& task, Reader& reader,
                   const Destination& destination);

/// Takes as many cores as the other pages under way leave it.
PageResult compute_page(const RunContext& context, std::size_t index, const PagePlan& plan,
                        MemoryBudget::Buffer input, bool stores);

}  // namespace pixfuse::cli
