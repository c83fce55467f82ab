#include <csignal>
#include <exception>
#include <iostream>
#include <new>

#include "arguments.hpp"
#include "interrupt.hpp"
#include "process_setup.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

Status execute(int argc, const char* const* argv) {
  try {
    const Status status = parse_arguments(argc, argv)();
    if (std::cout.flush() || interrupted()) return status;
    complain("cannot write to standard output");
  } catch (const Interruption&) {
    return Status::interrupted;
  } catch (const Error& error) {
    return interrupted() ? Status::interrupted : report(error);
  } catch (const std::bad_alloc&) {
    complain("out of memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return Status::failed;
}

}  // namespace
}  // namespace pixfuse::cli

int main(int argc, char** argv) {
  // A quota on file size then gives a message, like a full disk, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  using namespace pixfuse::cli;
  reserve_standard_descriptors();
  economise_address_space();
  const Status status = execute(argc, argv);
  return interrupted() ? interrupted_exit_status() : static_cast<int>(status);
}
