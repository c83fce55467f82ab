#include "cpu/cpu.hpp"
#include "io/reader_state.hpp"

namespace pixfuse {

std::vector<std::variant<Page, Error>> read_batch(std::span<Reader> readers, int threads) {
  std::vector<std::variant<Page, Error>> outcomes;
  for (std::size_t i = 0; i < readers.size(); ++i)
    outcomes.emplace_back(Error(Category::internal, "the page was not read"));
  cpu::parallel_for(std::ssize(readers), threads, [&](std::int64_t i) {
    Reader::State& state = readers[i].state();
    try {
      outcomes[i] = state.naming_the_file([&] { return state.decode(); });
    } catch (const Error& error) {
      if (error.category() == Category::device) throw;
      outcomes[i] = error;
    }
  });
  return outcomes;
}

}  // namespace pixfuse
