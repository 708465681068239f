// A host that makes life hard for a capture. Each argument is a step; TAG is a number that marks a call.
//   run:TAG, require:TAG, complain:TAG, segfault:TAG   a call that is sound, fails a require, has an extern
//                            stage raise an error, or has it crash
//   handler, jump            an error handler that prints and returns, or prints and jumps out
//   together:N, failing:N    N threads make 4 calls each, all N inside the pipeline at once; sound, or not
//   fork:TAG, spawn:TAG      one call in a child, without or with an exec
//   exec                     the steps that follow, in a new image of this process
//   late:TAG                 one call from the last destructor
//   busy                     children dump, forked while another thread does
//   log, wait                a line to standard output and error; a line to output, then the end of input
//   dump:PATH, NAME=value, end, sink   debug_to_file, hldump_set, hldump_end_capture, a capture to stdout

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "HalideBuffer.h"
#include "hldump.h"
#include "troubled.h"

using Halide::Runtime::Buffer;

namespace {

enum Trouble { None, Complain, Segfault, Meet };
constexpr int width = 8;

pthread_barrier_t meeting;
std::jmp_buf after_error;
int late_tag = 0;

int call(int tag, Trouble trouble = None, int limit = width) {
    Buffer<float> input(width), output(width);
    input.fill(0);
    return troubled(input, tag, trouble, limit, output);
}

void fail_requirement(int tag) {
    if (setjmp(after_error) == 0) {
        call(tag, None, 0);
    }
}

int dump(const std::string &path) {
    Buffer<uint8_t> values(300, 300);
    values.fill(7);
    return hldump_debug_to_file(nullptr, path.c_str(), values);
}

void print_error(void * /*context*/, const char *message) {
    std::fprintf(stderr, "handled: %s\n", message);
}

void call_together(int count, int limit) {
    pthread_barrier_init(&meeting, nullptr, count);
    std::vector<std::thread> threads(count);
    for (int index = 0; index < count; index++) {
        threads[index] = std::thread([=] {
            for (int round = 0; round < 4; round++) {
                call(4 * index + round, Meet, limit);
            }
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

void in_child(const std::function<int()> &work) {
    if (fork() == 0) {
        alarm(20);
        std::exit(work());
    }
    if (int status = 0; wait(&status) < 0 || status != 0) {
        std::_Exit(3);
    }
}

// A sanitizer's allocator is not safe in such a child, so this avoids the heap.
void fork_while_busy() {
    static Buffer<uint8_t> values(300, 300);
    values.fill(7);
    static std::atomic<bool> done;
    const auto work = [] {
        hldump_set("HLDUMP_LIMIT", "none");
        return hldump_debug_to_file(nullptr, "busy{pid}.raw.gz", values);
    };
    std::thread other([&] {
        for (int dumps = 0; dumps < 500 && !done; dumps++) {
            work();
        }
    });
    for (int child = 0; child < 20; child++) {
        in_child([&] {
            const int result = work();
            hldump_end_capture();
            return std::_Exit(result), 0;
        });
    }
    done = true;
    other.join();
}

__attribute__((destructor(101))) void call_late() {
    if (late_tag != 0) {
        call(late_tag);
    }
}

void say(int descriptor, std::string_view line) {
    [[maybe_unused]] const ssize_t ignored = write(descriptor, line.data(), line.size());
}

void run(const std::string &step, const char *program) {
    const std::string name = step.substr(0, step.find_first_of(":="));
    const std::string value = step.substr(std::min(name.size() + 1, step.size()));
    const int number = std::atoi(value.c_str());
    const hldump_sink to_stdout = {
        nullptr, [](void *, const void *data, size_t size) { return int64_t(write(1, data, size)); }, nullptr, nullptr};
    const auto jump = [](void *context, const char *message) {
        print_error(context, message);
        std::longjmp(after_error, 1);
    };
    const std::map<std::string, std::function<void()>> steps = {
        {"run", [&] { call(number); }},
        {"require", [&] { fail_requirement(number); }},
        {"complain", [&] { call(number, Complain); }},
        {"segfault", [&] { call(number, Segfault); }},
        {"handler", [] { halide_set_error_handler(print_error); }},
        {"jump", [&] { halide_set_error_handler(jump); }},
        {"together", [&] { call_together(number, width); }},
        {"failing", [&] { call_together(number, 0); }},
        {"fork", [&] { in_child([&] { return call(number); }); }},
        {"spawn", [&] { in_child([&] { return execl(program, program, ("run:" + value).c_str(), nullptr); }); }},
        {"late", [&] { late_tag = number; }},
        {"busy", fork_while_busy},
        {"log", [] { say(1, "a line\n"), say(2, "a line\n"); }},
        {"wait", [] { say(1, "waiting\n"), std::getchar(); }},
        {"dump", [&] { dump(value); }},
        {"end", hldump_end_capture},
        {"sink", [&] { hldump_capture_to_sink(&to_stdout); }},
    };
    if (name.rfind("HLDUMP_", 0) == 0) {
        hldump_set(name.c_str(), value.c_str());
    } else {
        steps.at(name)();
    }
}

} // namespace

extern "C" int troubled_stage(halide_buffer_t *input, int trouble, halide_buffer_t *output) {
    if (input->is_bounds_query()) {
        input->dim[0] = output->dim[0];
        return 0;
    }
    if (trouble == Complain) {
        halide_error(nullptr, "the \"outside\" world is broken\n");
        return 7;
    }
    if (trouble == Segfault) {
        std::signal(SIGSEGV, SIG_DFL); // a sanitizer has its own
        std::raise(SIGSEGV);
    }
    if (trouble == Meet) {
        pthread_barrier_wait(&meeting);
    }
    Buffer<float>(*output).copy_from(Buffer<float>(*input));
    return 0;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (std::string_view(argv[i]) == "exec") {
            argv[i] = argv[0];
            return execv(argv[0], argv + i);
        }
        run(argv[i], argv[0]);
    }
    return 0;
}
