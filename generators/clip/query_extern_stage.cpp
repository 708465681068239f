#include "query_extern_stage.h"

namespace hldump::internal {
namespace {

// Stands for no bound where a query is refused, and leaves room for arithmetic.
constexpr int far_away = 1 << 24;

// With no host, and with no region unless `box` has one.
Expr query_buffer(const Function &function, int element, const Box &box, Lets &lets) {
    BufferBuilder builder;
    builder.type = function.output_types()[element];
    builder.dimensions = function.dimensions();
    for (const Interval &interval : box.bounds) {
        builder.mins.push_back(interval.min);
        builder.extents.push_back(interval.max - interval.min + 1);
    }
    return lets.bind(builder.build());
}

// The stage may write its answer into any buffer that it is given.
Expr copy_of_input(const std::string &name, int dimensions, Lets &lets) {
    const auto stack = [](const Type &type, const Expr &bytes) {
        return Call::make(type, Call::alloca, {bytes}, Call::Intrinsic);
    };
    const Type buffer = type_of<halide_buffer_t *>();
    const Expr header = stack(buffer, Call::make(Int(32), Call::size_of_halide_buffer_t, {}, Call::Intrinsic));
    const Expr shape = stack(type_of<halide_dimension_t *>(), int(sizeof(halide_dimension_t)) * dimensions);
    return lets.bind(
        Call::make(buffer, Call::buffer_init_from_buffer, {header, shape, buffer_named(name)}, Call::Extern));
}

bool can_query(const Function &function, const Box &box, const Target &target) {
    const std::vector<ExternFuncArgument> &arguments = function.extern_arguments();
    const auto is_available = [](const ExternFuncArgument &argument) {
        return !argument.is_expr() || in_terms_of_arguments(argument.expr).defined();
    };
    return std::all_of(box.bounds.begin(), box.bounds.end(), std::mem_fn(&Interval::is_bounded)) &&
           std::all_of(arguments.begin(), arguments.end(), is_available) && !target.has_feature(Target::MSAN);
}

} // namespace

std::map<std::string, Box> query_extern_stage(const Function &function, const Need &need, const Plan &plan,
                                              Lets &lets) {
    std::map<std::string, Box> reads;
    // At root, Halide's own query has no overhang in it.
    if (function.schedule().compute_level().is_root() || !can_query(function, need.box, plan.target)) {
        return reads;
    }
    std::vector<Expr> arguments;
    std::vector<std::pair<Function, Expr>> answers;
    for (const ExternFuncArgument &argument : function.extern_arguments()) {
        if (argument.is_expr()) {
            arguments.push_back(in_terms_of_arguments(argument.expr));
        } else if (argument.is_image_param()) {
            arguments.push_back(copy_of_input(argument.image_param.name(), argument.image_param.dimensions(), lets));
        } else if (argument.is_buffer()) {
            arguments.push_back(copy_of_input(argument.buffer.name(), argument.buffer.dimensions(), lets));
        } else {
            const Function producer(argument.func);
            for (int element = 0; element < producer.outputs(); element++) {
                arguments.push_back(query_buffer(producer, element, {}, lets));
            }
            answers.emplace_back(producer, *(arguments.end() - producer.outputs()));
        }
    }
    for (int element = 0; element < function.outputs(); element++) {
        arguments.push_back(query_buffer(function, element, need.box, lets));
    }
    const Expr succeeds = function.make_call_to_extern_definition(arguments, plan.target) == 0;
    const Expr answered = lets.bind(Call::make(
        Bool(), Call::if_then_else, {is_capturing() && need.live, succeeds, const_false()}, Call::Intrinsic));
    for (const auto &[producer, buffer] : answers) {
        Box box;
        for (int d = 0; d < producer.dimensions(); d++) {
            const Expr min = Call::make(Int(32), Call::buffer_get_min, {buffer, d}, Call::Extern);
            const Expr max = Call::make(Int(32), Call::buffer_get_max, {buffer, d}, Call::Extern);
            box.push_back({lets.bind(select(answered, min, -far_away)), lets.bind(select(answered, max, far_away))});
        }
        merge_boxes(reads[producer.name()], box);
    }
    return reads;
}

} // namespace hldump::internal
