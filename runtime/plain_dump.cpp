// One debug_to_file call.

#include "io/log.h"

namespace {

hldump_status plain_dump(void *user_context, const char *path, halide_buffer_t *buffer) {
    hldump_options options = HLDUMP_OPTIONS_INIT;
    options.user_context = user_context;
    const hldump_status status = hldump_write(path, buffer, &options);
    report(user_context, status);
    return status;
}

} // namespace
