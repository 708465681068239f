// EXPECT_THAT(buffer, hldump::MatchesGolden("golden/blur.tiff")). Link hldump::gtest, and
// GoogleMock 1.11 or later.
#ifndef HLDUMP_GTEST_H
#define HLDUMP_GTEST_H

#include <exception>
#include <ostream>
#include <utility>

#include <gmock/gmock.h>

#include "hldump_golden.h"

namespace hldump {

// Matches a Halide::Buffer, a Halide::Runtime::Buffer, a halide_buffer_t or the path of a capture.
class MatchesGolden {
public:
    using is_gtest_matcher = void;

    // `accept` is for a capture, as diff_with_golden says.
    explicit MatchesGolden(std::string golden, Tolerance tolerance = {}, std::vector<std::string> accept = {})
        : golden_(std::move(golden)), tolerance_(tolerance), accept_(std::move(accept)) {
    }

    bool MatchAndExplain(const halide_buffer_t &buffer, std::ostream *out) const {
        return matches([&] { return diff_with_golden(buffer, golden_, tolerance_); }, "buffer", out);
    }

    bool MatchAndExplain(const std::string &capture, std::ostream *out) const {
        return matches([&] { return diff_with_golden(capture, golden_, tolerance_, accept_); }, "capture", out);
    }

    template<typename Buffer, typename = decltype(std::declval<const Buffer &>().raw_buffer())>
    bool MatchAndExplain(const Buffer &buffer, std::ostream *out) const {
        return MatchAndExplain(*buffer.raw_buffer(), out);
    }

    void DescribeTo(std::ostream *out) const {
        *out << "matches " << golden_;
    }
    void DescribeNegationTo(std::ostream *out) const {
        *out << "does not match " << golden_;
    }

private:
    template<typename Compare>
    bool matches(const Compare &compare, const char *noun, std::ostream *out) const {
        try {
            const std::string difference = compare();
            if (out != nullptr && !difference.empty()) {
                *out << "where A is the golden and B the " << noun << ":\n" << difference;
            }
            return difference.empty();
        } catch (const std::exception &error) {
            // Merely not matching would let Not(MatchesGolden(...)) pass.
            ADD_FAILURE() << error.what();
            return false;
        }
    }

    std::string golden_;
    Tolerance tolerance_;
    std::vector<std::string> accept_;
};

} // namespace hldump

#endif
