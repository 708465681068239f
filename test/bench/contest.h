// A benchmark in which several writers take turns, so that all meet the same machine.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "hldump.h"

namespace bench {

struct Settings {
    std::map<std::string, std::string> folders; // "disk" and "tmpfs"
    int rounds = 9;
    bool peers = true;
};
inline Settings settings;

struct Entrant {
    std::string name;
    std::function<double()> run; // returns its seconds
    int most_rounds = 1 << 30;   // fewer for the slow ones
};

// Median seconds by entrant, for each contest in the order run.
using Medians = std::map<std::string, double>;
inline std::vector<std::pair<std::string, Medians>> results;

inline double timed(const std::function<void()> &work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline void check(bool ok, const std::string &what) {
    if (!ok) {
        throw std::runtime_error(what + " failed");
    }
}

inline void check(const hldump_status &status) {
    char text[512];
    check(status.code == HLDUMP_OK, hldump_status_text(&status, text, sizeof text));
}

// Times one write to a path where there is no file, or where there is one just like it.
inline double timed_write(const std::string &path, const std::function<double()> &write, bool over_existing = false) {
    if (over_existing) {
        write();
    }
    const double seconds = write();
    std::filesystem::remove(path);
    return seconds;
}

// The limit: one write of the same number of bytes to a new file.
inline double time_limit(const std::string &folder, const void *data, size_t size) {
    const std::string path = folder + "/limit";
    return timed_write(path, [&] {
        return timed([&] {
            const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
            check(write(file, data, size) == ssize_t(size) && close(file) == 0, "writing " + path);
        });
    });
}

// The same, with the fewest calls that make the file appear whole or not at all.
inline double time_atomic_limit(const std::string &folder, const void *data, size_t size) {
    const std::string path = folder + "/limit";
    return timed_write(path, [&] {
        return timed([&] {
            const int file = open(folder.c_str(), O_WRONLY | O_TMPFILE, 0666);
            const auto link = [&](int from, const std::string &name, int flags) {
                return linkat(from, name.c_str(), AT_FDCWD, path.c_str(), flags) == 0;
            };
            // The first way is quicker, but before Linux 6.10 only for root.
            check(write(file, data, size) == ssize_t(size) &&
                      (link(file, "", AT_EMPTY_PATH) ||
                       link(AT_FDCWD, "/proc/self/fd/" + std::to_string(file), AT_SYMLINK_FOLLOW)) &&
                      close(file) == 0,
                  "writing " + path);
        });
    });
}

// Google Benchmark shows the first entrant's time, with each median in milliseconds as a counter.
inline void add_contest(const std::string &name, int rounds,
                        const std::function<std::vector<Entrant>(Medians &)> &enter) {
    const auto run = [=](benchmark::State &state) {
        Medians medians;
        const std::vector<Entrant> entrants = enter(medians);
        std::map<std::string, std::vector<double>> samples;
        for (int round = 0; state.KeepRunning(); round++) {
            // Whoever follows a slow writer finds cold caches, so the order rotates.
            for (size_t turn = 0; turn < entrants.size(); turn++) {
                const Entrant &entrant = entrants[(turn + round) % entrants.size()];
                if (round < entrant.most_rounds) {
                    samples[entrant.name].push_back(entrant.run());
                }
            }
            state.SetIterationTime(samples[entrants[0].name].back());
        }
        state.counters.insert(medians.begin(), medians.end()); // such as sizes, which came with the entrants
        for (auto &[entrant, seconds] : samples) {
            std::sort(seconds.begin(), seconds.end());
            medians[entrant] = seconds[seconds.size() / 2];
            state.counters[entrant] = 1000 * medians[entrant];
        }
        results.emplace_back(name, medians);
    };
    benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(rounds)->UseManualTime()->Unit(benchmark::kMillisecond);
}

void add_dump_contests();
void add_compression_contests();
void add_capture_contests();

void print_tables();

} // namespace bench
