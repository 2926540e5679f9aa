#include "runtime/heap/rules.h"

#include "protocol/heap.h"
#include "runtime/modules.h"

enum {
	WORD = sizeof(uintptr_t)
};

struct cached_step step_cache[1 << STEP_CACHE_BITS];

bool rules_find_row(uintptr_t pc, struct frame_row *row, bool *is_signal_frame)
{
	const struct module *module = module_at(pc - 1);
	struct frame_rules rules;
	struct fde fde;

	if (!module || !module_find_fde(module, pc - 1, &fde))
		return false;
	frame_rules_start(&rules, &fde, ARCH_DWARF_FRAME_POINTER);
	*row = *frame_rules_at(&rules, pc - 1);
	*is_signal_frame = fde.cie.is_signal_frame;
	return true;
}

static bool pack_row(const struct frame_row *row, union step *step)
{
	const struct frame_rule *cfa = &row->cfa, *fp = &row->frame_pointer;
	int32_t fp_offset = fp->kind == RULE_AT_CFA ? fp->offset : 0;

	step->cfa_offset = cfa->offset / WORD;
	step->fp_below_cfa = fp_offset / -WORD;
	return cfa->kind == RULE_REGISTER && step->cfa_offset * WORD == cfa->offset &&
	       (cfa->base == ARCH_DWARF_STACK_POINTER || cfa->base == ARCH_DWARF_FRAME_POINTER) &&
	       row->return_address.kind == RULE_AT_CFA &&
	       row->return_address.offset == -ARCH_ENTRY_FRAME_SIZE &&
	       (fp_offset ? step->fp_below_cfa * -WORD == fp_offset : fp->kind == RULE_UNCHANGED);
}

union step rules_find_step(uintptr_t pc)
{
	const struct module *module = module_at(pc - 1);
	union step step = { .kind = STEP_UNUSUAL, .location = LOCATION_UNKNOWN };
	struct frame_row row;
	struct fde fde;
	bool is_signal_frame;

	if (!module)
		return step;
	step.location = module == module_at((uintptr_t)rules_find_step)
	                        ? 0
	                        : module->plan->first_location + pc - module->start;
	if (!rules_find_row(pc, &row, &is_signal_frame)) {
		/* makecontext() makes up a return address that is the first byte of a function. */
		if (module_find_fde(module, pc, &fde)) {
			step.kind = STEP_OUTERMOST;
			step.location++;
		}
	} else if (row.return_address.kind == RULE_UNDEFINED) {
		step.kind = STEP_OUTERMOST;
	} else if (!is_signal_frame && pack_row(&row, &step)) {
		step.kind = row.cfa.base == ARCH_DWARF_STACK_POINTER ? STEP_FROM_SP : STEP_FROM_FP;
	}
	return step;
}
