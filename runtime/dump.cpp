// One buffer to one file: validate, plan, write, commit.

#include "base/read_buffer.h"
#include "format/formats.h"
#include "settings/settings.h"
#include "write/compressed_file.h"

namespace {

// Fields that the caller's version of the struct lacks are zero.
hldump_status read_options(const hldump_options *given, hldump_options &options) {
    options = {};
    if (given == nullptr) {
        return success();
    }
    if (given->struct_size < sizeof given->struct_size || given->struct_size > 4096) {
        return failure(HLDUMP_BAD_ARGUMENT, "the options do not start from HLDUMP_OPTIONS_INIT");
    }
    __builtin_memcpy(&options, given, smaller(given->struct_size, sizeof options));
    for (size_t i = offsetof(hldump_options, reserved); i < given->struct_size; i++) {
        if (reinterpret_cast<const uint8_t *>(given)[i] != 0) {
            return failure(HLDUMP_UNSUPPORTED, "an option is set that only a newer hldump knows");
        }
    }
    const bool in_range = options.tiff >= 0 && options.tiff <= HLDUMP_TIFF_PAGES && options.npy >= 0 &&
                          options.npy <= HLDUMP_NPY_HALIDE && options.compress >= HLDUMP_COMPRESS_OFF &&
                          options.compress <= 9 && options.threads >= 0;
    if (!in_range || (options.scratch == nullptr && options.scratch_size > 0)) {
        return failure(HLDUMP_BAD_ARGUMENT, "an option is out of range");
    }
    return success();
}

class Dump {
public:
    // Does all that can fail before the destination is touched.
    hldump_status prepare(const char *name, halide_buffer_t *buffer, const hldump_options *given) {
        if (name == nullptr || name[0] == 0) {
            return failure(HLDUMP_BAD_ARGUMENT, "the path is empty");
        }
        hldump_status status = read_options(given, options);
        status = failed(status) ? status : read_buffer(buffer, source);
        status = failed(status) ? status : choose_format(name);
        status = failed(status) ? status : plan();
        return failed(status) || is_nothing() ? status : copy_from_device(options.user_context, buffer);
    }

    bool is_nothing() const {
        return nothing;
    }
    uint64_t size() const {
        return compressed ? HLDUMP_SIZE_UNKNOWN : planned_size;
    }

    hldump_status write(const hldump_sink &sink) {
        hldump_status status = success();
        const Scratch offered = compressed ? Scratch{deflater->workspace, HLDUMP_DEFLATE_WORKSPACE}
                                           : Scratch{static_cast<uint8_t *>(options.scratch), options.scratch_size};
        with_scratch(offered, [&](Scratch scratch) {
            // Headers are buffered, and small dumps whole.
            const Scratch buffer = scratch.take(smaller<size_t>(scratch.size / 8, 32 << 10));
            Output out(sink, buffer.data, buffer.size);
            status = compressed ? write_compressed(out, scratch) : write_plain(out, scratch.aligned(64));
            out.flush();
            status = out.ok() ? status : out.status();
        });
        return status;
    }

    // Must follow prepare, whatever it returned.
    hldump_status finish(hldump_status status, const char *path) {
        if (deflater != nullptr) {
            deflater->release(deflater);
        }
        status.path = path;
        status.warning = failed(status) ? nullptr : status.warning != nullptr ? status.warning : warning;
        return status;
    }

private:
    hldump_options options;
    Source source;
    const Format *format = nullptr;
    FormatOptions format_options;
    const char *warning = nullptr;
    uint64_t planned_size = 0, pieces_start = 0;
    bool nothing = false, compressed = false;
    hldump_deflater *deflater = nullptr;

    hldump_status choose_format(Text name) {
        source.array.name = stem_of(name);
        const Text extension = options.format != nullptr ? without_leading_dot(options.format) : extension_of(name);
        format = find_format(extension);
        if (format == nullptr && options.format != nullptr) {
            return failure(HLDUMP_BAD_ARGUMENT, "the options name an unknown format");
        }
        if (format == nullptr) {
            format = &default_format;
            warning = promises_another_format(extension) ? "written as tmp, whatever the extension suggests" : nullptr;
        }
        if (format->encode == nullptr) {
            return failure(HLDUMP_UNSUPPORTED, "this format was left out when hldump was compiled");
        }
        const Array &array = source.array;
        if (options.as_complex != 0 && !format->has_complex) {
            return failure(HLDUMP_UNSUPPORTED, "only npy, MAT and HDF5 have complex types");
        }
        if (options.as_complex != 0 && (!array.type.is_float() || array.type.is_half() || array.extent_or_1(0) != 2)) {
            return failure(HLDUMP_BAD_BUFFER, "complex data is float32 or float64, with an extent of 2 in dimension 0");
        }
        return success();
    }

    hldump_status plan() {
        const auto chosen = [](int32_t option, Setting setting, bool (*parse)(Text, int32_t &), int32_t fallback) {
            return option != 0 ? option : parsed_setting(setting, parse, fallback);
        };
        format_options.tiff = chosen(options.tiff, Setting::Tiff, parse_tiff_layout, HLDUMP_TIFF_PLANAR);
        format_options.npy = chosen(options.npy, Setting::Npy, parse_npy_convention, HLDUMP_NPY_NUMPY);
        format_options.level = chosen(options.compress, Setting::Compress, parse_level, 0);
        format_options.as_complex = options.as_complex != 0;
        options.threads = chosen(options.threads, Setting::Threads, parse_threads, options.parallel_for ? 2 : 1);

        ByteWriter counter;
        Encoder encoder = {source.array, format_options, counter};
        format->encode(encoder);
        planned_size = counter.position();
        pieces_start = encoder.pieces_start;
        compressed = encoder.has_pieces;
        warning = encoder.warning != nullptr ? encoder.warning : warning;
        nothing = encoder.status.warning != nullptr;
#ifndef HLDUMP_NO_COMPRESSION
        deflater = compressed ? hldump_acquire_deflater() : nullptr;
#endif
        if (compressed && deflater == nullptr) {
            return failure(HLDUMP_UNSUPPORTED, "compression was asked for, but hldump::compress is not linked");
        }
        return encoder.status;
    }

    hldump_status encode(Output &out, Encoder::Backend &backend) const {
        Encoder encoder = {source.array, format_options, out, &backend};
        format->encode(encoder);
        return encoder.status;
    }

    HLDUMP_NOINLINE hldump_status write_plain(Output &out, Scratch scratch) const {
        const Threads threads = {smaller(options.threads, max_threads),
                                 options.parallel_for != nullptr ? options.parallel_for : linked_halide_parallel_for(),
                                 options.user_context, options.scratch != nullptr};
        PlainBackend backend(source, out, scratch, threads);
        return encode(out, backend);
    }

    HLDUMP_NOINLINE hldump_status write_compressed(Output &out, [[maybe_unused]] Scratch workspace) const {
#ifdef HLDUMP_NO_COMPRESSION
        return out.status(); // never reached: there is no deflater
#else
        CompressingBackend backend(source, format_options, out, *deflater, workspace, pieces_start);
        return encode(out, backend);
#endif
    }
};

hldump_status write_file(Dump &dump, const char *path) {
    hldump_file file = {};
    if (const int error = hldump_platform_open(&file, path, dump.size())) {
        return failure(HLDUMP_IO_ERROR, "cannot open for writing", error);
    }
    const hldump_status status = dump.write(file.sink);
    if (failed(status)) {
        hldump_platform_discard(&file);
        return status;
    }
    const int error = hldump_platform_close(&file);
    return error == 0 ? success(file.warning) : failure(HLDUMP_IO_ERROR, "cannot finish the file", error);
}

} // namespace

HLDUMP_PUBLIC hldump_status hldump_write(const char *path, halide_buffer_t *buffer, const hldump_options *options) {
    Dump dump;
    const hldump_status status = dump.prepare(path, buffer, options);
    return dump.finish(failed(status) || dump.is_nothing() ? status : write_file(dump, path), path);
}

HLDUMP_PUBLIC hldump_status hldump_write_to_sink(const hldump_sink *sink, const char *name, halide_buffer_t *buffer,
                                                 const hldump_options *options) {
    Dump dump;
    const hldump_status status = sink != nullptr && sink->write != nullptr
                                     ? dump.prepare(name, buffer, options)
                                     : failure(HLDUMP_BAD_ARGUMENT, "the sink has no write function");
    return dump.finish(failed(status) || dump.is_nothing() ? status : dump.write(*sink), name);
}

HLDUMP_PUBLIC const char *hldump_status_text(const hldump_status *status, char *text, size_t size) {
    if (text == nullptr || size == 0) {
        return "";
    }
    ByteWriter out(text, size);
    if (status != nullptr) {
        describe(out, *status, size);
    }
    return out.terminated();
}

HLDUMP_PUBLIC hldump_status hldump_set(const char *name, const char *value) {
    hldump_status status = override_setting(name != nullptr ? name : "", value);
    status.path = name;
    return status;
}

HLDUMP_PUBLIC hldump_deflater *hldump_acquire_deflater() {
    return nullptr;
}
