/* Each instruction form is decoded, and then run both where it is and after being moved. */
#include <string.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "runner.h"

#define CODE(text) (const uint8_t *)(text), sizeof(text) - 1
#define COUNT(array) (int)(sizeof(array) / sizeof(*(array)))

/* One mapping stands for a module, linked at LINKED, and its stub area. */
enum {
	LINKED = 0x400000,
	CELL = 0x40,    /* a long that the code may use */
	HELPER = 0x60,  /* a function that returns its return address */
	POINTER = 0x70, /* to the helper */
	STUBS = 0x1000,
	MAPPING_SIZE = 0x2000,
};

#define RETURN_1 "\xb8\x01\x00\x00\x00\xc3"
#define RETURN_2 "\xb8\x02\x00\x00\x00\xc3"

/* The instruction at `moved` is the one under test. */
static const struct form {
	const char *name;
	const uint8_t *code;
	size_t size, moved;
} forms[] = {
	{ "lea 5(%rdi),%rax", CODE("\x48\x8d\x47\x05\xc3"), 0 },
	{ "mov cell(%rip),%rax", CODE("\x48\x8b\x05\x39\x00\x00\x00\xc3"), 0 },
	{ "lea cell(%rip),%rax", CODE("\x48\x8d\x05\x39\x00\x00\x00\xc3"), 0 },
	{ "addb $7,cell(%rip)", CODE("\x80\x05\x39\x00\x00\x00\x07" RETURN_1), 0 },
	{ "movl $imm32,cell(%rip)", CODE("\xc7\x05\x36\x00\x00\x00\x01\x02\x03\x04" RETURN_1), 0 },
	{ "lock xadd %edi,cell(%rip)", CODE("\xf0\x0f\xc1\x3d\x38\x00\x00\x00\x89\xf8\xc3"), 0 },
	{ "pshufd $0,cell(%rip),%xmm0",
	  CODE("\x66\x0f\x70\x05\x37\x00\x00\x00\x00\x66\x48\x0f\x7e\xc0\xc3"), 0 },
	{ "push cell(%rip)", CODE("\xff\x35\x3a\x00\x00\x00\x58\xc3"), 0 },
	{ "short jz", CODE("\x85\xff\x74\x06" RETURN_1 RETURN_2), 2 },
	{ "long jnz", CODE("\x85\xff\x0f\x85\x06\x00\x00\x00" RETURN_1 RETURN_2), 2 },
	{ "jz with a hint", CODE("\x85\xff\x3e\x74\x06" RETURN_1 RETURN_2), 2 },
	{ "jrcxz", CODE("\xe3\x06" RETURN_1 RETURN_2), 0 },
	{ "jecxz", CODE("\x67\xe3\x06" RETURN_1 RETURN_2), 0 },
	{ "loop", CODE("\xe2\x06" RETURN_1 "\x48\x89\xc8\xc3"), 0 },
	{ "short jmp", CODE("\xeb\x06" RETURN_1 RETURN_2), 0 },
	{ "long jmp", CODE("\xe9\x06\x00\x00\x00" RETURN_1 RETURN_2), 0 },
	{ "jmp *pointer(%rip)", CODE("\xe8\x01\x00\x00\x00\xc3\xff\x25\x64\x00\x00\x00"), 6 },
	{ "call helper", CODE("\xe8\x5b\x00\x00\x00\xc3"), 0 },
	{ "addr32 call helper", CODE("\x67\xe8\x5a\x00\x00\x00\xc3"), 0 },
	{ "call to the next instruction", CODE("\xe8\x00\x00\x00\x00\x58\xc3"), 0 },
	{ "call *pointer(%rip)", CODE("\xff\x15\x6a\x00\x00\x00\xc3"), 0 },
	{ "call *%rsi", CODE("\xff\xd6\xc3"), 0 },
	{ "notrack call *(%rdx)", CODE("\x3e\xff\x12\xc3"), 0 },
	{ "rep ret", CODE("\x89\xf8\xf3\xc3"), 2 },
};

static struct instruction decode(const uint8_t *code, size_t size, uint64_t address)
{
	struct instruction instruction;

	ck_assert(instruction_decode(bytes_of(code, size), address, &instruction));
	return instruction;
}

static void add_to(uint8_t *at, size_t size, uint64_t amount)
{
	uint64_t value = 0;

	memcpy(&value, at, size);
	value += amount;
	memcpy(at, &value, size);
}

static void install(uint8_t *module, const struct snippet *snippet)
{
	memcpy(module + STUBS + snippet->at, snippet->bytes, snippet->size);
	for (uint32_t i = 0; i < snippet->fixup_count; i++) {
		uint8_t *at = module + STUBS + snippet->fixups[i].at;

		if (snippet->fixups[i].kind == FIXUP_TO_MODULE)
			add_to(at, 4, -STUBS);
		else
			add_to(at, 8, (uintptr_t)module);
	}
}

/* Leaves traps where the instruction was, but for a hop to its copy. */
static void move(uint8_t *module, const struct form *form)
{
	struct instruction instruction =
		decode(form->code + form->moved, form->size - form->moved, LINKED + form->moved);
	struct snippet moved = { .module_start = LINKED };

	emit_moved(&moved, &instruction, PLACE_UNCHANGED);
	install(module, &moved);

	struct snippet back = { .at = moved.size, .module_start = LINKED };

	emit_jump(&back, form->moved + instruction.size);
	install(module, &back);

	struct plan_patch island = { .at = CELL - 8 }, hop = { .at = form->moved };

	patch_with_jump(&island, 0);
	add_to(island.written + island.link, 4, STUBS);
	patch_with_short_jump(&hop, island.at);
	memset(module + hop.at, ARCH_TRAP_BYTE, instruction.size);
	memcpy(module + island.at, island.written, island.written_size);
	memcpy(module + hop.at, hop.written, hop.written_size);
}

struct outcome {
	long result, cell;
};

static struct outcome run(uint8_t *module, long argument)
{
	long (*function)(long, void *, void *, long) = (void *)module;
	struct outcome outcome = { .cell = 0x1122334455667788 };

	memcpy(module + CELL, &outcome.cell, sizeof(long));
	outcome.result = function(argument, module + HELPER, module + POINTER, argument);
	memcpy(&outcome.cell, module + CELL, sizeof(long));
	return outcome;
}

START_TEST(a_moved_instruction_does_the_same)
{
	const struct form *form = &forms[_i];
	uint8_t *module = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
	                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint8_t *helper = module + HELPER;
	const long arguments[] = { 0, 1, 2, 1L << 32 };
	struct outcome before[COUNT(arguments)];

	ck_assert_ptr_ne(module, MAP_FAILED);
	memcpy(module, form->code, form->size);
	memcpy(helper, CODE("\x48\x8b\x04\x24\xc3")); /* mov (%rsp),%rax; ret */
	memcpy(module + POINTER, &helper, sizeof(helper));
	for (int i = 0; i < COUNT(arguments); i++)
		before[i] = run(module, arguments[i]);

	move(module, form);
	for (int i = 0; i < COUNT(arguments); i++) {
		struct outcome after = run(module, arguments[i]);

		ck_assert_msg(after.result == before[i].result && after.cell == before[i].cell,
		              "%s differs for %ld", form->name, arguments[i]);
	}
	munmap(module, MAPPING_SIZE);
}
END_TEST

static const struct stack_use {
	const char *name;
	const uint8_t *code;
	size_t size;
	enum stack_base base;
	int offset, growth;
} stack_uses[] = {
	{ "mov (%rsp),%rax", CODE("\x48\x8b\x04\x24"), BASE_STACK_POINTER, 0, 0 },
	{ "mov 8(%rbp),%rax", CODE("\x48\x8b\x45\x08"), BASE_FRAME_POINTER, 8, 0 },
	{ "vmovq 24(%rsp),%xmm0", CODE("\xc5\xfa\x7e\x44\x24\x18"), BASE_STACK_POINTER, 24, 0 },
	{ "pop %rdi", CODE("\x5f"), BASE_STACK_POINTER, 0, -8 },
	{ "push %r12", CODE("\x41\x54"), BASE_NONE, 0, 8 },
	{ "sub $0x148,%rsp", CODE("\x48\x81\xec\x48\x01\x00\x00"), BASE_NONE, 0, 0x148 },
	{ "add $-128,%rsp", CODE("\x48\x83\xc4\x80"), BASE_NONE, 0, 128 },
	{ "sub $8,%r12", CODE("\x49\x83\xec\x08"), BASE_NONE, 0, 0 },
	{ "mov (%r12),%rax", CODE("\x49\x8b\x04\x24"), BASE_NONE, 0, 0 },
	{ "mov 8(%r13),%rax", CODE("\x49\x8b\x45\x08"), BASE_NONE, 0, 0 },
	{ "mov (%rsp,%r12),%rax", CODE("\x4a\x8b\x04\x24"), BASE_NONE, 0, 0 },
	{ "lea (%rsp),%rax", CODE("\x48\x8d\x04\x24"), BASE_NONE, 0, 0 },
	{ "lock orq $0,(%rsp)", CODE("\xf0\x48\x83\x0c\x24\x00"), BASE_NONE, 0, 0 },
};

START_TEST(uses_of_the_stack_are_recognised)
{
	const struct stack_use *use = &stack_uses[_i];
	struct instruction instruction = decode(use->code, use->size, LINKED);

	ck_assert_msg(instruction.size == use->size && instruction.stack_base == use->base &&
	                      instruction.stack_offset == use->offset &&
	                      instruction.stack_growth == use->growth,
	              "%s is misread", use->name);
}
END_TEST

START_TEST(what_depends_on_its_place_is_fixed)
{
	ck_assert(decode(CODE("\xff\x54\x24\x08"), LINKED).is_fixed);         /* call *8(%rsp) */
	ck_assert(decode(CODE("\xff\x1f"), LINKED).is_fixed);                 /* lcall *(%rdi) */
	ck_assert(decode(CODE("\xc7\xf8\x10\x00\x00\x00"), LINKED).is_fixed); /* xbegin */
	ck_assert(decode(CODE("\x67\x8b\x05\x00\x00\x00\x00"), LINKED).is_fixed); /* (%eip) */
}
END_TEST

START_TEST(cut_and_invalid_instructions_are_refused)
{
	struct instruction instruction;

	ck_assert(!instruction_decode(bytes_of(CODE("\xe8\x00\x00")), LINKED, &instruction));
	ck_assert(!instruction_decode(bytes_of(CODE("\x06")), LINKED, &instruction));
	ck_assert(!instruction_decode(bytes_of(NULL, 0), LINKED, &instruction));
}
END_TEST

START_TEST(a_moved_call_says_where_the_stack_pointer_is_off)
{
	struct instruction call = decode(CODE("\xe8\x10\x00\x00\x00"), LINKED + 4);
	struct snippet moved = { .at = 0x100, .module_start = LINKED };
	const int shifts[] = { 8, 0, 8 };

	emit_moved(&moved, &call, PLACE_UNCHANGED);
	ck_assert_uint_eq(moved.step_count, COUNT(shifts));
	for (int i = 0; i < COUNT(shifts); i++) {
		ck_assert_uint_eq(moved.steps[i].original, 4);
		ck_assert_int_eq(moved.steps[i].stack_shift, shifts[i]);
	}
}
END_TEST

START_TEST(a_patch_in_place_of_a_call_is_one_instruction_of_its_size)
{
	struct plan_patch nop = { 0 }, call = { .at = 0x20 };

	patch_with_nop(&nop, _i);
	patch_with_call(&call, 0x300, _i);
	ck_assert(decode(nop.written, _i, 0).is_nop);
	ck_assert_int_eq(decode(nop.written, _i, 0).size, _i);
	ck_assert_int_eq(decode(call.written, _i, call.at).size, _i);
	ck_assert_uint_eq(decode(call.written, _i, call.at).target, 0x300);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_moved_instruction_does_the_same, 0, COUNT(forms));
	tcase_add_loop_test(tests, uses_of_the_stack_are_recognised, 0, COUNT(stack_uses));
	tcase_add_test(tests, what_depends_on_its_place_is_fixed);
	tcase_add_test(tests, cut_and_invalid_instructions_are_refused);
	tcase_add_test(tests, a_moved_call_says_where_the_stack_pointer_is_off);
	tcase_add_loop_test(tests, a_patch_in_place_of_a_call_is_one_instruction_of_its_size,
	                    ARCH_JUMP_SIZE, PATCH_MAX_WRITTEN + 1);
}
