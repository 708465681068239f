#include "diagnose/verdict.h"

namespace hldump::tool {

void Coverage::add_absent(const Stage &stage) {
    filtered += stage.absence_kind == Absence::filtered;
    not_stored += stage.absence_kind == Absence::not_stored;
}

void Verdict::add_gaps(const std::vector<Gap> &gaps, std::string_view side) {
    for (const Gap &gap : gaps) {
        const std::string text = gap.text(side);
        if (seen_.insert(text).second) {
            gaps_.push_back(text);
        }
        if (gap.kind == GapKind::damaged && damage_.empty()) {
            damage_ = text;
        }
        worst_ = std::max(worst_.value_or(gap.kind), gap.kind);
    }
}

bool Verdict::examine(const Frame &frame, const Stage &stage, const std::function<void()> &work) {
    try {
        work();
    } catch (const Error &error) {
        add_gaps({unreadable(frame, stage, error.what())});
        unreadable_.insert(&stage);
        return false;
    }
    return true;
}

Outcome Verdict::outcome() const {
    if (worst_ == GapKind::damaged) {
        return Outcome::trouble;
    }
    return has_findings_ || worst_ > accepted_ ? Outcome::unsound : Outcome::sound;
}

} // namespace hldump::tool
