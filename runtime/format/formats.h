// The table of formats. A format that is compiled out keeps its row, so that its extension gets
// an error and not tmp.
#pragma once

#include "hdf5.h"
#include "mat.h"
#include "npy.h"
#include "raw.h"
#include "safetensors.h"
#include "tiff.h"
#include "tmp.h"

namespace {

struct Format {
    const char *extensions;
    void (*encode)(Encoder &);
    bool has_complex;
};

#ifndef HLDUMP_NO_TMP
#define HLDUMP_NO_TMP 0
#endif
#ifndef HLDUMP_NO_TIFF
#define HLDUMP_NO_TIFF 0
#endif
#ifndef HLDUMP_NO_MAT
#define HLDUMP_NO_MAT 0
#endif
#ifndef HLDUMP_NO_NPY
#define HLDUMP_NO_NPY 0
#endif
#ifndef HLDUMP_NO_HDF5
#define HLDUMP_NO_HDF5 0
#endif
#ifndef HLDUMP_NO_RAW
#define HLDUMP_NO_RAW 0
#endif
#ifndef HLDUMP_NO_SAFETENSORS
#define HLDUMP_NO_SAFETENSORS 0
#endif

constexpr Format formats[] = {
    {"tmp", HLDUMP_NO_TMP ? nullptr : encode_tmp, false},
    {"tif tiff", HLDUMP_NO_TIFF ? nullptr : encode_tiff, false},
    {"mat", HLDUMP_NO_MAT ? nullptr : encode_mat, true},
    {"npy", HLDUMP_NO_NPY ? nullptr : encode_npy, true},
    {"h5 hdf5", HLDUMP_NO_HDF5 ? nullptr : encode_hdf5, true},
    {"raw", HLDUMP_NO_RAW ? nullptr : encode_raw, false},
    {"raw.gz", HLDUMP_NO_RAW ? nullptr : encode_raw_gzip, false},
    {"safetensors", HLDUMP_NO_SAFETENSORS ? nullptr : encode_safetensors, false},
};

constexpr const Format &default_format = formats[0];

inline Text without_leading_dot(Text extension) {
    return extension.from(extension.first(1) == "." ? 1 : 0);
}

inline const Format *find_format(Text extension) {
    for (const Format &format : formats) {
        if (extension.is_one_of(format.extensions)) {
            return &format;
        }
    }
    return nullptr;
}

inline bool promises_another_format(Text extension) {
    return extension.is_one_of("png jpg jpeg exr bmp gif webp pgm ppm pfm dng npz json csv txt gz zip tar");
}

} // namespace
