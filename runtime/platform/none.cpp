// The hooks for bare metal: no files, environment or console until the program supplies them.

#include "host.h"
#include "spin_lock.cpp"

namespace {

constexpr int no_file_system = 38; // ENOSYS on Linux

[[maybe_unused]] inline bool names_standard_output(const char * /*path*/) {
    return false;
}

[[maybe_unused]] inline bool standard_error_joins_output() {
    return false;
}

[[maybe_unused]] inline const void *this_thread() {
    return nullptr;
}

[[maybe_unused]] inline void print_without_dying(HalidePrint print, void *user_context, const char *line) {
    print(user_context, line);
}

} // namespace

HLDUMP_PUBLIC int hldump_platform_open(hldump_file * /*file*/, const char * /*path*/, uint64_t /*size*/) {
    return no_file_system;
}

HLDUMP_PUBLIC int hldump_platform_publish(hldump_file * /*file*/) {
    return 0;
}

HLDUMP_PUBLIC int hldump_platform_close(hldump_file * /*file*/) {
    return 0;
}

HLDUMP_PUBLIC void hldump_platform_discard(hldump_file * /*file*/) {
}

HLDUMP_PUBLIC const char *hldump_platform_getenv(const char * /*name*/) {
    return nullptr;
}

HLDUMP_PUBLIC uint32_t hldump_platform_process_id() {
    return 0;
}

HLDUMP_PUBLIC const char *hldump_platform_error_text(int error) {
    return error == no_file_system ? "there are no files; define hldump_platform_open or use a sink" : nullptr;
}

HLDUMP_PUBLIC void hldump_platform_log(const char * /*line*/) {
}
