// Several tensors as safetensors. The header lists them in their own order, but the widest types
// come first in the payload, which keeps each one aligned.
#include "reader/format/safetensors.h"

#include <algorithm>
#include <numeric>

#include "core/progress.h"
#include "reader/format/json_fields.h"
#include "writer/formats.h"

namespace hldump::tool {

void write_safetensors(const std::string &path, const std::vector<Tensor> &tensors) {
    Json header = {{"__metadata__", Json::object()}};
    for (const Tensor &tensor : tensors) {
        if (header.contains(tensor.name)) {
            fail("safetensors cannot hold a second entry called {}", tensor.name);
        }
        const Coord extents = extents_of(tensor.box);
        header[tensor.name] = {{"dtype", safetensors_dtype(tensor.type)},
                               {"shape", Coord(extents.rbegin(), extents.rend())}};
        header["__metadata__"][fmt::format("{}:{}", safetensors_min_key, tensor.name)] =
            Json(mins_of(tensor.box)).dump();
    }
    std::vector<size_t> order(tensors.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return size_of(tensors[a].type) > size_of(tensors[b].type); });
    uint64_t offset = 0;
    for (const size_t i : order) {
        const uint64_t end = offset + count_of(tensors[i].box) * size_of(tensors[i].type);
        header[tensors[i].name]["data_offsets"] = {offset, end};
        offset = end;
    }
    std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const uint64_t length = text.size();

    OutputFile file(path);
    file.append({reinterpret_cast<const char *>(&length), sizeof length});
    file.append(text);
    for (size_t done = 0; done < order.size(); done++) {
        report_progress("writing", done, order.size());
        encode_tensor(tensors[order[done]], "raw", [&](std::string_view bytes) { file.append(bytes); });
    }
    file.commit();
}

} // namespace hldump::tool
