/* calls.c: stands in for the entries of allocators, and decides which calls are the program's. */
#include "runtime/heap/events.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/stacks.h"
#include "runtime/modules.h"
#include "runtime/slots.h"
#include "runtime/sys.h"

THREAD_LOCAL enum heap_mark heap_mark;

/* The last block that an operator got from malloc(), which knows its size. */
static THREAD_LOCAL struct {
	uintptr_t address;
	size_t allocated;
} inner;

static bool has_replaced_operators;

struct hooked_call {
	struct arch_call *registers;
	const struct allocator_hook *hook;
	const struct arch_caller *caller;
};

ALWAYS_INLINE uintptr_t argument(struct hooked_call call, unsigned number)
{
	return number ? call.registers->arguments[number - 1] : 0;
}

ALWAYS_INLINE uintptr_t run_body(struct hooked_call call)
{
	typedef uintptr_t body(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
	const uintptr_t *in = call.registers->arguments;
	uintptr_t start = (uintptr_t)call.hook + offsetof(struct allocator_hook, usable_size);

	return ((body *)(start + call.hook->body))(in[0], in[1], in[2], in[3], in[4], in[5]);
}

/* Returns the block that it made, or 0. */
ALWAYS_INLINE uintptr_t run_allocation(struct hooked_call call)
{
	uintptr_t result = call.registers->result = run_body(call);

	if (call.hook->traits.role != ROLE_ALLOCATE_INTO)
		return result;
	return (int)result ? 0 : *(const uintptr_t *)argument(call, 1);
}

ALWAYS_INLINE size_t requested_size(struct hooked_call call)
{
	const struct allocator_traits *traits = &call.hook->traits;

	return argument(call, traits->size) * (traits->count ? argument(call, traits->count) : 1);
}

/* Until tcmalloc's constructor has run, this allocates, and answers 0. */
static size_t ask_usable_size(const struct allocator_hook *hook, uintptr_t address)
{
	uintptr_t start = (uintptr_t)hook + offsetof(struct allocator_hook, traits);
	enum heap_mark mark = heap_mark;

	heap_mark = MARK_IN_ALLOCATOR;

	size_t size = ((size_t(*)(uintptr_t))(start + hook->usable_size))(address);

	heap_mark = mark;
	return size;
}

ALWAYS_INLINE size_t allocated_size(struct hooked_call call, uintptr_t address, size_t requested)
{
	const size_t flag_bits = 7, is_mapped = 2;

	if (call.hook->traits.usable == USABLE_IN_GLIBC_HEADER) {
		size_t header = ((const size_t *)address)[-1];

		return (header & ~flag_bits) - (header & is_mapped ? 2 : 1) * sizeof(size_t);
	}
	if (call.hook->traits.usable == USABLE_BY_CALL)
		return ask_usable_size(call.hook, address) ?: requested;
	return inner.address == address && inner.allocated > requested ? inner.allocated
	                                                               : requested;
}

ALWAYS_INLINE struct heap_block describe(struct hooked_call call, uintptr_t address)
{
	unsigned alignment = call.hook->traits.alignment;
	size_t requested = requested_size(call);

	return (struct heap_block){
		.address = address,
		.requested = requested,
		.allocated = allocated_size(call, address, requested),
		.alignment =
			alignment == ALIGNED_TO_PAGE ? ARCH_PAGE_SIZE : argument(call, alignment),
	};
}

ALWAYS_INLINE void record(struct hooked_call call, enum heap_op op, enum heap_family family,
                          struct heap_block block)
{
	struct frame_state frame = arch_caller_frame(call.caller);
	struct held_stack stack = stack_hold(&frame);

	heap_write_block(op, family, stack.slot, block);
	stack_release(stack);
}

ALWAYS_INLINE void allocate(struct hooked_call call, enum heap_family family)
{
	uintptr_t address = run_allocation(call);

	if (!address)
		return;

	struct heap_block block = describe(call, address);

	record(call, HEAP_ALLOCATE, family, block);
	inner.address = family == FAMILY_BACKING ? address : 0;
	inner.allocated = block.allocated;
}

ALWAYS_INLINE void release(struct hooked_call call, enum heap_family family)
{
	if (argument(call, 1))
		record(call, HEAP_FREE, family,
		       (struct heap_block){ argument(call, 1), .requested = requested_size(call) });
	run_body(call);
}

static void resize(struct hooked_call call, enum heap_family freed_as, enum heap_family family)
{
	const struct allocator_traits *traits = &call.hook->traits;

	record(call, HEAP_RESIZE, freed_as, (struct heap_block){ .address = argument(call, 1) });

	uintptr_t address = run_allocation(call);
	bool frees =
		!argument(call, traits->size) || (traits->count && !argument(call, traits->count));

	record(call, address || frees ? HEAP_RESIZED : HEAP_UNCHANGED, family,
	       address ? describe(call, address) : (struct heap_block){ 0 });
}

/* An allocator maps memory for its threads and tables outside its entries too, as does libc. */
static bool is_called_by_allocator(struct hooked_call call)
{
	const struct slot *slot = slot_of_thunk(call.caller->pc);
	const struct module *module = module_at(slot ? slot->return_address : call.caller->pc);

	return module && module->plan->flags & PLAN_IS_ALLOCATOR;
}

static void record_mapping(struct hooked_call call, enum heap_op op, uintptr_t address, size_t size)
{
	record(call, op, FAMILY_MAPPING,
	       (struct heap_block){ address, size, whole_pages(size), 0 });
}

static void map(struct hooked_call call)
{
	int flags = argument(call, 4);
	uintptr_t address = call.registers->result = run_body(call);

	if ((void *)address == MAP_FAILED)
		return;
	if (flags & MAP_ANONYMOUS)
		record_mapping(call, HEAP_ALLOCATE, address, argument(call, 2));
	else if (flags & MAP_FIXED)
		record_mapping(call, HEAP_FREE, address, argument(call, 2));
}

static void remap(struct hooked_call call)
{
	record_mapping(call, HEAP_RESIZE, argument(call, 1), argument(call, 2));

	uintptr_t address = call.registers->result = run_body(call);

	record_mapping(call, (void *)address == MAP_FAILED ? HEAP_UNCHANGED : HEAP_RESIZED, address,
	               argument(call, 3));
}

static void unmap(struct hooked_call call)
{
	if (argument(call, 1) % ARCH_PAGE_SIZE == 0)
		record_mapping(call, HEAP_FREE, argument(call, 1), argument(call, 2));
	call.registers->result = run_body(call);
}

/* A call that is not recorded. When operator new runs short, the program's handler comes next. */
ALWAYS_INLINE void pass_on(struct hooked_call call)
{
	enum allocator_role role = call.hook->traits.role;

	if (role == ROLE_FREE) {
		run_body(call);
	} else if (role <= ROLE_ALLOCATE_INTO && heap_mark == MARK_IN_NEW) {
		uintptr_t address = run_allocation(call);

		if (!address)
			heap_mark = MARK_OUTSIDE;
		inner.allocated = address ? allocated_size(call, address, 0) : 0;
		inner.address = address;
	} else {
		if (role == ROLE_HANDLER)
			heap_mark = MARK_OUTSIDE;
		call.registers->result = run_body(call);
	}
}

__attribute__((noinline)) static void call_system(struct hooked_call call)
{
	enum allocator_role role = call.hook->traits.role;

	/* A child that has recorded nothing holds nothing. */
	if (role == ROLE_EXIT && process.generation && writer_tenure() != TENURE_GUEST)
		writer_notice(NOTICE_EXIT, 0);
	if (role >= ROLE_HANDLER || heap_mark != MARK_OUTSIDE || is_called_by_allocator(call)) {
		pass_on(call);
		return;
	}
	heap_mark = MARK_IN_ALLOCATOR;
	(role == ROLE_MAP ? map : role == ROLE_REMAP ? remap : unmap)(call);
	heap_mark = MARK_OUTSIDE;
}

void heap_call(struct arch_call *registers, const struct allocator_hook *hook,
               const struct arch_caller *caller)
{
	struct hooked_call call = { registers, hook, caller };
	enum allocator_role role = hook->traits.role;
	enum heap_family family = hook->traits.family, freed_as = family;
	enum heap_mark outer = heap_mark, mark = MARK_IN_ALLOCATOR;
	bool is_operator = !(family & FAMILY_MALLOC);

	if (outer == MARK_IN_REPLACED && !is_operator) {
		family = FAMILY_BACKING;
		freed_as = FAMILY_UNCHECKED;
	} else if (outer != MARK_OUTSIDE) {
		pass_on(call);
		return;
	} else if (is_operator && has_replaced_operators) {
		family = freed_as = FAMILY_REPLACED;
		mark = MARK_IN_REPLACED;
	} else if (is_operator) {
		mark = MARK_IN_NEW;
	}

	if (!heap_is_recording()) {
		pass_on(call);
	} else if (role >= ROLE_MAP) {
		call_system(call);
	} else {
		heap_mark = mark;
		if (role == ROLE_FREE)
			release(call, freed_as);
		else if (role == ROLE_RESIZE && argument(call, 1))
			resize(call, freed_as, family);
		else
			allocate(call, family);
		heap_mark = outer;
	}
}

void heap_abandon(void)
{
	heap_mark = MARK_OUTSIDE;
	stacks.is_busy = false;
}

_Unwind_Reason_Code heap_personality(int version, _Unwind_Action actions,
                                     _Unwind_Exception_Class kind,
                                     struct _Unwind_Exception *exception,
                                     struct _Unwind_Context *context)
{
	(void)version, (void)kind, (void)exception, (void)context;
	if (actions & _UA_CLEANUP_PHASE)
		heap_abandon();
	return _URC_CONTINUE_UNWIND;
}

void heap_add_module(const struct plan *plan, bool is_program)
{
	if (!(plan->flags & PLAN_TRACES_HEAP))
		return;
	heap_forget_code();
	has_replaced_operators |= !!(plan->flags & PLAN_REPLACES_NEW);
	if (is_program)
		heap_tell(HEAP_START);
	if (plan->flags & PLAN_MISSES_ALLOCATOR)
		heap_tell(HEAP_BLIND);
}

void heap_reset(bool is_calm)
{
	if (is_calm && session_era > 1)
		stacks_free_caches();
	has_replaced_operators = false;
	heap_forget_code();
}

void heap_forget_code(void)
{
	walk_epoch++;
}
