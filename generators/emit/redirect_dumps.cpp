#include "redirect_dumps.h"

#include "../hooks/lowered_names.h"
#include "../hooks/version_differences.h"
#include "../plan/log_pass.h"

namespace hldump::internal {
namespace {

class RedirectDumps : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Call *call) override {
        if (!call->is_intrinsic(Call::debug_to_file)) {
            return IRMutator::visit(call);
        }
        const auto [path, buffer] = dump_arguments(*call);
        const Expr user_context = Call::make(Handle(), Call::get_user_context, {}, Call::PureIntrinsic);
        return Call::make(Int(32), "hldump_debug_to_file", {user_context, path, buffer}, Call::Extern);
    }
};

struct RedirectingPass : IRMutator {
    using IRMutator::mutate;

    Stmt mutate(const Stmt &s) override {
        return logged("redirecting dumps", mutated(RedirectDumps(), s));
    }
};

} // namespace

void redirect_dumps(Pipeline &pipeline) {
    static RedirectingPass pass;
    for (const CustomLoweringPass &added : pipeline.custom_lowering_passes()) {
        if (added.pass == &pass) {
            return;
        }
    }
    pipeline.add_custom_lowering_pass(&pass, nullptr);
}

} // namespace hldump::internal
