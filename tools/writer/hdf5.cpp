// Several tensors as HDF5, through libhdf5, laid out as the runtime lays out one: 1.8-era
// structures, and the attributes halide_min and halide_type. Groups remember the tensors' order.
#include <algorithm>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "reader/format/hdf5/hdf5_handle.h"
#include "writer/formats.h"

namespace hldump::tool {
namespace {

Hdf5Handle creation_properties(hid_t kind) {
    Hdf5Handle properties = H5Pcreate(kind);
    hdf5_checked(H5Pset_obj_track_times(properties, false));
    if (kind != H5P_DATASET_CREATE) {
        hdf5_checked(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    }
    return properties;
}

void write_attribute(hid_t dataset, const char *name, hid_t type, const Hdf5Handle &space, const void *value) {
    hdf5_checked(H5Awrite(Hdf5Handle(H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, value));
}

// Chunks of whole rows, about a mebibyte each.
void set_compression(hid_t properties, std::vector<hsize_t> chunk, size_t element_size, int level) {
    hsize_t room = (1 << 20) / element_size;
    for (size_t d = chunk.size(); d-- > 0; room /= chunk[d]) {
        chunk[d] = std::min(chunk[d], room);
    }
    hdf5_checked(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
    hdf5_checked(H5Pset_shuffle(properties));
    hdf5_checked(H5Pset_deflate(properties, level));
    hdf5_checked(H5Pset_fletcher32(properties));
}

void write_dataset(hid_t group, const std::string &name, const Tensor &tensor, int level) {
    const Coord extents = extents_of(tensor.box);
    const std::vector<hsize_t> shape(extents.rbegin(), extents.rend() - (tensor.complex ? 1 : 0));
    const Hdf5Handle type = tensor.complex ? hdf5_complex_type(tensor.type, "r", "i") : hdf5_type(tensor.type);
    const Hdf5Handle space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
    const Hdf5Handle properties = creation_properties(H5P_DATASET_CREATE);
    if (level != 0 && !shape.empty() && count_of(tensor.box) != 0) {
        set_compression(properties, shape, H5Tget_size(type), level);
    }
    const Hdf5Handle dataset = H5Dcreate2(group, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    Array array = tensor.load();
    if (array.strides != Array::dense(array.type, array.box, nullptr, nullptr).strides) {
        array = dense_copy(array).array;
    }
    hdf5_checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.data));

    const Coord wide_mins = mins_of(tensor.box);
    int32_t mins[max_rank] = {};
    std::copy(wide_mins.begin(), wide_mins.end(), mins);
    const hsize_t rank = wide_mins.size();
    write_attribute(dataset, "halide_min", H5T_STD_I32LE, H5Screate_simple(1, &rank, nullptr), mins);
    const Hdf5Handle text = H5Tcopy(H5T_C_S1);
    hdf5_checked(H5Tset_size(text, std::strlen(name_of(tensor.type))));
    hdf5_checked(H5Tset_strpad(text, H5T_STR_NULLPAD));
    write_attribute(dataset, "halide_type", text, H5Screate(H5S_SCALAR), name_of(tensor.type));
}

// Slashes in the name make groups.
void add_tensor(const Hdf5Handle &file, const Tensor &tensor, int level) {
    const std::vector<std::string_view> parts = split(tensor.name, '/');
    Hdf5Handle group = H5Gopen2(file, "/", H5P_DEFAULT);
    for (const std::string_view &part : parts) {
        const bool unusable = part.empty() || part == "." || part.find('\0') != std::string_view::npos;
        const std::string name = unusable ? escape_name(part) : std::string(part);
        if (&part == &parts.back()) {
            write_dataset(group, name, tensor, level);
        } else if (hdf5_checked(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0) {
            group = H5Gopen2(group, name.c_str(), H5P_DEFAULT);
        } else {
            group = H5Gcreate2(group, name.c_str(), H5P_DEFAULT, creation_properties(H5P_GROUP_CREATE), H5P_DEFAULT);
        }
    }
}

} // namespace

void skip_hdf5_exit_handler() {
    H5dont_atexit();
}

// libhdf5 opens files itself, so it writes a temporary one, which is then copied.
void write_hdf5(const std::string &path, const std::vector<Tensor> &tensors, int level) {
    OutputFile output(path);
    std::shared_ptr<Descriptor> draft;
    {
        const QuietHdf5 quiet;
        const Hdf5Handle access = H5Pcreate(H5P_FILE_ACCESS);
        hdf5_checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
        // Values go straight to the file. Closing a dataset would write what was held back, but could not
        // report a failure, and flushing each one takes quadratic time.
        hdf5_checked(H5Pset_cache(access, 0, 0, 0, 1));
        hdf5_checked(H5Pset_sieve_buf_size(access, 0));
        limit_hdf5_metadata_cache(access);
        std::optional<Hdf5Handle> file;
        draft = Descriptor::temporary_beside(path, [&](const std::string &name) {
            file = H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation_properties(H5P_FILE_CREATE), access);
        });
        for (const Tensor &tensor : tensors) {
            report_progress("writing", &tensor - tensors.data(), tensors.size());
            with_context(tensor.name, [&] { add_tensor(*file, tensor, level); });
        }
        hdf5_checked(H5Fflush(*file, H5F_SCOPE_GLOBAL));
    }
    output.append({reinterpret_cast<const char *>(draft->map(draft->size(), false).get()), draft->size()});
    output.commit();
}

} // namespace hldump::tool
