// The writers that the runtime lacks, and what they take from it.
#pragma once

#include "writer/output.h"
#include "writer/write.h"

namespace hldump::tool {

void write_json(const std::string &path, const Tensor &tensor);
void write_npz(const std::string &path, const std::vector<Tensor> &tensors, int level);
void write_safetensors(const std::string &path, const std::vector<Tensor> &tensors);
void write_hdf5(const std::string &path, const std::vector<Tensor> &tensors, int level);

// Gives `write` the tensor as a whole file in one of the runtime's formats.
void encode_tensor(const Tensor &tensor, const char *format, const std::function<void(std::string_view)> &write);

} // namespace hldump::tool
