#include "runtime/heap/walk.h"

#include <errno.h>

#include "runtime/heap/rules.h"
#include "runtime/slots.h"
#include "runtime/sys.h"

enum {
	WORD = sizeof(uintptr_t),
	MAX_CHECKS_PER_STEP = 4,
	MAX_GUESSED_FRAME = 1 << 16,
};

_Atomic uint32_t walk_epoch;

/* The kernel reads the new mask before it finds that the request makes no sense. */
__attribute__((noinline)) static bool enter_page(struct walk *walk, uintptr_t page)
{
	uintptr_t none = 0;
	uintptr_t *known = walk->known_pages ? &walk->known_pages[page % KNOWN_PAGES] : &none;

	if (*known != page &&
	    SYS(SYS_rt_sigprocmask, -1, page * ARCH_PAGE_SIZE, NULL, sizeof(uint64_t)) != -EINVAL)
		return false;
	walk->page = *known = page;
	return true;
}

/* Ends the walk, and returns 0, if there is no such word. */
static inline uintptr_t load(struct walk *walk, uintptr_t address)
{
	uintptr_t page = address / ARCH_PAGE_SIZE;

	if (!page || address % WORD || (page != walk->page && !enter_page(walk, page))) {
		walk->is_over = true;
		return 0;
	}

	struct check check = { (const uintptr_t *)address, *(const volatile uintptr_t *)address };

	if (walk->checks)
		walk->checks[walk->check_count] = check;
	walk->check_count++;
	return check.value;
}

/* Read only when a frame needs it: elsewhere it is any variable, and would spoil the checks. */
static inline uintptr_t frame_pointer(struct walk *walk)
{
	if (walk->fp_address) {
		walk->frame.fp = load(walk, walk->fp_address);
		walk->fp_address = 0;
		walk->has_first_fp_gone = true;
	}
	walk->used_first_fp |= !walk->has_first_fp_gone;
	return walk->frame.fp;
}

static inline void step_to(struct walk *walk, uintptr_t cfa, uintptr_t fp_below_cfa)
{
	if (cfa <= walk->frame.sp) {
		walk->is_over = true;
		return;
	}
	walk->frame.sp = cfa;
	walk->frame.pc = load(walk, cfa - ARCH_ENTRY_FRAME_SIZE);
	walk->fp_address = fp_below_cfa ? cfa - fp_below_cfa : walk->fp_address;
}

/* The address that a rule names, or 0 if it needs a register that is not followed. */
static uintptr_t address_by(struct walk *walk, struct frame_rule rule, uintptr_t cfa)
{
	if (rule.kind == RULE_AT_CFA)
		return cfa + rule.offset;
	if (rule.kind != RULE_REGISTER && rule.kind != RULE_AT_REGISTER)
		return 0;
	if (rule.base == ARCH_DWARF_STACK_POINTER)
		return walk->frame.sp + rule.offset;
	return rule.base == ARCH_DWARF_FRAME_POINTER ? frame_pointer(walk) + rule.offset : 0;
}

static void step_by_row(struct walk *walk, const struct frame_row *row, bool is_signal_frame)
{
	uintptr_t cfa = address_by(walk, row->cfa, 0);

	if (row->cfa.kind == RULE_AT_REGISTER)
		cfa = load(walk, cfa);
	if (!cfa || row->return_address.kind == RULE_REGISTER) {
		walk->is_over = true;
		return;
	}

	uintptr_t pc = load(walk, address_by(walk, row->return_address, cfa));

	if (row->frame_pointer.kind != RULE_UNCHANGED)
		walk->fp_address = address_by(walk, row->frame_pointer, cfa);
	walk->frame.sp = cfa;
	/* An interrupted instruction is found like a call that ends just inside it. */
	walk->frame.pc = pc + (is_signal_frame && !slot_of_thunk(pc));
}

/* Generated code has no frame tables, but mostly keeps a frame pointer. */
static void step_by_guess(struct walk *walk)
{
	uintptr_t fp = frame_pointer(walk);

	if (fp - walk->frame.sp < MAX_GUESSED_FRAME)
		step_to(walk, fp + 2 * WORD, 2 * WORD);
	else
		walk->is_over = true;
}

__attribute__((noinline)) static void step_unusually(struct walk *walk)
{
	struct frame_row row;
	bool is_signal_frame;

	if (rules_find_row(walk->frame.pc, &row, &is_signal_frame))
		step_by_row(walk, &row, is_signal_frame);
	else
		step_by_guess(walk);
}

unsigned walk_frames(struct walk *walk, uint64_t *locations, unsigned room)
{
	uint32_t epoch = atomic_load_explicit(&walk_epoch, memory_order_acquire);
	unsigned count = 0;

	while (count < room && !walk->is_over && walk->frame.pc &&
	       walk->check_count + MAX_CHECKS_PER_STEP <= WALK_MAX_CHECKS) {
		const struct slot *slot = slot_of_thunk(walk->frame.pc);

		if (slot) {
			walk->frame.sp += arch_thunk_frame_size(walk->frame.pc);
			walk->frame.pc = slot->return_address;
		}

		union step step = rules_step(walk->frame.pc, epoch);

		locations[count] = step.location;
		count += step.location != 0;
		if (step.kind == STEP_FROM_SP)
			step_to(walk, walk->frame.sp + step.cfa_offset * WORD,
			        step.fp_below_cfa * WORD);
		else if (step.kind == STEP_FROM_FP)
			step_to(walk, frame_pointer(walk) + step.cfa_offset * WORD,
			        step.fp_below_cfa * WORD);
		else if (step.kind == STEP_UNUSUAL)
			step_unusually(walk);
		else
			walk->is_over = true;
	}
	return count;
}
