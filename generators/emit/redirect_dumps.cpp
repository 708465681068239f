#include "redirect_dumps.h"

namespace hldump::internal {
namespace {

class DirectDumps : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Call *call) override {
        if (!call->is_intrinsic(Call::debug_to_file)) {
            return IRMutator::visit(call);
        }
        const Expr user_context = Call::make(Handle(), Call::get_user_context, {}, Call::PureIntrinsic);
        return Call::make(Int(32), "hldump_debug_to_file", {user_context, call->args.front(), call->args.back()},
                          Call::Extern);
    }
};

} // namespace

void call_hldump_directly(Pipeline &pipeline) {
    static DirectDumps pass;
    for (const CustomLoweringPass &added : pipeline.custom_lowering_passes()) {
        if (added.pass == &pass) {
            return;
        }
    }
    pipeline.add_custom_lowering_pass(&pass, nullptr);
}

} // namespace hldump::internal
