#include <cstdio>

#include "contest.h"

namespace {

void print_help() {
    std::puts("  --disk=DIR     where to write, on a disk file system (default: here)\n"
              "  --tmpfs=DIR    the same on tmpfs (default: /dev/shm)\n"
              "  --rounds=N     samples for each median (default: 9)\n"
              "  --no-peers     only hldump and the limit, which is much quicker\n"
              "  --benchmark_filter=REGEX, --benchmark_list_tests and Google Benchmark's other options");
}

} // namespace

int main(int argc, char **argv) {
    using bench::settings;
    benchmark::Initialize(&argc, argv, print_help);
    settings.folders = {{"disk", "."}, {"tmpfs", "/dev/shm"}};
    for (int i = 1; i < argc; i++) {
        const std::string argument = argv[i];
        const std::string option = argument.substr(0, argument.find('=')),
                          value = argument.substr(argument.find('=') + 1);
        if (option == "--disk" || option == "--tmpfs") {
            settings.folders[option.substr(2)] = value;
        } else if (option == "--rounds" && std::atoi(value.c_str()) > 0) {
            settings.rounds = std::atoi(value.c_str());
        } else if (option == "--no-peers") {
            settings.peers = false;
        } else {
            std::fprintf(stderr, "%s is not one of:\n", argv[i]);
            print_help();
            return 2;
        }
    }

    int status = 0;
    for (auto &[place, folder] : settings.folders) {
        folder += "/hldump-bench-" + std::to_string(getpid());
    }
    try {
        for (const auto &[place, folder] : settings.folders) {
            std::filesystem::create_directory(folder);
        }
        bench::add_dump_contests();
        bench::add_compression_contests();
        bench::add_capture_contests();
        benchmark::RunSpecifiedBenchmarks();
        bench::print_tables();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        status = 1;
    }
    for (const auto &[place, folder] : settings.folders) {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }
    return status;
}
