#include "engine/variables.hpp"

#include <algorithm>
#include <utility>

#include "core/no_data.hpp"
#include "core/number_table.hpp"
#include "core/overloaded.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

/// Checks that its numbers add up.
steps::GivenNumbers numbers_of(const std::string& name, const NumberArray& array,
                               std::int64_t frame) {
  const std::int64_t count = array.on_gpu ? array.on_gpu->count : std::ssize(array.values);
  if (count < 1 || array.frames < 1 || array.rows < 1 || count % array.frames != 0 ||
      count / array.frames % array.rows != 0 || (array.frames > 1 && !array.is_per_frame)) {
    fail(Category::argument, '$', name, " has ", count, " numbers, which do not make ",
         array.frames, " values of ", array.rows, " rows");
  }
  const std::int64_t size = count / array.frames;
  const auto rows = static_cast<std::size_t>(array.rows);
  if (array.on_gpu) {
    if (std::cmp_greater(size, kMaxTaps))
      fail(Category::argument, '$', name, " has over ", kMaxTaps, " numbers");
    return {steps::Numbers(size, 1), rows, array.is_per_frame, {}, true};
  }
  const auto first = array.values.begin() + (array.is_per_frame ? frame : 0) * size;
  return {{first, first + size}, rows, array.is_per_frame};
}

/// Null unless it has a value for each frame.
const NumberArray* per_frame_of(const Variable* variable) {
  const auto* array = variable != nullptr ? std::get_if<NumberArray>(&variable->value) : nullptr;
  return array != nullptr && array->is_per_frame ? array : nullptr;
}

/// Null unless it is one of the names, and has numbers on a GPU.
const NumberArray* gpu_array_of(const std::vector<std::string>& names, const Variable& variable) {
  const auto* array = std::get_if<NumberArray>(&variable.value);
  const bool counts = array != nullptr && array->on_gpu &&
                      std::ranges::count(names, steps::lower_case(variable.name)) > 0;
  return counts ? array : nullptr;
}

}  // namespace

const Variable* find_variable(const std::string& name, const Variables& variables) {
  const Variable* found = nullptr;
  for (const Variable& variable : variables) {
    if (steps::lower_case(variable.name) != name) continue;
    if (found != nullptr) fail(Category::argument, '$', name, " is given twice; keep one value");
    found = &variable;
  }
  return found;
}

steps::Bindings known_bindings(const std::vector<std::string>& names, const Options& options) {
  return bindings_for(names, downloaded(names, options.variables, options.stream));
}

std::optional<Device> gpu_of_numbers(const std::vector<std::string>& names,
                                     const Variables& variables) {
  for (const Variable& variable : variables) {
    if (const NumberArray* array = gpu_array_of(names, variable))
      return array->on_gpu.value().device;
  }
  return std::nullopt;
}

bool has_unfixed_numbers(const std::vector<std::string>& names, const Variables& variables) {
  return varies_by_frame(names, variables) || gpu_of_numbers(names, variables);
}

void check_gpu_numbers(const std::string& name, const GpuNumbers& numbers, Device gpu,
                       Stream stream) {
  if (numbers.data == nullptr) fail(Category::argument, '$', name, " needs its values here");
  if (numbers.device != gpu || !is_gpu(gpu)) {
    fail(Category::argument, "the run is on ", to_string(gpu), ", but $", name, " is on ",
         to_string(numbers.device), "; keep it with the frames, or on the host");
  }
  if (reinterpret_cast<std::uintptr_t>(numbers.data) % bytes_of(numbers.type) != 0)
    fail(Category::argument, "on a GPU, the numbers of $", name, " lie at multiples of their size");
  cuda::DriverGpu::get(gpu.index()).check_reachable(numbers.data, '$' + name, stream);
}

Variables downloaded(const std::vector<std::string>& names, Variables variables, Stream stream) {
  for (Variable& variable : variables) {
    if (gpu_array_of(names, variable) == nullptr) continue;
    auto& array = std::get<NumberArray>(variable.value);
    (void)numbers_of(variable.name, array, 0);
    const GpuNumbers numbers = std::exchange(array.on_gpu, {}).value();
    check_gpu_numbers(variable.name, numbers, numbers.device, stream);
    cuda::DriverGpu& gpu = cuda::DriverGpu::get(numbers.device.index());
    if (gpu.is_capturing(stream)) {
      fail(Category::unsupported, "the host must read $", variable.name,
           " to plan this call, which a CUDA graph cannot wait for; give it on the host");
    }
    const std::int64_t step = bytes_of(numbers.type);
    std::vector<std::byte> bytes(numbers.count * step);
    gpu.download(bytes.data(), numbers.data, std::ssize(bytes), stream);
    array.values.resize(numbers.count);
    for (std::int64_t i = 0; i < numbers.count; ++i)
      array.values[i] = number_at(&bytes[i * step], numbers.type);
  }
  return variables;
}

std::size_t hash_of_numbers(const Variables& variables) {
  std::size_t hash = 0;
  const auto add = [&](double number) { hash = 31 * hash + std::hash<double>()(number); };
  for (const Variable& variable : variables) {
    if (const auto* number = std::get_if<double>(&variable.value)) add(*number);
    if (const auto* array = std::get_if<NumberArray>(&variable.value))
      std::ranges::for_each(array->values, add);
  }
  return hash;
}

bool varies_by_frame(const std::vector<std::string>& names, const Variables& variables) {
  return std::ranges::any_of(variables, [&](const Variable& variable) {
    return per_frame_of(&variable) != nullptr &&
           std::ranges::count(names, steps::lower_case(variable.name)) > 0;
  });
}

void check_value_count(const std::vector<std::string>& names, const Variables& variables,
                       std::int64_t frames) {
  for (const std::string& name : names) {
    const NumberArray* array = per_frame_of(find_variable(name, variables));
    if (array == nullptr || array->frames == frames) continue;
    fail(Category::argument, '$', name, " has values for ", array->frames,
         " frames, but the input has ", frames);
  }
}

Variables variables_of_frame(const std::vector<std::string>& names, const Variables& variables,
                             std::int64_t frame) {
  Variables own;
  for (const std::string& name : names) {
    const Variable* variable = find_variable(name, variables);
    if (const NumberArray* array = per_frame_of(variable)) {
      own.emplace_back(
          name, NumberArray::per_frame(numbers_of(name, *array, frame).values, 1, array->rows));
    } else if (variable != nullptr) {
      own.push_back(*variable);
    }
  }
  return own;
}

steps::Bindings bindings_for(const std::vector<std::string>& names, const Variables& variables) {
  steps::Bindings bindings;
  for (const std::string& name : names) {
    const Variable* variable = find_variable(name, variables);
    if (variable == nullptr) continue;
    std::visit(
        Overloaded{[&](const ConstView& view) { bindings[name] = view.format(); },
                   [&](const NumberArray& array) { bindings[name] = numbers_of(name, array, 0); },
                   [&](const auto& other) { bindings[name] = other; }},
        variable->value);
  }
  return bindings;
}

std::vector<ConstView> operands_for(const Graph& graph, const Variables& variables) {
  std::vector<ConstView> views;
  for (const Node& node : graph.nodes()) {
    if (node.as<Input>() == nullptr || node.as<Input>()->operand < 0) continue;
    const std::string& name = graph.operand_names()[node.as<Input>()->operand];
    const Variable* variable = find_variable(name, variables);
    const auto* view = variable != nullptr ? std::get_if<ConstView>(&variable->value) : nullptr;
    if (view == nullptr) {
      fail(Category::argument, '$', name,
           " needs pixels; give a view of them among the run's variables");
    }
    if (view->format() != node.format) {
      fail(Category::argument, '$', name, " is ", to_string(view->format()),
           ", but the run was prepared for ", to_string(node.format));
    }
    if (const std::optional<float> mark = view->format().meaning.no_data)
      fail(Category::argument, '$', name, " has missing samples: ", no_data_remedy(*mark));
    if (const auto relied = graph.operand_meanings().find(name);
        relied != graph.operand_meanings().end() && relied->second != view->format().meaning) {
      fail(Category::argument, '$', name, " has another white level or colour space than the run ",
           "was prepared for; prepare it again, or use Pipeline::run");
    }
    views.push_back(*view);
  }
  return views;
}

bool has_other_numbers(const steps::Bindings& fixed, const Variables& variables) {
  return std::ranges::any_of(fixed, [&](const auto& binding) {
    const auto& [name, value] = binding;
    const Variable* variable = find_variable(name, variables);
    const auto* list = std::get_if<steps::GivenNumbers>(&value);
    if (per_frame_of(variable) != nullptr ||
        (list != nullptr && (list->varies || list->is_unchecked)))
      return true;
    if (variable == nullptr || std::holds_alternative<Format>(value)) return false;
    if (const auto* number = std::get_if<double>(&variable->value))
      return !std::holds_alternative<double>(value) || std::get<double>(value) != *number;
    return bindings_for({name}, variables).at(name) != value;
  });
}

Variables overridden(const Variables& usual, const Variables& given) {
  Variables all = given;
  for (const Variable& variable : usual) {
    const bool is_image = std::holds_alternative<ConstView>(variable.value);
    if (find_variable(steps::lower_case(variable.name), given) != nullptr) continue;
    // The memory of an image that a run was prepared with may be gone.
    all.push_back(is_image ? Variable(variable.name, std::get<ConstView>(variable.value).format())
                           : variable);
  }
  return all;
}

}  // namespace pixfuse
