// Reading files with libtiff and matio. Any warning from either fails the test.
#pragma once

#include <cstdarg>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <matio.h>
#include <tiffio.h>

namespace test {

struct TiffFile {
    uint32_t width = 0, height = 0;
    uint16_t bits = 0, samples = 0, sample_format = 0, planar_configuration = 0, photometric = 0;
    int pages = 0;
    std::string description;
    std::string elements; // of every strip of every page, in order
};

inline TIFF *open_tiff(const std::string &path, const char *mode = "r") {
    const auto complain = [](const char *module, const char *format, va_list arguments) {
        char message[512];
        vsnprintf(message, sizeof message, format, arguments);
        ADD_FAILURE() << "libtiff, in " << (module != nullptr ? module : "") << ": " << message;
    };
    TIFFSetWarningHandler(complain);
    TIFFSetErrorHandler(complain);
    return TIFFOpen(path.c_str(), mode);
}

inline TiffFile read_tiff(const std::string &path) {
    TiffFile file;
    TIFF *tiff = open_tiff(path);
    if (tiff == nullptr) {
        return file;
    }
    const char *description = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    file.description = description;
    do {
        file.pages++;
        TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &file.width);
        TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &file.height);
        TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &file.bits);
        TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &file.samples);
        TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &file.sample_format);
        TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &file.planar_configuration);
        TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &file.photometric);
        std::string strip(TIFFStripSize(tiff), 0);
        for (uint32_t index = 0; index < TIFFNumberOfStrips(tiff); index++) {
            file.elements.append(strip, 0, TIFFReadEncodedStrip(tiff, index, strip.data(), -1));
        }
    } while (TIFFReadDirectory(tiff) != 0);
    TIFFClose(tiff);
    return file;
}

struct MatVariable {
    std::string name;
    matio_classes array_class;
    bool logical;
    std::vector<size_t> shape;
    std::string elements;
};

inline std::vector<MatVariable> read_mat(const std::string &path) {
    Mat_LogInitFunc("test", [](int, char *message) { ADD_FAILURE() << "matio: " << message; });
    std::vector<MatVariable> variables;
    mat_t *mat = Mat_Open(path.c_str(), MAT_ACC_RDONLY);
    if (mat == nullptr) {
        return variables;
    }
    while (matvar_t *next = Mat_VarReadNext(mat)) {
        const auto *data = static_cast<const char *>(next->data);
        variables.push_back({next->name,
                             next->class_type,
                             next->isLogical != 0,
                             {next->dims, next->dims + next->rank},
                             std::string(data, data + next->nbytes)});
        Mat_VarFree(next);
    }
    Mat_Close(mat);
    return variables;
}

template<typename T>
std::vector<T> values_of(const std::string &bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char *>(values.data()), values.size() * sizeof(T));
    return values;
}

} // namespace test
