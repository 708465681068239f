// All that runs beside the Halide compiler, as one translation unit.

#include "hooks/lowering_hook.cpp"
#include "hooks/lowering_target.cpp"
#include "hooks/marker_links.cpp"
#include "hooks/markers.cpp"

#include "algorithm/describe_algorithm.cpp"
#include "algorithm/describe_schedule.cpp"
#include "algorithm/flatten_exprs.cpp"

#include "plan/plan_capture.cpp"
#include "plan/study_slides.cpp"
#include "plan/study_windows.cpp"

#include "clip/find_needs.cpp"
#include "clip/find_reachable.cpp"
#include "clip/late_expr.cpp"
#include "clip/query_extern_stage.cpp"

#include "emit/allocations.cpp"
#include "emit/attach.cpp"
#include "emit/find_ring_slot.cpp"
#include "emit/inject_records.cpp"
#include "emit/redirect_dumps.cpp"
#include "emit/runtime_calls.cpp"
#include "emit/work_out_layout.cpp"
