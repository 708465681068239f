/* For Windows. Dumps a buffer whose second half cannot be read, and dies of it. */

#include <windows.h>

#include "HalideRuntime.h"
#include "hldump.h"

static LONG WINAPI die(EXCEPTION_POINTERS *exception) {
    (void)exception;
    return TerminateProcess(GetCurrentProcess(), 3);
}

int main(void) {
    enum { size = 32 << 20 };
    halide_dimension_t every_other = {0, size / 2, 2, 0};
    halide_buffer_t buffer = {0};
    buffer.host =
        VirtualAlloc(VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS), size / 2, MEM_COMMIT, PAGE_READWRITE);
    buffer.type.code = halide_type_uint;
    buffer.type.bits = 8;
    buffer.type.lanes = 1;
    buffer.dimensions = 1;
    buffer.dim = &every_other;
    AddVectoredExceptionHandler(1, die);
    return hldump_debug_to_file(NULL, "doubled.npy", &buffer);
}
