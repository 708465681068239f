// The one rule behind "clean" and "equal": all that was asked about was examined, and is sound.
#pragma once

#include <set>

#include "core/error.h"
#include "reader/lookup.h"

namespace hldump::tool {

enum class Outcome {
    sound,
    unsound, // a finding, or a gap
    trouble, // an input is damaged
};

// In stages, over all frames. What was left out on purpose is no gap.
struct Coverage {
    uint64_t examined = 0;
    uint64_t not_stored = 0;
    uint64_t filtered = 0;
    uint64_t unselected = 0;
    uint64_t one_sided = 0; // only one of two runs has values

    void add_absent(const Stage &stage);
};

class Verdict {
public:
    // Gaps up to the kind `accepted` are listed, but do not count against the outcome.
    explicit Verdict(std::optional<GapKind> accepted = std::nullopt) : accepted_(accepted) {
    }

    // `side` is "A" or "B", where there are two inputs.
    void add_gaps(const std::vector<Gap> &gaps, std::string_view side = "");
    void add_finding() {
        has_findings_ = true;
    }

    // Runs `work`, which reads the stage. If that fails, it adds a gap and returns false.
    bool examine(const Frame &frame, const Stage &stage, const std::function<void()> &work);
    bool could_read(const Stage &stage) const {
        return unreadable_.count(&stage) == 0;
    }

    Outcome outcome() const;
    bool is_sound() const {
        return outcome() == Outcome::sound;
    }
    // "clean", "faulty" or "inconclusive"
    const char *name() const {
        return is_sound() ? "clean" : has_findings_ ? "faulty" : "inconclusive";
    }
    bool has_gaps_beyond(GapKind kind) const {
        return worst_ > kind;
    }
    const std::vector<std::string> &gaps() const {
        return gaps_;
    }
    // The first gap that makes the outcome trouble.
    const std::string &damage() const {
        return damage_;
    }

    Coverage coverage;

private:
    std::optional<GapKind> accepted_, worst_;
    bool has_findings_ = false;
    std::vector<std::string> gaps_;
    std::set<std::string> seen_;
    std::set<const Stage *> unreadable_;
    std::string damage_;
};

} // namespace hldump::tool
