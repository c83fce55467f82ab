// Stacks, and what microscopes say of a page, as nested tuples of their fields. Those can be
// compared and pickled.
#pragma once

#include "bindings.hpp"

namespace pixfuse::python {

/// Plain pages, and a `Microscopy` that says nothing, are `None`.
nb::object to_python(const Stack& stack);
nb::object to_python(const Microscopy& microscopy);

/// From a file, and so in any encoding.
nb::object text_to_python(const std::string& text);

Stack stack_of(nb::handle fields);
Microscopy microscopy_of(nb::handle fields);

}  // namespace pixfuse::python
