// What hldump takes for granted about Halide's internals. Each is checked where it is used, and a
// broken one stops compilation by name. To port to a new Halide, mend this folder until none does.
#pragma once

#include "halide_version.h"

namespace hldump::internal {

// Stops compilation as Halide does for a fault in a pipeline.
[[noreturn]] void refuse(const std::string &why);

struct Assumption {
    const char *name;
    const char *statement;

    std::string message(const std::string &evidence) const;

    void check(bool holds, const std::string &evidence) const {
        if (!holds) {
            refuse(message(evidence));
        }
    }
};

namespace assumes {

inline constexpr Assumption lowering_hook = {
    "lowering-hook", "Lowering begins by copying the Funcs, and passes each Expr in their schedules to a mutator that "
                     "turns a call to a Func into a call to its copy."};

inline constexpr Assumption target_queries = {
    "target-queries", "From Halide 19, the next mutator to meet those Exprs answers questions about the target."};

inline constexpr Assumption pass_order = {
    "pass-order", "The passes in hooks/rehearsal.cpp place and fold each Func as Halide's own lowering does."};

inline constexpr Assumption trace_arguments = {
    "trace-arguments", "A trace call has its Func, coordinates, event, parent and tag at known positions."};

inline constexpr Assumption markers = {
    "markers", "Tracing a Func's realizations binds a trace call around the pipeline and around each realization, "
               "and ends each production with a call that gives its region."};

inline constexpr Assumption bound_names = {
    "bound-names", "Around a production of f, the lets f.sN.x.min and f.sN.x.max bound definition N along x."};

inline constexpr Assumption realized_names = {
    "realized-names", "A realization's bounds are variables with _realized in their names, until it is folded."};

inline constexpr Assumption warm_up = {
    "warm-up", "To fill a sliding window, Halide either starts a loop early and guards consumers by its "
               ".loop_min.orig, or selects between the first iteration's bound and a likely one."};

inline constexpr Assumption storage_names = {
    "storage-names", "A Func is allocated under its own name, or as f.0, f.1 and so on if it has a Tuple."};

inline constexpr Assumption buffer_names = {
    "buffer-names", "The buffer of an argument b is the variable b.buffer, and its shape is b.min.N, b.extent.N and "
                    "b.stride.N."};

inline constexpr Assumption device_interfaces = {
    "device-interfaces", "A pipeline that uses a device calls a function named halide_*_device_interface."};

inline constexpr Assumption dump_arguments = {"dump-arguments",
                                              "The debug_to_file intrinsic has its path first and its buffer last."};

// "private-members": Func::pipeline() gives the Pipeline that a Func realizes, and Pipeline::contents is
// all that a Pipeline holds. pipeline_of.cpp does not compile otherwise.
//
// "called-through-slots": libHalide calls the functions in mangled_names.h through the dynamic linker.
// Where it does not, there are no source lines, and the injected libraries say that they cannot step in.

} // namespace assumes

// The names and positions that those rest on.
struct Conventions {
    size_t trace_name = 0, trace_coordinates = 2, trace_event = 6, trace_parent = 7;
    size_t trace_tag = HLDUMP_COMPILER_MAJOR >= 22 ? 11 : 10;
    std::string trace_function = Call::trace;
    std::string trace_id = ".trace_id";
    std::string type_tag = "func_type_and_dim:";
    std::string definition_number = ".s";
    std::string realized = "_realized";
    std::string original_loop_min = ".loop_min.orig", started_early = ".$n";
    Call::IntrinsicOp steady_bound = Call::likely_if_innermost;
    std::string tuple_element = ".";
    std::string buffer = ".buffer", buffer_min = ".min.", buffer_extent = ".extent.", buffer_stride = ".stride.";
    std::string device_interface = "_device_interface";
};

// Not const, so that the tests can break each in turn.
Conventions &conventions();

} // namespace hldump::internal
