// Runs instrumented AOT pipelines for a script. Each argument is a step:
//   corners, camera, layer   one call; corners' image is one level brighter each time
//   large                    corners on an image whose stages overflow the capture's buffers
//   threads                  four calls of corners at once, beside one of camera
//   plain                    a call of the corner detector that has debug_to_file calls instead
//   dump:PATH                one debug_to_file call
//   load:PATH                one call of a shared library's `pipeline`, which has only outputs
//   NAME=value, next, end, sink   hldump_set, hldump_next_frame, hldump_end_capture, and a capture to stdout
//   fail, die, fork          a call that fails, a call that is killed partway, and a call in a child process

#include <dlfcn.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "HalideBuffer.h"
#include "camera_instrumented.h"
#include "corners.h"
#include "corners_instrumented.h"
#include "hldump.h"
#include "layer_instrumented.h"
#include "support/debug_to_file.h"
#include "support/test_buffer.h"

using Halide::Runtime::Buffer;

namespace {

template<typename T>
Buffer<T> pattern(const std::vector<int> &extents, int offset = 0) {
    Buffer<T> buffer(extents);
    for (size_t i = 0; i < buffer.number_of_elements(); i++) {
        buffer.data()[i] = T(i * i % 199 + offset);
    }
    return buffer;
}

int call_corners(decltype(corners) *pipeline = corners_instrumented, int height = 150) {
    static std::atomic<int> calls;
    Buffer<float> response(300, height);
    return pipeline(pattern<uint8_t>({300, height}, calls++), 16, response);
}

int call_camera() {
    Buffer<uint8_t> rgb(70, 40, 3);
    return camera_instrumented(pattern<uint16_t>({70, 40}), 64, 512, 384, rgb);
}

int call_layer() {
    Buffer<float> activations(5, 4, 3, 2);
    return layer_instrumented(pattern<float>({7, 4, 3, 2}), pattern<float>({7, 5}), pattern<float>({7, 5}),
                              pattern<float>({5}), activations);
}

int call_on_threads() {
    std::atomic<int> result = 0;
    std::vector<std::thread> threads(5);
    for (std::thread &thread : threads) {
        thread = std::thread(
            [&result, first = &thread == threads.data()] { result |= first ? call_camera() : call_corners(); });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    return result;
}

// The second parallel loop is the one over tiles, and its first task is the first row of them.
int die_after_first_tiles() {
    halide_set_custom_do_par_for([](void *context, halide_task_t task, int min, int size, uint8_t *closure) {
        static int loops = 0;
        if (++loops == 2) {
            task(context, min, closure);
            raise(SIGKILL);
        }
        return halide_default_do_par_for(context, task, min, size, closure);
    });
    return call_corners();
}

int call_loaded(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (library == nullptr) {
        return std::fputs(dlerror(), stderr), 1;
    }
    const auto *metadata =
        reinterpret_cast<const halide_filter_metadata_t *(*)()>(dlsym(library, "pipeline_metadata"))();
    std::vector<Buffer<>> outputs(metadata->num_arguments);
    std::vector<void *> arguments;
    for (size_t i = 0; i < outputs.size(); i++) {
        outputs[i] = Buffer<>(metadata->arguments[i].type, 37, 26);
        arguments.push_back(outputs[i].raw_buffer());
    }
    return reinterpret_cast<int (*)(void **)>(dlsym(library, "pipeline_argv"))(arguments.data());
}

int call_in_child() {
    if (fork() == 0) {
        std::exit(call_layer());
    }
    int status = 0;
    wait(&status);
    return status;
}

int run(const std::string &step) {
    const size_t equals = step.find('=');
    const hldump_sink to_stdout = {
        nullptr, [](void *, const void *data, size_t size) { return int64_t(write(1, data, size)); }, nullptr, nullptr};
    Buffer<float> wrong_type(300, 150);
    return equals != std::string::npos   ? hldump_set(step.substr(0, equals).c_str(), step.c_str() + equals + 1).code
           : step.rfind("dump:", 0) == 0 ? test::debug_to_file(step.c_str() + 5, pattern<int16_t>({3, 2}))
           : step.rfind("load:", 0) == 0 ? call_loaded(step.c_str() + 5)
           : step == "corners"           ? call_corners()
           : step == "large"             ? call_corners(corners_instrumented, 2000)
           : step == "plain"             ? call_corners(corners)
           : step == "camera"            ? call_camera()
           : step == "layer"             ? call_layer()
           : step == "threads"           ? call_on_threads()
           : step == "die"               ? die_after_first_tiles()
           : step == "fork"              ? call_in_child()
           : step == "fail"              ? corners_instrumented(wrong_type, 16, wrong_type)
           : step == "sink"              ? hldump_capture_to_sink(&to_stdout).code
           : step == "next"              ? (hldump_next_frame(), 0)
           : step == "end"               ? (hldump_end_capture(), 0)
                                         : 100;
}

} // namespace

int main(int argc, char **argv) {
    // Some versions of Halide print to standard output.
    halide_set_custom_print([](void *, const char *text) { std::fputs(text, stderr); });
    // Memory that nothing wrote reads as NaN.
    halide_set_custom_malloc(
        [](void *context, size_t size) { return std::memset(halide_default_malloc(context, size), 0xFF, size); });
    for (int i = 1; i < argc; i++) {
        if (run(argv[i]) != 0) {
            return 1;
        }
    }
    return 0;
}
