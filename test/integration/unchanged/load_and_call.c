// Calls a function of a library. Both are named by the arguments, and nothing here knows of Halide.

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void (*function)(void) = NULL;
    *(void **)&function = library != NULL ? dlsym(library, argv[2]) : NULL;
    if (function == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    function();
    return 0;
}
