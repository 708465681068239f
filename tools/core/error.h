// How the tool's libraries refuse bad input.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hldump::tool {

class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template<typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Runs `work`, and puts "<context>: " before any refusal that it makes.
template<typename Work>
auto with_context(const std::string &context, const Work &work) {
    try {
        return work();
    } catch (const Error &error) {
        fail("{}: {}", context, error.what());
    }
}

inline uint64_t checked_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product) || product > uint64_t{1} << 62) {
        fail("the declared shape is too large for any file: its size overflows");
    }
    return product;
}

} // namespace hldump::tool
