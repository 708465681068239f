#include "peers.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include <matio.h>
#include <tiffio.h>

#define HALIDE_NO_PNG
#define HALIDE_NO_JPEG
#include "halide_image_io.h"

extern "C" int halides_own_debug_to_file(const char *path, halide_buffer_t *buffer);

namespace bench {
namespace {

int arena_file() {
    static const int file = memfd_create("arena", 0);
    return file;
}

FILE *start_python() {
    int ends[2];
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
    if (fork() == 0) {
        close(ends[0]);
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        execl(PYTHON, PYTHON, "-B", PYTHON_PEERS, std::to_string(arena_file()).c_str(), nullptr);
        _exit(1);
    }
    close(ends[1]);
    return fdopen(ends[0], "r");
}

bool is_dense(const Buffer &buffer) {
    int64_t stride = 1;
    for (int d = 0; d < buffer.dimensions(); stride *= buffer.dim(d++).extent()) {
        if (buffer.dim(d).stride() != stride) {
            return false;
        }
    }
    return true;
}

// libtiff and matio take dense data, which a Halide user would get this way.
Buffer densely(const Buffer &buffer) {
    if (is_dense(buffer)) {
        return buffer;
    }
    std::vector<int> extents(buffer.dimensions());
    for (int d = 0; d < buffer.dimensions(); d++) {
        extents[d] = buffer.dim(d).extent();
    }
    Buffer copy(buffer.type(), extents);
    copy.copy_from(buffer);
    return copy;
}

void write_with_libtiff(const std::string &path, const Buffer &strided) {
    const Buffer buffer = densely(strided);
    const tmsize_t page_size = tmsize_t(buffer.width()) * buffer.height() * buffer.type().bytes();
    TIFF *tiff = TIFFOpen(path.c_str(), "w");
    for (size_t offset = 0; offset < buffer.size_in_bytes(); offset += page_size) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, buffer.width());
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, buffer.height());
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, buffer.type().bits);
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, buffer.type().code == halide_type_float ? 3 : 1);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        check(TIFFWriteEncodedStrip(tiff, 0, buffer.raw_buffer()->host + offset, page_size) == page_size &&
                  TIFFWriteDirectory(tiff) != 0,
              "libtiff");
    }
    TIFFClose(tiff);
}

void write_with_matio(const std::string &path, const Buffer &strided) {
    const Buffer buffer = densely(strided);
    const std::map<int, std::pair<matio_classes, matio_types>> types = {{8, {MAT_C_UINT8, MAT_T_UINT8}},
                                                                        {16, {MAT_C_UINT16, MAT_T_UINT16}},
                                                                        {32, {MAT_C_SINGLE, MAT_T_SINGLE}},
                                                                        {64, {MAT_C_DOUBLE, MAT_T_DOUBLE}}};
    std::vector<size_t> shape(buffer.dimensions());
    for (int d = 0; d < buffer.dimensions(); d++) {
        shape[d] = buffer.dim(d).extent();
    }
    const auto [array_class, type] = types.at(buffer.type().bits);
    mat_t *mat = Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5);
    matvar_t *variable =
        Mat_VarCreate("x", array_class, type, int(shape.size()), shape.data(), buffer.data(), MAT_F_DONT_COPY_DATA);
    check(Mat_VarWrite(mat, variable, MAT_COMPRESSION_NONE) == 0, "matio");
    Mat_VarFree(variable);
    Mat_Close(mat);
}

// halide_image_io.h takes a buffer that is flipped in x for a dense one, and saves it unflipped.
bool image_io_is_right(const Buffer &buffer, const std::string &path) {
    Buffer rows = buffer.cropped(1, 0, 2), loaded;
    check(Halide::Tools::save(rows, path) && Halide::Tools::load(path, &loaded), "halide_image_io.h");
    std::filesystem::remove(path);
    return std::memcmp(loaded.data(), densely(rows).data(), loaded.size_in_bytes()) == 0;
}

} // namespace

uint8_t *arena() {
    static uint8_t *const memory = [] {
        check(ftruncate(arena_file(), arena_size) == 0, "making the arena");
        auto *bytes =
            static_cast<uint8_t *>(mmap(nullptr, arena_size, PROT_READ | PROT_WRITE, MAP_SHARED, arena_file(), 0));
        std::generate_n(bytes, arena_size,
                        [state = 1U]() mutable { return (state = state * 1664525 + 1013904223) >> 24; });
        return bytes;
    }();
    return memory;
}

double write_with_python(const std::string &writer, const std::string &path, const Buffer &buffer) {
    static FILE *const python = start_python();
    std::string request = writer + "\t" + path + "\t" + (buffer.type().code == halide_type_float ? "f" : "u") +
                          std::to_string(buffer.type().bytes()) + "\t" +
                          std::to_string(buffer.raw_buffer()->host - arena());
    for (int d = buffer.dimensions(); d-- > 0;) {
        request += "\t" + std::to_string(buffer.dim(d).extent()) + "\t" + std::to_string(buffer.dim(d).stride());
    }
    char answer[64];
    check(dprintf(fileno(python), "%s\n", request.c_str()) > 0 && std::fgets(answer, sizeof answer, python) != nullptr,
          writer);
    return std::stod(answer);
}

std::vector<Entrant> peers_for(const Buffer &buffer, const std::string &folder, const std::string &extension,
                               bool over_existing, int rounds) {
    std::vector<Entrant> peers;
    const auto add = [&](const std::string &name, const std::string &file,
                         const std::function<double(const std::string &)> &write) {
        const std::string path = folder + "/" + file;
        peers.push_back({name,
                         [=] {
                             return timed_write(
                                 path, [&] { return write(path); }, over_existing);
                         },
                         rounds});
    };
    const auto add_timed = [&](const std::string &name, const std::string &file,
                               void (*write)(const std::string &, const Buffer &)) {
        add(name, file, [=](const std::string &path) { return timed([&] { write(path, buffer); }); });
    };

    // A float16 is widened, which only the Python peers can do.
    const bool is_half = buffer.type().code == halide_type_float && buffer.type().bits == 16;
    if (!is_half) {
        const std::string own = extension == "mat" || extension == "tiff" ? "x." + extension : "x.tmp";
        add_timed("Halide", own, [](const std::string &path, const Buffer &b) {
            check(halides_own_debug_to_file(path.c_str(), Buffer(b).raw_buffer()) == 0, "halide_debug_to_file");
        });
        if (image_io_is_right(buffer, folder + "/x.mat")) {
            add_timed("image_io", "x.mat", [](const std::string &path, const Buffer &b) {
                Buffer image = b;
                check(Halide::Tools::save(image, path), "halide_image_io.h");
            });
        }
        add_timed("libtiff", "x.tiff", write_with_libtiff);
        add_timed("matio", "x.mat", write_with_matio);
    }
    add("numpy", "x.npy", [=](const std::string &path) { return write_with_python("numpy_save", path, buffer); });
    add("tifffile", "x.tiff",
        [=](const std::string &path) { return write_with_python("tifffile_imwrite", path, buffer); });
    return peers;
}

} // namespace bench
