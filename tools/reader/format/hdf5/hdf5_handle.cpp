#include "reader/format/hdf5/hdf5_handle.h"

#include "core/error.h"

namespace hldump::tool {

int64_t hdf5_checked(int64_t result) {
    if (result >= 0) {
        return result;
    }
    std::string cause;
    const auto note = [](unsigned, const H5E_error2_t *error, void *out) -> herr_t {
        auto &text = *static_cast<std::string *>(out);
        // A failed search for plugins hides which filter was wanted.
        if (text.empty() && error->desc != nullptr && error->maj_num != H5E_PLUGIN) {
            text = error->desc;
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &cause);
    // A failed system call comes with the time, a descriptor and addresses around its message.
    constexpr std::string_view label = "error message = '";
    if (const size_t at = cause.find(label); at != std::string::npos) {
        const size_t start = at + label.size();
        cause = cause.substr(0, cause.find(':')) + ": " + cause.substr(start, cause.find('\'', start) - start);
    }
    // Newer versions drop the filter's own message.
    if (cause == "filter returned failure during read") {
        cause = "a chunk fails its checksum, or cannot be decompressed";
    }
    fail("HDF5: {}", cause.empty() ? "unknown error" : cause);
}

Hdf5Handle::Hdf5Handle(hid_t id)
    : id_(new hid_t(hdf5_checked(id)), [](const hid_t *owned) {
          H5Idec_ref(*owned);
          delete owned;
      }) {
}

QuietHdf5::QuietHdf5() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietHdf5::~QuietHdf5() {
    H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

void limit_hdf5_metadata_cache(const Hdf5Handle &file_access) {
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    hdf5_checked(H5Pget_mdc_config(file_access, &cache));
    cache.max_size = cache.initial_size;
    hdf5_checked(H5Pset_mdc_config(file_access, &cache));
}

Hdf5Handle hdf5_type(Type type) {
    const size_t size = size_of(type);
    if (!is_float(type)) {
        Hdf5Handle integer = H5Tcopy(kind_of(type) == Kind::signed_integer ? H5T_STD_I64LE : H5T_STD_U64LE);
        hdf5_checked(H5Tset_size(integer, size));
        return integer;
    }
    Hdf5Handle real = H5Tcopy(size == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE);
    if (size == 2) {
        const size_t fraction_bits = fraction_bits_of(type);
        hdf5_checked(H5Tset_fields(real, 15, fraction_bits, 15 - fraction_bits, 0, fraction_bits));
        hdf5_checked(H5Tset_size(real, size));
        hdf5_checked(H5Tset_ebias(real, (size_t{1} << (14 - fraction_bits)) - 1));
    }
    return real;
}

Hdf5Handle hdf5_complex_type(Type part, const char *real, const char *imaginary) {
    Hdf5Handle pair = H5Tcreate(H5T_COMPOUND, 2 * size_of(part));
    hdf5_checked(H5Tinsert(pair, real, 0, hdf5_type(part)));
    hdf5_checked(H5Tinsert(pair, imaginary, size_of(part), hdf5_type(part)));
    return pair;
}

} // namespace hldump::tool
