// One debug_to_file call: the settings decide whether it is written, and where.

#include "base/name_table.h"
#include "include/hldump_internal.h"
#include "platform/run_spool.h"
#include "settings/path_template.h"
#include "settings/settings.h"

namespace {

uint32_t plain_frame_number;

struct {
    ForkSafeLock lock;
    NameTable calls, owners;
} plain_paths;

// What JIT code has in place of a linked Halide runtime.
struct Caller {
    void *user_context;
    hldump_parallel_for parallel_for;
    char *message; // for a copy of the failure, or null
    size_t message_size;
};

hldump_status tell(const Caller &caller, hldump_status status) {
    report(caller.user_context, status);
    if (failed(status) && caller.message != nullptr) {
        hldump_status_text(&status, caller.message, caller.message_size);
    }
    status.path = nullptr; // it may be on the stack
    return status;
}

hldump_status write_plain_file(const Caller &caller, const char *path, const char *format, halide_buffer_t *buffer) {
    hldump_options options = HLDUMP_OPTIONS_INIT;
    options.format = format;
    options.user_context = caller.user_context;
    options.parallel_for = caller.parallel_for;
    options.threads = parsed_setting(Setting::Threads, parse_threads, int32_t(1));
    return tell(caller, hldump_write(path, buffer, &options));
}

// Under HLDUMP_DIR, a path that would lead elsewhere keeps only its file's name, and under
// HLDUMP_FORMAT it loses its extension. But if that makes it another path's, it stays whole.
void write_moved_path(ByteWriter &out, Text path, bool has_directory, bool has_format, uint64_t call) {
    bool leads_elsewhere = path.first(1) == "/" || path.from(1).first(1) == ":";
    for (Text rest = path; rest.size > 0;) {
        leads_elsewhere = rest.take_until('/') == ".." || leads_elsewhere;
    }
    Text kept = has_format ? without_extension(path) : path;
    kept = has_directory && leads_elsewhere ? file_name_of(kept) : kept;
    with_lock(plain_paths.lock.word(), [&] { kept = plain_paths.owners.claim(kept, path) ? kept : path; });
    if (!has_directory) {
        return write_expanded(out, kept, call);
    }
    while (kept.size > 0) {
        const Text part = kept.take_until('/');
        out.text(part.size > 0 ? "/" : "");
        write_expanded(out, part == ".." ? Text("__") : part, call);
    }
}

// The path stays on the stack throughout, perhaps under another dump, so the usual one gets little room.
template<size_t Room = 256>
HLDUMP_NOINLINE hldump_status write_redirected(const Caller &caller, const char *given, uint64_t call,
                                               halide_buffer_t *buffer) {
    const Text path = given;
    char format[16] = {};
    with_setting(Setting::Format, [&](Text value) {
        ByteWriter out(format, sizeof format);
        for (const char c : without_leading_dot(value)) {
            out.u8(to_lower(c));
        }
    });
    // /dev/stdout keeps its name, but not /dev/shm/f.tiff.
    if (path.first(5) == "/dev/" && extension_of(path).size == 0) {
        return write_plain_file(caller, given, format[0] != 0 ? format : nullptr, buffer);
    }

    bool has_directory = false;
    char redirected[Room];
    ByteWriter out(redirected, sizeof redirected);
    with_setting(Setting::Dir, [&](Text directory) {
        has_directory = true;
        write_expanded(out, directory, call);
    });
    write_moved_path(out, path, has_directory, format[0] != 0, call);
    if (format[0] != 0) {
        out.u8('.');
        out.text(format);
    }
    if (out.position() < Room) {
        return write_plain_file(caller, out.terminated(), nullptr, buffer);
    }
    if constexpr (Room < max_path_bytes) {
        return write_redirected<max_path_bytes>(caller, given, call, buffer);
    }
    return tell(caller, {HLDUMP_BAD_ARGUMENT, 0, "the redirected path is too long", nullptr, given});
}

hldump_status plain_dump(const Caller &caller, const char *path, halide_buffer_t *buffer) {
    if (path == nullptr || path[0] == 0) {
        return write_plain_file(caller, path, nullptr, buffer);
    }
    // There the settings are the capture's, and the program may read its own files back.
    const bool keeps_file = is_under_run();
    if (!is_selected(Spellings::of_file(path))) {
        note_filtered_dump();
        if (!keeps_file) {
            return success();
        }
    } else if (is_capturing(caller.user_context)) {
        const hldump_status status =
            tell(caller, record_plain_dump(caller.user_context, path, plain_frame_number, buffer));
        if (!keeps_file || failed(status)) {
            return status;
        }
    }
    const bool redirected =
        has_setting(Setting::Dir) || has_setting(Setting::Format) || Text(path).find('{') < length_of(path);
    uint64_t call = 0;
    if (redirected || has_setting(Setting::Frames)) {
        with_lock(plain_paths.lock.word(), [&] { call = plain_paths.calls.next(path); });
    }
    const uint32_t frame = __atomic_load_n(&plain_frame_number, __ATOMIC_RELAXED);
    // Until the program says where its frames end, each call for a path counts as one.
    if (!keeps_file && !is_frame_selected(frame > 0 ? frame : call)) {
        return success();
    }
    return redirected ? write_redirected(caller, path, call, buffer) : write_plain_file(caller, path, nullptr, buffer);
}

hldump_status plain_dump(void *user_context, const char *path, halide_buffer_t *buffer) {
    return plain_dump({user_context, nullptr, nullptr, 0}, path, buffer);
}

int32_t halide_code_of(const hldump_status &status) {
    return !failed(status) ? 0 : status.code == HLDUMP_DEVICE_ERROR ? status.error : halide_dump_failed;
}

} // namespace

HLDUMP_PUBLIC void hldump_next_frame() {
    advance_plain_frame(plain_frame_number);
}

HLDUMP_PUBLIC int32_t hldump_debug_to_file_for_jit(void *user_context, const char *path, halide_buffer_t *buffer,
                                                   hldump_parallel_for parallel_for, char *message, size_t size) {
    return halide_code_of(plain_dump({user_context, parallel_for, message, size}, path, buffer));
}
