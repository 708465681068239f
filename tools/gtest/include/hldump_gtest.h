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

// Matches a Halide::Buffer, a Halide::Runtime::Buffer or a halide_buffer_t.
class MatchesGolden {
public:
    using is_gtest_matcher = void;

    explicit MatchesGolden(std::string golden, Tolerance tolerance = {})
        : golden_(std::move(golden)), tolerance_(tolerance) {
    }

    bool MatchAndExplain(const halide_buffer_t &buffer, std::ostream *out) const {
        try {
            const std::string difference = diff_with_golden(buffer, golden_, tolerance_);
            if (out != nullptr && !difference.empty()) {
                *out << "where A is the golden and B the buffer:\n" << difference;
            }
            return difference.empty();
        } catch (const std::exception &error) {
            // Merely not matching would let Not(MatchesGolden(...)) pass.
            ADD_FAILURE() << error.what();
            return false;
        }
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
    std::string golden_;
    Tolerance tolerance_;
};

} // namespace hldump

#endif
