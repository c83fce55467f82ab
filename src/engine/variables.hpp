// From the caller's variables to what lowering and running need of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pixfuse/options.hpp"
#include "steps/step.hpp"

namespace pixfuse {

/// Null if there is none. The name is in lower case.
const Variable* find_variable(const std::string& name, const Variables& variables);

/// The numbers and formats for those of the names that have a variable. Of values for each frame,
/// they are the first one's. Those on a GPU have stand-ins.
steps::Bindings bindings_for(const std::vector<std::string>& names, const Variables& variables);

/// The same with the values of those too, which it waits for.
steps::Bindings known_bindings(const std::vector<std::string>& names, const Options& options);

/// Where the first of the names lies whose numbers are on a GPU.
std::optional<Device> gpu_of_numbers(const std::vector<std::string>& names,
                                     const Variables& variables);
/// Whether some numbers lie on a GPU or differ by frame, so that they cannot be written into a
/// plan.
bool has_unfixed_numbers(const std::vector<std::string>& names, const Variables& variables);
/// Throws unless a kernel on that GPU can read them.
void check_gpu_numbers(const std::string& name, const GpuNumbers& numbers, Device gpu,
                       Stream stream);
/// With all the names' numbers on the host. It waits for the stream, unless that is capturing.
Variables downloaded(const std::vector<std::string>& names, Variables variables, Stream stream);
/// Of those on the host.
std::size_t hash_of_numbers(const Variables& variables);

/// Whether any of the names has a value for each frame.
bool varies_by_frame(const std::vector<std::string>& names, const Variables& variables);
/// Throws unless all such have values for so many frames.
void check_value_count(const std::vector<std::string>& names, const Variables& variables,
                       std::int64_t frames);
/// The variables for a call on one of those frames alone.
Variables variables_of_frame(const std::vector<std::string>& names, const Variables& variables,
                             std::int64_t frame);

/// In the order of `CheckedCall::operands`. Throws for an image that is missing, or has another
/// format than the graph was lowered for.
std::vector<ConstView> operands_for(const Graph& graph, const Variables& variables);

/// Whether a variable asks for another number than the one that has been fixed.
bool has_other_numbers(const steps::Bindings& fixed, const Variables& variables);

/// The given ones, and those of the usual ones that have other names, without their pixels.
Variables overridden(const Variables& usual, const Variables& given);

}  // namespace pixfuse
