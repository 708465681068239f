// Writes arrays to files: one through the runtime's own writers, several as HDF5, npz or
// safetensors. A file is replaced only once its successor is whole.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/array.h"

namespace hldump::tool {

struct WriteOptions {
    std::string format; // an extension in lower case
    int compress = 0;   // a Deflate level; 0 leaves the runtime's writers to HLDUMP_COMPRESS
};

// An array to be written, which is loaded only when its turn comes.
struct Tensor {
    std::string name;
    Type type;
    Box box;
    bool complex; // written as such where the format has complex types
    std::function<Array()> load;
};

struct OutputFormat {
    const char *extension;
    bool holds_several, has_mins, has_complex, compresses, has_float8 = false;
};

// Null for a format that is not written.
const OutputFormat *find_output_format(std::string_view extension);
// "npy, npz, ..."
std::string output_format_list();

// After a failed write or a damaged input, libhdf5's exit handler crashes or complains. Call this first.
void skip_hdf5_exit_handler();

// Takes several tensors only where the format holds several. Returns warnings.
std::vector<std::string> write_tensors(const std::string &path, const std::vector<Tensor> &tensors,
                                       const WriteOptions &options);

} // namespace hldump::tool
