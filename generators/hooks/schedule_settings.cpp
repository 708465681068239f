#include "schedule_settings.h"

#include <sstream>

#include "version_differences.h"

namespace hldump::internal {
namespace {

// What replaces an Expr or a level is made while the old one lives, and so has another address.
std::string address_text(const void *address) {
    return std::to_string(reinterpret_cast<uintptr_t>(address));
}

// A Parameter makes a new Expr each time it is asked for a constraint that mentions itself.
std::string constraint_text(const Expr &constraint) {
    std::ostringstream text;
    if (constraint.defined()) {
        text << constraint;
    }
    return text.str();
}

} // namespace

Settings settings_of(const FuncSchedule &schedule) {
    Settings settings = {{"compute", address_text(contents_of(schedule.compute_level()))},
                         {"store", address_text(contents_of(schedule.store_level()))},
                         {"hoist_storage", address_text(contents_of(hoist_level_of(schedule)))},
                         {"store_in", std::to_string(int(schedule.memory_type()))},
                         {"memoize", std::to_string(int(schedule.memoized()))},
                         {"async", std::to_string(int(schedule.async()))},
                         {"ring_buffer", address_text(ring_buffer_of(schedule).get())}};
    for (size_t i = 0; i < schedule.bounds().size(); i++) {
        settings["bound " + std::to_string(i)] = schedule.bounds()[i].var;
    }
    for (size_t i = 0; i < schedule.estimates().size(); i++) {
        settings["estimate " + std::to_string(i)] = schedule.estimates()[i].var;
    }
    for (const StorageDim &dimension : schedule.storage_dims()) {
        settings["reorder_storage"] += dimension.var + ' ';
        settings["fold_storage " + dimension.var] = address_text(dimension.fold_factor.get());
        settings["align_storage " + dimension.var] = address_text(dimension.alignment.get());
        settings["bound_storage " + dimension.var] = address_text(dimension.bound.get());
    }
    return settings;
}

Settings settings_of(const StageSchedule &schedule) {
    Settings settings = {
        {"allow_race_conditions", std::to_string(int(schedule.allow_race_conditions()))},
        {"atomic", std::to_string(int(schedule.atomic()) + int(schedule.override_atomic_associativity_test()))},
        {"compute_with", address_text(contents_of(schedule.fuse_level().level))}};
    for (const Split &split : schedule.splits()) {
        if (split.split_type != Split::RenameVar) {
            settings["split " + loop_replaced_by(split)] = "";
        }
    }
    for (const Dim &loop : schedule.dims()) {
        settings["reorder"] += loop.var + ' ';
        settings["name " + loop.var] = "";
        settings["kind " + loop.var] = std::to_string(int(loop.for_type));
        settings["device " + loop.var] = std::to_string(int(loop.device_api));
        settings["partition " + loop.var] = partition_of(loop);
    }
    for (size_t i = 0; i < schedule.prefetches().size(); i++) {
        settings["prefetch " + std::to_string(i)] = schedule.prefetches()[i].name;
    }
    return settings;
}

Settings settings_of(const Parameter &parameter) {
    if (!parameter.is_buffer()) {
        return {};
    }
    Settings settings = {{"set_host_alignment", std::to_string(parameter.host_alignment())}};
    for (int d = 0; d < parameter.dimensions(); d++) {
        settings["set_min " + std::to_string(d)] = constraint_text(parameter.min_constraint(d));
        settings["set_extent " + std::to_string(d)] = constraint_text(parameter.extent_constraint(d));
        settings["set_stride " + std::to_string(d)] = constraint_text(parameter.stride_constraint(d));
    }
    return settings;
}

} // namespace hldump::internal
