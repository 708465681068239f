// Halide's halide_debug_to_file is weak like ours, and of two weak definitions the first wins in
// silence. This strong one makes hldump win in any link order.

#include "halide_signature.h"
#include "include/hldump.h"

#if HLDUMP_HALIDE_MAJOR >= 18
extern "C" int32_t halide_debug_to_file(void *user_context, const char *filename, halide_buffer_t *buf) {
#else
extern "C" int32_t halide_debug_to_file(void *user_context, const char *filename, int32_t /*type_code*/,
                                        halide_buffer_t *buf) {
#endif
    return hldump_debug_to_file(user_context, filename, buf);
}
