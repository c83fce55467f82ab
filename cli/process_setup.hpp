// What the program changes about its own process, which a library must not.
#pragma once

namespace pixfuse::cli {

/// Fills those of the descriptors 0 to 2 that are closed, so that no file gets one and is then
/// printed into. Using them still fails.
void reserve_standard_descriptors();

/// Under `ulimit -v` or `-d`, the address space that threads reserve counts as if it were used, so
/// this makes them reserve little.
void economise_address_space();

/// Workers have heaps of their own, and could not reuse what listing and checking have freed.
void return_freed_memory();

}  // namespace pixfuse::cli
