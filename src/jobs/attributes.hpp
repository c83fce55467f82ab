// What the file system knows about a file, besides its bytes.
#pragma once

#include <sys/types.h>

#include <string>

namespace pixfuse::jobs {

/// What a pipe, or no input at all, allows its outputs. The umask still applies.
inline constexpr mode_t kAnyPermissions = 0666;

/// The most that an output made of this input may allow, as with `cp`.
mode_t permissions_of(const std::string& input);

/// Throws for a file that is read-only, or whose owner this process could not give to another.
void check_replaceable(const std::string& path);

/// Gives an open file the owner, group, mode and extended attributes of another, its access control
/// list among them. Throws if it cannot.
void copy_attributes(const std::string& from, int to);

}  // namespace pixfuse::jobs
