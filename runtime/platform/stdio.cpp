// The hooks in ISO C alone. That cannot tell a device from a file or follow a link, so files are
// written in place.

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spin_lock.cpp"

namespace {

FILE *stream_of(const hldump_file *file) {
    return static_cast<FILE *>(file->sink.context);
}

// ISO C does not promise that a failure sets errno.
int last_error() {
    return errno != 0 ? errno : EIO;
}

int64_t write_to_stream(void *stream, const void *data, size_t size) {
    errno = 0;
    const size_t written = fwrite(data, 1, size, static_cast<FILE *>(stream));
    return written > 0 ? int64_t(written) : -last_error();
}

} // namespace

HLDUMP_PUBLIC int hldump_platform_open(hldump_file *file, const char *path, uint64_t /*size*/) {
    errno = 0;
    FILE *stream = fopen(path, "wb");
    if (stream == nullptr) {
        return last_error();
    }
    setvbuf(stream, nullptr, _IONBF, 0); // the runtime has its own buffer
    file->sink = {stream, write_to_stream, nullptr, nullptr};
    return 0;
}

HLDUMP_PUBLIC int hldump_platform_publish(hldump_file * /*file*/) {
    return 0;
}

HLDUMP_PUBLIC int hldump_platform_close(hldump_file *file) {
    errno = 0;
    return fclose(stream_of(file)) == 0 ? 0 : last_error();
}

HLDUMP_PUBLIC void hldump_platform_discard(hldump_file *file) {
    fclose(stream_of(file));
}

HLDUMP_PUBLIC const char *hldump_platform_getenv(const char *name) {
    return getenv(name);
}

HLDUMP_PUBLIC uint32_t hldump_platform_process_id() {
    return 0;
}

HLDUMP_PUBLIC const char *hldump_platform_error_text(int error) {
    return strerror(error);
}

HLDUMP_PUBLIC void hldump_platform_log(const char *line) {
    fputs(line, stderr);
}
