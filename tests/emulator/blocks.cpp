#include "emulator/blocks.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <utility>
#include <vector>

#include "cuda/kernels/arguments.hpp"

namespace pixfuse::test {
namespace {

using boost::context::fiber;
using cuda::device::kLanes;
using cuda::device::kThreads;
using cuda::device::kWarps;

enum class Waiting { to_start, at_barrier, for_product, for_exchange, finished };

struct Thread {
  fiber itself;
  fiber scheduler;
  Waiting waiting = Waiting::to_start;
  const Operands* operands = nullptr;
  unsigned value = 0;
  unsigned distance = 0;
};

Machine machine;
std::array<Thread, kThreads> threads;

/// An exception cannot leave a fibre, and a fault in a kernel is no time to go on.
void require(bool holds, const char* fault) {
  if (holds) return;
  std::fprintf(stderr, "emulated GPU: %s\n", fault);
  std::abort();
}

void wait(Waiting reason) {
  Thread& thread = threads[machine.thread];
  thread.waiting = reason;
  thread.scheduler = std::move(thread.scheduler).resume();
}

void sync_block() { wait(Waiting::at_barrier); }

void multiply(const Operands& operands) {
  threads[machine.thread].operands = &operands;
  wait(Waiting::for_product);
}

unsigned exchange(unsigned value, unsigned distance) {
  threads[machine.thread].value = value;
  threads[machine.thread].distance = distance;
  wait(Waiting::for_exchange);
  return threads[machine.thread].value;
}

void prefetch(const unsigned char* first, unsigned bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  require(bytes > 0 && bytes < 1 << 20 && (address | bytes) % cuda::device::kChunkBytes == 0,
          "a prefetch of other than whole chunks");
  if (on_prefetch) on_prefetch({reinterpret_cast<const std::byte*>(first), bytes});
}

/// By the fragment layouts of `mma.m16n8k16` in the PTX manual.
void carry_out_product(Thread* warp) {
  for (int slice = 0; slice < warp[0].operands->slices; ++slice) {
    std::array<std::array<short, 16>, 16> a_rows{};
    std::array<std::array<short, 16>, 8> b_columns{};
    for (int lane = 0; lane < kLanes; ++lane) {
      const Operands& mine = *warp[lane].operands;
      for (int i = 0; i < 4; ++i) {
        const int term = lane % 4 * 4 + i;
        const auto byte = [&](unsigned word, bool is_signed) {
          const auto bits = static_cast<int>(word >> 8 * i & 0xff);
          return static_cast<short>(is_signed && bits > 127 ? bits - 256 : bits);
        };
        a_rows[lane / 4][term] = byte(mine.a[2 * slice], mine.signed_a);
        a_rows[lane / 4 + 8][term] = byte(mine.a[2 * slice + 1], mine.signed_a);
        b_columns[lane / 4][term] = byte(mine.b[slice], mine.signed_b);
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int i = 0; i < 4; ++i) {
        const auto& row = a_rows[lane / 4 + i / 2 * 8];
        const auto& column = b_columns[lane % 4 * 2 + i % 2];
        int product = 0;
        for (int term = 0; term < 16; ++term) product += row[term] * column[term];
        int& sum = warp[lane].operands->sums[i];
        sum = static_cast<int>(static_cast<unsigned>(sum) + product);
      }
    }
  }
}

void carry_out_exchange(Thread* warp) {
  std::array<unsigned, kLanes> values{};
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = warp[lane ^ warp[lane].distance].value;
  for (int lane = 0; lane < kLanes; ++lane) warp[lane].value = values[lane];
}

/// Until the warp has finished, or reached a barrier.
Waiting run_warp(int first, bool backwards) {
  Thread* warp = &threads[first];
  while (true) {
    for (int i = 0; i < kLanes; ++i) {
      machine.thread = first + (backwards ? kLanes - 1 - i : i);
      fiber& next = threads[machine.thread].itself;
      next = std::move(next).resume();
    }
    const Waiting waiting = warp[0].waiting;
    require(std::all_of(warp, warp + kLanes, [&](auto& lane) { return lane.waiting == waiting; }),
            "the lanes of a warp wait for different things");
    if (waiting == Waiting::for_product) {
      carry_out_product(warp);
    } else if (waiting == Waiting::for_exchange) {
      carry_out_exchange(warp);
    } else {
      return waiting;
    }
  }
}

void run_block(HostKernel kernel, const void* arguments, bool backwards) {
  static boost::context::pooled_fixedsize_stack stacks(64 << 10);
  for (Thread& thread : threads) {
    thread.itself = fiber(std::allocator_arg, stacks, [&](fiber&& scheduler) {
      thread.scheduler = std::move(scheduler);
      kernel(&machine, arguments);
      thread.waiting = Waiting::finished;
      return std::move(thread.scheduler);
    });
  }
  for (int finished = 0; finished == 0;) {
    for (int i = 0; i < kWarps; ++i) {
      const int warp = backwards ? kWarps - 1 - i : i;
      if (run_warp(warp * kLanes, backwards) == Waiting::finished) ++finished;
    }
    require(finished % kWarps == 0, "only some warps reach a barrier");
  }
}

}  // namespace

void run_blocks(const cuda::Kernel& kernel, cuda::Grid grid, const void* arguments,
                bool backwards) {
  require(kernel.threads == kThreads && grid.y <= 65'535 && grid.z <= 65'535, "a bad launch");
  static std::mt19937 noise;
  std::vector<cuda::device::Chunk> shared(kernel.shared_bytes / sizeof(cuda::device::Chunk));
  machine = {0,          {},       grid.z,   reinterpret_cast<unsigned char*>(shared.data()),
             sync_block, multiply, exchange, prefetch};
  for (std::uint32_t z = 0; z < grid.z; ++z) {
    for (std::uint32_t y = 0; y < grid.y; ++y) {
      for (std::uint32_t x = 0; x < grid.x; ++x) {
        for (auto& chunk : shared) std::generate_n(chunk.word, 4, std::ref(noise));
        std::ranges::copy(std::array{x, y, z}, machine.block);
        run_block(reinterpret_cast<HostKernel>(kernel.function), arguments, backwards);
      }
    }
  }
}

}  // namespace pixfuse::test
