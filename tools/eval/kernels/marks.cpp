#include "eval/kernels/marks.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace hldump::tool::eval {
namespace {

constexpr Mark last_event = (1U << event_bits) - 1;

Mark mark_for(size_t event, Gravity gravity) {
    return with_gravity(last_event - static_cast<Mark>(event), gravity);
}

size_t event_of(Mark mark) {
    return last_event - (mark & last_event);
}

} // namespace

void Events::restart(std::optional<Site> watched) {
    *this = {};
    watched_ = watched;
}

Mark Events::mark(const Site &site, Gravity gravity) {
    if (latest_ >= sites_.size() || !(sites_[latest_] == site)) {
        const auto [place, is_new] = shared_.try_emplace(site, sites_.size());
        if (is_new) {
            sites_.push_back(site);
        }
        latest_ = place->second;
    }
    return mark_for(latest_, gravity);
}

bool Events::wants_scene(const Site &site) const {
    constexpr size_t max_scenes = 200'000;
    return watched_ == site && scenes_.size() < max_scenes;
}

Mark Events::mark(const Site &site, Gravity gravity, Scene scene) {
    scenes_.emplace(sites_.size(), std::move(scene));
    sites_.push_back(site);
    latest_ = SIZE_MAX;
    return mark_for(sites_.size() - 1, gravity);
}

const Site &Events::site_of(Mark mark) const {
    return sites_[event_of(mark)];
}

const Scene *Events::scene_of(Mark mark) const {
    const auto found = scenes_.find(event_of(mark));
    return found == scenes_.end() ? nullptr : &found->second;
}

std::string reason_text(const Algorithm &algorithm, const Site &site) {
    constexpr size_t length = 60;
    const Func &func = algorithm.funcs[site.func];
    const Definition &definition = func.definitions[site.definition];
    const std::string &name = definition.nodes[site.node].name;
    const std::string place = expression_text(algorithm, definition, site.node, length) + " in " + func.name;
    switch (site.cause) {
    case Cause::nan:
        return fmt::format("the bound on {} cannot rule out a NaN", place);
    case Cause::inf:
        return fmt::format("the bound on {} cannot rule out an Inf", place);
    case Cause::overflow:
    case Cause::wrap:
        return place + " may overflow";
    case Cause::out_of_range:
        return place + " may be out of range";
    case Cause::unknown_function:
        return fmt::format("{} calls {}, which only the pipeline can compute", func.name, name);
    case Cause::undef:
        return func.name + " is partly undef";
    case Cause::unknown_domain:
        return fmt::format("the bounds of an RDom in {} are not known", func.name);
    case Cause::not_recorded:
        return fmt::format("the capture lacks values of {}", name);
    case Cause::uncertain_index:
        return fmt::format("rounding leaves too many places for {}", place);
    case Cause::wide_bound:
        return fmt::format("rounding leaves no useful bound on {}", place);
    case Cause::undefined_operation:
        return fmt::format("Halide does not define {} for its operands", place);
    case Cause::non_finite_operand:
    case Cause::infinite_argument:
        break;
    }
    return fmt::format("{} holds NaN or Inf", name);
}

} // namespace hldump::tool::eval
