#include "find_gpus.h"

#include "describe_definition.h"

namespace hldump::internal {
namespace {

// The target may be a guess, and name no API.
std::string name_of_api(DeviceAPI api, const Target &target) {
    api = api == DeviceAPI::Default_GPU ? get_default_device_api_for_target(target) : api;
    const Target::Feature feature = target_feature_for_device_api(api);
    return feature == Target::FeatureEnd ? "unknown" : Target::feature_to_name(feature);
}

// Those of the loop over `var` and the loops around it, or of all loops if `var` is empty.
void add_gpu_loops(const Definition &definition, const std::string &var, const Target &target, GpuApis &apis) {
    bool is_around = var.empty();
    for (const Dim &loop : definition.schedule().dims()) {
        is_around = is_around || loop.var == var || ends_with(loop.var, '.' + var);
        if (is_around && (loop.for_type == ForType::GPUBlock || loop.for_type == ForType::GPUThread ||
                          loop.for_type == ForType::GPULane)) {
            apis.insert(name_of_api(loop.device_api, target));
        }
    }
    for (const Specialization &specialization : definition.specializations()) {
        add_gpu_loops(specialization.definition, var, target, apis);
    }
}

} // namespace

std::map<std::string, std::vector<GpuApis>> find_gpus(const Rehearsal &rehearsal) {
    std::map<std::string, std::vector<GpuApis>> found;
    std::map<std::string, GpuApis> around, of_callers;
    for (auto name = rehearsal.order.rbegin(); name != rehearsal.order.rend(); ++name) {
        const Function &function = rehearsal.env.at(*name);
        const LoopLevel &level = function.schedule().compute_level();
        GpuApis &outside = around[*name];
        if (level.is_inlined()) {
            outside = of_callers[*name];
        } else if (const auto parent = level.is_root() ? rehearsal.env.end() : rehearsal.env.find(level.func());
                   parent != rehearsal.env.end()) {
            outside = around[parent->first];
            for (const Definition &definition : all_definitions_of(parent->second)) {
                add_gpu_loops(definition, level.var().name(), rehearsal.target, outside);
            }
        }
        std::vector<GpuApis> &own = found[*name];
        GpuApis all;
        for (const Definition &definition : all_definitions_of(function)) {
            add_gpu_loops(definition, "", rehearsal.target, own.emplace_back(outside));
            all.insert(own.back().begin(), own.back().end());
        }
        for (const auto &called : all.empty() ? Environment() : find_direct_calls(function)) {
            of_callers[called.first].insert(all.begin(), all.end());
        }
    }
    return found;
}

} // namespace hldump::internal
