// Runs the pipeline in each way that its arguments name, and prints one value each time.

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "ratios.h"

int main(int argc, char **argv) {
    Halide::Buffer<float> image(16, 8, "image"), result(16, 8);
    image.for_each_element([&](int x, int y) { image(x, y) = float(x + 1); });
    for (const std::string &way : std::vector<std::string>(argv + 1, argv + argc)) {
        if (way == "fork" && fork() != 0) {
            wait(nullptr);
        }
        Halide::Func output = ratios(image);
        const Halide::Var x("x"), y("y");
        output.vectorize(x, 4);
        output.bound(y, 0, 8);
        Halide::Stage(output).reorder(y, x);
        output.output_buffer().dim(0).set_min(0);
#if HALIDE_MAJOR >= 15
        if (way == "callable") {
            output.compile_to_callable({})(result);
        }
#endif
        if (way != "callable") {
            output.realize(result);
        }
        std::cout << result(0, 0) << std::endl;
        if (way == "abort") {
            std::abort();
        }
    }
}
