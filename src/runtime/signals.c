/*
 * Hides the stub areas from signal handlers. A stub has no frame table, and a moved instruction has
 * the wrong address, so a handler is shown the place in the program that the stub stands for.
 *
 * Each handler function gets a gate of its own for good. The kernel then holds all the state of
 * which signal goes where, which keeps sigaction() atomic and vfork harmless.
 */
#include "runtime/signals.h"

#include <string.h>

#include "runtime/heap/heap.h"
#include "runtime/hooks.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

typedef void signal_handler(int signal, siginfo_t *info, void *context);

static signal_handler *_Atomic handlers[SIGNAL_GATES];

static signal_handler *handler_behind(signal_handler *gate)
{
	uintptr_t number = ((uintptr_t)gate - (uintptr_t)arch_signal_gates) / SIGNAL_GATE_SIZE;

	return number < SIGNAL_GATES ? handlers[number] : gate;
}

static signal_handler *gate_for(signal_handler *handler)
{
	if ((void *)handler == SIG_DFL || (void *)handler == SIG_IGN ||
	    handler_behind(handler) != handler)
		return handler;
	for (unsigned number = 0; number < SIGNAL_GATES; number++) {
		signal_handler *seen = NULL;

		if (atomic_compare_exchange_strong(&handlers[number], &seen, handler) ||
		    seen == handler)
			return (signal_handler *)(arch_signal_gates + number * SIGNAL_GATE_SIZE);
	}
	return handler;
}

int hook_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction gated;

	if (action) {
		gated = *action;
		gated.sa_sigaction = gate_for(action->sa_sigaction);
	}

	int result = ORIGINAL(HOOK_SIGACTION, hook_sigaction)(signal, action ? &gated : NULL, old);
	if (result == 0 && old)
		old->sa_sigaction = handler_behind(old->sa_sigaction);
	return result;
}

/* As the kernel has it. */
struct disposition {
	signal_handler *handler;
	uintptr_t flags, restorer, mask;
};

/* If the program has set another meanwhile, we get to see that and put it back. */
static void replace_handler(int signal, signal_handler *(*replace)(signal_handler *))
{
	struct disposition known = { 0 }, wanted, found;

	SYS(SYS_rt_sigaction, signal, NULL, &known, sizeof(known.mask));
	for (found = known;;) {
		wanted = found;
		wanted.handler = replace(found.handler);
		if (memcmp(&wanted, &known, sizeof(known)) == 0 ||
		    SYS(SYS_rt_sigaction, signal, &wanted, &found, sizeof(known.mask)) ||
		    memcmp(&found, &known, sizeof(known)) == 0)
			return;
		known = wanted;
	}
}

void signals_set_gates(bool are_wanted)
{
	for (int signal = 1; signal < NSIG; signal++)
		replace_handler(signal, are_wanted ? gate_for : handler_behind);
}

struct place {
	uintptr_t pc, sp;
};

static struct place shown_for(struct place real)
{
	const struct module *module = module_with_stub_at(real.pc);

	if (!module || !module->plan->origins.count)
		return real;

	const struct plan_origin *origins = PLAN_ITEMS(module->plan, struct plan_origin, origins);
	size_t low = 0, high = module->plan->origins.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(origins[middle].stub <= real.pc - (uintptr_t)module->stubs ? &low : &high) =
			middle;
	}
	return (struct place){
		.pc = origins[low].original == ORIGIN_NONE ? (uintptr_t)arch_function_entry
		                                           : module->start + origins[low].original,
		.sp = real.sp + origins[low].stack_shift,
	};
}

uintptr_t signals_moved_copy(const struct module *module, uintptr_t pc)
{
	if (!module || !module->stubs)
		return pc;

	const struct plan_origin *origin = PLAN_ITEMS(module->plan, struct plan_origin, origins);
	for (const struct plan_origin *end = origin + module->plan->origins.count; origin < end;
	     origin++)
		if (origin->original == pc - module->start && origin->resumes_here)
			return (uintptr_t)module->stubs + origin->stub;
	return pc;
}

/* An alternate stack can lie anywhere, so its position would mislead the recorder. */
static void run_handler(signal_handler *handler, int signal, siginfo_t *info, ucontext_t *context)
{
	uintptr_t base = (uintptr_t)context->uc_stack.ss_sp, size = context->uc_stack.ss_size;
	bool changed_stack =
		(uintptr_t)context - base<size && * arch_context_sp(context) - base> size;

	if (changed_stack)
		writer_notice(NOTICE_HANDLER, stack_position((uintptr_t)context));
	enum heap_mark mark = heap_mark;

	heap_mark = MARK_OUTSIDE;
	handler(signal, info, context);
	heap_mark = mark;
	if (changed_stack)
		writer_notice(NOTICE_HANDLER_DONE, stack_position((uintptr_t)context));
}

void signals_deliver(int signal, siginfo_t *info, ucontext_t *context, unsigned gate,
                     const ucontext_t *kernel_context)
{
	/* A program that found the gate by a raw system call may chain to it with no context. */
	if (context != kernel_context) {
		handlers[gate](signal, info, context);
		return;
	}

	uintptr_t *pc = arch_context_pc(context), *sp = arch_context_sp(context);
	struct place real = { *pc, *sp }, shown = shown_for(real);

	*pc = shown.pc;
	*sp = shown.sp;
	if ((signal == SIGILL || signal == SIGFPE || signal == SIGTRAP) &&
	    (uintptr_t)info->si_addr == real.pc)
		info->si_addr = (void *)shown.pc;

	run_handler(handlers[gate], signal, info, context);

	if (*pc == shown.pc && *sp == shown.sp) {
		*pc = real.pc;
		*sp = real.sp;
	} else {
		/* It may have stepped over a faulting instruction, onto overwritten bytes. */
		*pc = signals_moved_copy(module_at(*pc), *pc);
	}
}
