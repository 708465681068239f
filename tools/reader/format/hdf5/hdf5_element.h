// What the elements of an HDF5 dataset are read as.
#pragma once

#include <string>

#include "reader/format/hdf5/hdf5_handle.h"

namespace hldump::tool {

struct Hdf5Element {
    Type type; // holds every stored value exactly
    bool complex;
    Hdf5Handle in_memory;
};

std::optional<Hdf5Element> hdf5_element(const Hdf5Handle &stored);

// For a type that has no such element: "strings", "128-bit floats with 15 bits of exponent and 64 of mantissa".
std::string hdf5_type_text(const Hdf5Handle &stored);

} // namespace hldump::tool
