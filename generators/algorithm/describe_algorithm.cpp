#include "describe_algorithm.h"

#include "describe_schedule.h"
#include "find_gpus.h"
#include "flatten_exprs.h"
#include "json_text.h"

namespace hldump::internal {
namespace {

std::string describe_stage(const Definition &definition, const std::string &source, const GpuApis &gpus,
                           const DescribedDefinition *written) {
    json::Object object = describe_definition(definition).object;
    if (!source.empty()) {
        object.set("source", json::quoted(source));
    }
    if (!gpus.empty()) {
        object.set("gpus", json::list(gpus, json::quoted));
    }
    if (written != nullptr) {
        object.set("written", written->object.text());
    }
    return object.text();
}

std::string describe_extern(const Function &function) {
    std::vector<std::string> funcs, inputs;
    for (const ExternFuncArgument &argument : function.extern_arguments()) {
        if (argument.is_func()) {
            funcs.push_back(Function(argument.func).name());
        } else if (argument.is_buffer()) {
            inputs.push_back(argument.buffer.name());
        } else if (argument.is_image_param()) {
            inputs.push_back(argument.image_param.name());
        }
    }
    return json::Object()
        .set("name", json::quoted(function.extern_function_name()))
        .set("funcs", json::list(funcs, json::quoted))
        .set("inputs", json::list(inputs, json::quoted))
        .text();
}

std::string describe_func(const Function &function, const std::vector<Function> &outputs, const Wrapping &wrapping,
                          const SourceLines &lines, std::vector<std::string> sources, const std::vector<GpuApis> &gpus,
                          const WrittenUpdates &written) {
    const auto is_it = [&](const Function &output) { return output.name() == function.name(); };
    const auto output = std::find_if(outputs.begin(), outputs.end(), is_it);
    const bool is_output = output != outputs.end();
    sources.resize(function.updates().size() + 1);
    const FuncSchedule &schedule = function.schedule();
    const bool is_inline = !is_output && schedule.compute_level().is_inlined();
    json::Object object;
    object.set("name", json::quoted(function.name()))
        .set("args", json::list(function.args(), json::quoted))
        .set("types", json::list(function.output_types(), [](Type type) { return json::quoted(name_of_type(type)); }))
        .flag("output", is_output)
        .flag("inlined", is_inline && function.can_be_inlined())
        .flag("may_slide", !is_output && !(schedule.store_level() == schedule.compute_level()))
        .set("schedule", describe_schedule(function, is_output, wrapping, lines));
    if (is_output && outputs.size() > 1) {
        object.set("position", std::to_string(output - outputs.begin()));
    }
    if (!wrapping.wrapped.empty()) {
        object.set("wraps", json::quoted(wrapping.wrapped));
    }
    if (function.has_extern_definition()) {
        if (!sources[0].empty()) {
            object.set("source", json::quoted(sources[0]));
        }
        return object.set("extern", describe_extern(function)).text();
    }
    std::vector<std::string> definitions = {describe_stage(function.definition(), sources[0], gpus[0], nullptr)};
    for (const Definition &update : function.updates()) {
        const size_t index = definitions.size();
        const auto form = written.find({function.name(), index - 1});
        definitions.push_back(
            describe_stage(update, sources[index], gpus[index], form != written.end() ? &form->second : nullptr));
    }
    return object.set("definitions", json::list(definitions)).text();
}

// A clone, or an autoscheduler's inlining, can take a Func that an update read as written out of the pipeline.
void forget_unreadable(const std::vector<std::string> &order, WrittenUpdates &written) {
    for (auto form = written.begin(); form != written.end();) {
        const std::string &reader = form->first.first;
        const auto end = std::find(order.begin(), order.end(), reader);
        const auto is_known = [&](const std::string &name) {
            return name == reader || std::find(order.begin(), end, name) != end;
        };
        const std::set<std::string> &reads = form->second.funcs_read;
        form = std::all_of(reads.begin(), reads.end(), is_known) ? std::next(form) : written.erase(form);
    }
}

} // namespace

std::string describe_algorithm(const Rehearsal &rehearsal, const SourceLines &sources, WrittenUpdates written) {
    forget_unreadable(rehearsal.order, written);
    const Environment &env = rehearsal.env;
    const std::map<std::string, std::vector<GpuApis>> gpus = find_gpus(rehearsal);
    std::map<std::string, Wrapping> wrappings = find_wrappings(env);
    const auto describe = [&](const std::string &name) {
        // A clone was written where its original was.
        const auto lines = sources.by_func.find(sources.by_func.count(name) > 0 ? name : wrappings[name].wrapped);
        return '\n' + describe_func(env.at(name), rehearsal.outputs, wrappings[name], sources,
                                    lines != sources.by_func.end() ? lines->second : std::vector<std::string>(),
                                    gpus.at(name), written);
    };
    json::Object lines;
    for (const auto &[place, hash] : sources.hashes) {
        lines.set(place.c_str(), json::quoted(hash));
    }
    return json::Object()
               .set("version", "2")
               .set("halide", std::to_string(halide_major))
               .set("funcs", json::list(rehearsal.order, describe))
               .set("arguments", describe_arguments(rehearsal, sources))
               .set("lines", lines.text())
               .text() +
           '\n';
}

} // namespace hldump::internal
