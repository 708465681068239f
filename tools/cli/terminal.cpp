#include "cli/terminal.h"

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

#include "cli/json_output.h"
#include "core/error.h"
#include "core/progress.h"

namespace hldump::tool {
namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point next_progress;
bool progress_showing = false;

bool is_smart_terminal(int descriptor) {
    const char *term = std::getenv("TERM");
    return isatty(descriptor) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

bool wants_colour(int descriptor) {
    const char *no_colour = std::getenv("NO_COLOR");
    return is_smart_terminal(descriptor) && (no_colour == nullptr || *no_colour == 0);
}

void show_progress(std::string_view task, uint64_t done, uint64_t total) {
    const Clock::time_point now = Clock::now();
    if (total > 1 && now >= next_progress) {
        next_progress = now + std::chrono::milliseconds(100);
        progress_showing = true;
        std::fputs(fmt::format("\r{} {}%\x1b[K", task, 100 * done / total).c_str(), stderr);
    }
}

void clear_progress() {
    if (std::exchange(progress_showing, false)) {
        std::fputs("\r\x1b[K", stderr);
    }
}

void print_diagnostic(const std::string &message, Tone tone) {
    clear_progress();
    Text text(wants_colour(STDERR_FILENO));
    text.line("hldump: " + message, tone);
    std::fputs(text.str().c_str(), stderr);
}

} // namespace

Terminal::Terminal(bool wants_json) : wants_json(wants_json), text(wants_colour(STDOUT_FILENO)) {
    if (is_smart_terminal(STDERR_FILENO)) {
        next_progress = Clock::now() + std::chrono::milliseconds(300);
        progress_listener = show_progress;
    }
}

void Terminal::warn(const std::string &warning) {
    constexpr size_t max_printed = 20;
    if (warnings.size() <= max_printed) {
        print_diagnostic("warning: " + (warnings.size() < max_printed ? warning : "and more, which --json lists"),
                         Tone::warning);
    }
    warnings.push_back(warning);
}

void Terminal::report_error(const std::string &error) const {
    print_diagnostic(error, Tone::bad);
    if (wants_json) {
        std::fputs(json_text({{"error", error}}).c_str(), stdout);
    }
}

void Terminal::report_damage() const {
    print_diagnostic(damage, Tone::bad);
}

void Terminal::print(const std::string &output) const {
    clear_progress();
    if (std::fwrite(output.data(), 1, output.size(), stdout) != output.size() || std::fflush(stdout) != 0) {
        fail("cannot write to standard output: {}", std::strerror(errno));
    }
}

} // namespace hldump::tool
