// What the user says was meant: `--accept KIND[:FUNC]`.
#pragma once

#include "diagnose/check/check.h"

namespace hldump::tool {

// Refuses anything but KIND or KIND:FUNC.
Acceptance parse_acceptance(std::string_view text);
// "--accept inf:padded", as a shell takes it.
std::string accept_flag(const Acceptance &acceptance);

// Acceptances with their patterns matched to the names of stages and inputs. Any thread may ask.
class Accepted {
public:
    Accepted(const std::vector<Acceptance> &acceptances, const Frame *frames, size_t frame_count);

    // No kind stands for undecided values.
    bool covers(std::optional<FindingKind> kind, const std::string &name) const;
    bool covers(const Finding &finding) const;
    bool covers(const ir::Algorithm &algorithm, const eval::Culprit &culprit) const;
    bool mentions(FindingKind kind) const;

    // Those that accept nothing in the result.
    std::vector<Acceptance> unused_in(const CheckResult &result) const;

private:
    struct Rule {
        Acceptance acceptance;
        std::set<std::string> names;

        bool covers(std::optional<FindingKind> kind, const std::string &name) const {
            return acceptance.kind == kind && (acceptance.pattern.empty() || names.count(name) != 0);
        }
    };

    std::vector<Rule> rules_;
};

// The findings that a stage's values show by themselves, up to the first that is not accepted: the
// earlier of its first NaN and its first Inf, then the other, and then a disagreement.
std::vector<Finding> findings_in_values(const Frame &frame, const Stage &stage, const Faults &faults,
                                        const std::function<bool(FindingKind)> &is_accepted);

} // namespace hldump::tool
