// HDF5 and MAT 7.3, through libhdf5. Each dataset is a stage named by its path. Shapes are row-major,
// so reversing them gives Halide's order, and MATLAB's.
#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "reader/format/formats.h"
#include "reader/format/hdf5_handle.h"

namespace hldump::tool {
namespace {

std::string hdf5_member_name(hid_t type, unsigned index) {
    char *letters = H5Tget_member_name(type, index);
    std::string name = letters == nullptr ? "" : letters;
    H5free_memory(letters);
    return name;
}

std::optional<Type> hdf5_number_type(hid_t type) {
    const size_t size = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_INTEGER) {
        return type_with(H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer, size);
    }
    if (H5Tget_class(type) == H5T_FLOAT) {
        return size == 2 && H5Tget_ebias(type) == 127 ? Type::bf16 : type_with(Kind::floating, size);
    }
    return std::nullopt;
}

struct Hdf5Element {
    Type type;
    bool complex;
    Hdf5Handle in_memory;
};

std::optional<Hdf5Element> hdf5_element(const Hdf5Handle &stored) {
    if (const std::optional<Type> type = hdf5_number_type(stored)) {
        return Hdf5Element{*type, false, hdf5_type(*type)};
    }
    if (H5Tget_class(stored) == H5T_ENUM) {
        // h5py's bool is an enumeration.
        const bool is_bool =
            H5Tget_size(stored) == 1 && H5Tget_nmembers(stored) == 2 && hdf5_member_name(stored, 0) == "FALSE";
        const std::optional<Type> base = hdf5_number_type(Hdf5Handle(H5Tget_super(stored)));
        return base ? std::optional(Hdf5Element{is_bool ? Type::boolean : *base, false, hdf5_type(*base)})
                    : std::nullopt;
    }
    if (H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2) {
        const std::string real = hdf5_member_name(stored, 0);
        const std::string imaginary = hdf5_member_name(stored, 1);
        const std::optional<Type> part = hdf5_number_type(Hdf5Handle(H5Tget_member_type(stored, 0)));
        const bool named_so = (real == "r" && imaginary == "i") || (real == "real" && imaginary == "imag");
        if (named_so && (part == Type::f32 || part == Type::f64) &&
            part == hdf5_number_type(Hdf5Handle(H5Tget_member_type(stored, 1)))) {
            return Hdf5Element{*part, true, hdf5_complex_type(*part, real.c_str(), imaginary.c_str())};
        }
    }
    return std::nullopt;
}

bool has_attribute(hid_t object, const char *name) {
    return hdf5_checked(H5Aexists(object, name)) > 0;
}

std::string text_attribute(hid_t object, const char *name) {
    if (!has_attribute(object, name)) {
        return "";
    }
    const Hdf5Handle attribute = H5Aopen(object, name, H5P_DEFAULT);
    const Hdf5Handle type = H5Aget_type(attribute);
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))) != 1) {
        return "";
    }
    if (H5Tis_variable_str(type) > 0) {
        char *letters = nullptr;
        hdf5_checked(H5Aread(attribute, type, &letters));
        std::string text = letters == nullptr ? "" : letters;
        H5free_memory(letters);
        return text;
    }
    char letters[64] = {};
    if (H5Tget_size(type) < sizeof letters) {
        hdf5_checked(H5Aread(attribute, type, letters));
    }
    return letters;
}

Coord integers_attribute(hid_t object, const char *name) {
    const Hdf5Handle attribute = H5Aopen(object, name, H5P_DEFAULT);
    const int64_t count = hdf5_checked(H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))));
    if (count > static_cast<int64_t>(max_rank)) {
        fail("the attribute {} has {} values", name, count);
    }
    Coord values(max_rank);
    hdf5_checked(H5Aread(attribute, H5T_NATIVE_INT64, values.data()));
    values.resize(count);
    return values;
}

// Says why the dataset's values are out of reach, if they are.
std::string hdf5_obstacle(const Hdf5Handle &dataset) {
    const Hdf5Handle layout = H5Dget_create_plist(dataset);
    if (H5Pget_layout(layout) == H5D_VIRTUAL || H5Pget_external_count(layout) > 0) {
        return "its values are in other files; open those";
    }
    for (int i = 0; i < H5Pget_nfilters(layout); i++) {
        char name[64] = {};
        const H5Z_filter_t filter =
            H5Pget_filter2(layout, i, nullptr, nullptr, nullptr, sizeof name - 1, name, nullptr);
        if (H5Zfilter_avail(filter) <= 0) {
            return fmt::format("it needs the HDF5 filter {} ({}); set HDF5_PLUGIN_PATH, or save it with gzip", filter,
                               name);
        }
    }
    return "";
}

Array read_hdf5_values(const File &file, const Hdf5Handle &dataset, const Hdf5Element &element, const Box &box) {
    const QuietHdf5 quiet;
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset != HADDR_UNDEF && H5Dget_storage_size(dataset) != 0 &&
        H5Tequal(Hdf5Handle(H5Dget_type(dataset)), element.in_memory) > 0) {
        return file.bytes.array(offset, element.type, box);
    }
    // Chunks that were never written take no room, so a small file may hold a fairly large array.
    constexpr uint64_t always_fine = uint64_t{1} << 30;
    if (const uint64_t size = count_of(box) * size_of(element.type); size > always_fine) {
        require_plausible(size, file.bytes.size, 2 * max_deflate_ratio);
    }
    const NewArray values(element.type, box);
    if (count_of(box) != 0) {
        hdf5_checked(H5Dread(dataset, element.in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data));
    }
    return values.array;
}

Stage hdf5_stage(const File &file, const std::string &name, const Hdf5Handle &dataset) {
    const Hdf5Handle space = H5Dget_space(dataset);
    const std::optional<Hdf5Element> element = hdf5_element(H5Dget_type(dataset));
    const std::string matlab_class = text_attribute(dataset, "MATLAB_class");
    if (H5Sget_simple_extent_type(space) == H5S_NULL || has_attribute(dataset, "MATLAB_empty")) {
        return absent_stage(name, "it is empty", Absence::not_stored);
    }
    if (!element || matlab_class == "char" || has_attribute(dataset, "MATLAB_object_decode")) {
        return absent_stage(name, "it is not an array of one of Halide's types; save it as one");
    }
    if (const std::string obstacle = hdf5_obstacle(dataset); !obstacle.empty()) {
        return absent_stage(name, obstacle);
    }
    hsize_t shape[H5S_MAX_RANK];
    const int64_t rank = hdf5_checked(H5Sget_simple_extent_dims(space, shape, nullptr));
    Coord extents(element->complex ? 1 : 0, 2);
    extents.insert(extents.end(), std::make_reverse_iterator(shape + rank), std::make_reverse_iterator(shape));
    const Box box = box_with_extents(extents);

    Stage stage =
        single_record_stage(name, element->type, box, [=] { return read_hdf5_values(file, dataset, *element, box); });
    stage.complex = element->complex;
    if (has_attribute(dataset, "halide_min")) {
        set_mins(stage, integers_attribute(dataset, "halide_min"));
    }
    set_true_type(stage, matlab_class == "logical"
                             ? Type::boolean
                             : type_named(text_attribute(dataset, "halide_type")).value_or(element->type));
    return stage;
}

// In the order of creation where the group records it, else by name.
std::vector<std::string> hdf5_links(hid_t group) {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char *name, const H5L_info_t *, void *out) -> herr_t {
        static_cast<std::vector<std::string> *>(out)->emplace_back(name);
        return 0;
    };
    if (H5Literate(group, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, add, &names) < 0) {
        names.clear();
        hdf5_checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
        std::sort(names.begin(), names.end(), natural_less);
    }
    return names;
}

// The same text for every link to one object.
std::string hdf5_identity(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info;
    hdf5_checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
    return {reinterpret_cast<const char *>(&info.token), sizeof info.token};
#else
    H5O_info_t info;
    hdf5_checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
    return std::to_string(info.addr);
#endif
}

void add_hdf5_group(const File &file, hid_t group, const std::string &prefix, std::set<std::string> &seen,
                    Found &found);

void add_hdf5_link(const File &file, hid_t group, const std::string &prefix, const std::string &name,
                   std::set<std::string> &seen, Found &found) {
    H5L_info_t link;
    hdf5_checked(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD && link.type != H5L_TYPE_SOFT) {
        found.stages.push_back(absent_stage(prefix + name, "it is a link to another file; open that"));
        return;
    }
    // A soft link may lead nowhere.
    if (link.type == H5L_TYPE_SOFT && H5Oexists_by_name(group, name.c_str(), H5P_DEFAULT) == 0) {
        return;
    }
    const Hdf5Handle object = H5Oopen(group, name.c_str(), H5P_DEFAULT);
    if (H5Iget_type(object) == H5I_GROUP) {
        add_hdf5_group(file, object, prefix + name + "/", seen, found);
    } else if (H5Iget_type(object) == H5I_DATASET) {
        found.stages.push_back(hdf5_stage(file, prefix + name, object));
    }
}

void add_hdf5_group(const File &file, hid_t group, const std::string &prefix, std::set<std::string> &seen,
                    Found &found) {
    constexpr ptrdiff_t max_depth = 256;
    if (!seen.insert(hdf5_identity(group)).second) {
        return;
    }
    if (std::count(prefix.begin(), prefix.end(), '/') > max_depth) {
        fail("its groups are nested more than {} deep", max_depth);
    }
    if (has_attribute(group, "MATLAB_sparse")) {
        found.stages.push_back(absent_stage(prefix.substr(0, prefix.size() - 1), "it is sparse; save it with full()"));
        return;
    }
    for (const std::string &name : hdf5_links(group)) {
        // MATLAB keeps the insides of cells and objects in these. The variables that own them are gaps.
        if (name == "#refs#" || name == "#subsystem#") {
            continue;
        }
        try {
            add_hdf5_link(file, group, prefix, name, seen, found);
        } catch (const Error &error) {
            found.stages.push_back(absent_stage(prefix + name, error.what(), Absence::damaged));
        }
    }
}

// The signature follows a user block of 0, 512, 1024 or more bytes.
std::optional<uint64_t> hdf5_start(const Bytes &bytes) {
    for (uint64_t offset = 0; offset < bytes.size; offset = std::max<uint64_t>(2 * offset, 512)) {
        if (starts_with(bytes.text().substr(offset), "\x89HDF\r\n\x1a\n")) {
            return offset;
        }
    }
    return std::nullopt;
}

// The superblock has the addresses of the start and of the end, with one other between them.
uint64_t hdf5_end(const Bytes &bytes, uint64_t start) {
    const uint64_t version = bytes.number(start + 8, 1);
    const uint64_t width = bytes.number(start + (version < 2 ? 13 : 9), 1);
    const uint64_t addresses = start + (version < 2 ? 24 + 4 * version : 12);
    return start + bytes.number(addresses + 2 * width, width) - bytes.number(addresses, width);
}

} // namespace

bool is_hdf5(const Bytes &bytes) {
    return hdf5_start(bytes).has_value();
}

void read_hdf5(const File &file, Found &found) {
    const QuietHdf5 quiet;
    const Hdf5Handle access = H5Pcreate(H5P_FILE_ACCESS);
    if (file.temporary) {
        // libhdf5 opens no file that lacks a name, so it gets a copy in memory.
        hdf5_checked(H5Pset_fapl_core(access, 1 << 20, false));
        hdf5_checked(H5Pset_file_image(access, const_cast<uint8_t *>(file.bytes.data), file.bytes.size));
    }
    const std::string path = file.temporary ? file.path + "/image" : file.path;
    const Hdf5Handle opened = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
    std::set<std::string> seen;
    add_hdf5_group(file, Hdf5Handle(H5Gopen2(opened, "/", H5P_DEFAULT)), "", seen, found);
    found.ends_at(file.bytes, hdf5_end(file.bytes, *hdf5_start(file.bytes)), "the HDF5 file");
}

} // namespace hldump::tool
