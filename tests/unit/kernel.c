/* kernel.c: the parts of --kernel that need no kernel. */
#include "kernel/tracepoints.h"
#include "record/kernel/thread.h"
#include "runner.h"

enum {
	STACK = 0x40000,
	IRQ_STACK = 0x80000,
};

static const char format[] =
	"name: sample\nID: 77\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:short small;\toffset:8;\tsize:2;\tsigned:1;\n"
	"\tfield:char comm[2];\toffset:10;\tsize:2;\tsigned:1;\n"
	"\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"%s\", __print_symbolic(REC->small, { -2, \"MINUS\" }, { 0x10, \"HEX\" })\n";

START_TEST(a_tracepoint_is_read_by_its_format_and_never_past_its_end)
{
	AUTO(kernel_tracepoint) tracepoint = kernel_tracepoint_parse("a:sample", format);
	const uint8_t record[] = { 0xfe, 0xff, 's', 'h', 16, 0, 4, 0, '/', 'a', 'b', 0 };
	struct value values[PWIRE_MAX_FIELDS];

	ck_assert_uint_eq(tracepoint->number, 77);
	ck_assert_uint_eq(tracepoint->extent.fixed_size, 16);
	ck_assert_uint_eq(tracepoint->extent.last_locator, 12);
	ck_assert_uint_eq(tracepoint_size(tracepoint->extent, 4 << 16 | 16), 8 + sizeof(record));
	kernel_tracepoint_values(tracepoint, bytes_of(record, sizeof(record)), values);
	ck_assert_str_eq(field_label(tracepoint->type->fields, values[0].word), "MINUS");
	ck_assert_str_eq(field_label(tracepoint->type->fields, 16), "HEX");
	ck_assert_uint_eq(values[1].word, 2 << FIELD_SIZE_SHIFT);
	ck_assert_uint_eq(values[2].word, 3 << FIELD_SIZE_SHIFT);
	ck_assert_mem_eq(values[2].data, "/ab", 3);
	kernel_tracepoint_values(tracepoint, bytes_of(record, sizeof(record) - 2), values);
	ck_assert_uint_eq(values[2].word, 2 << FIELD_SIZE_SHIFT | FIELD_IS_CUT);
}
END_TEST

START_TEST(a_record_reaches_to_the_end_of_a_relative_fields_data)
{
	const char *fields = "\tfield:__rel_loc char[] path;\toffset:8;\tsize:4;\tsigned:1;\n"
			     "\tfield:short small;\toffset:12;\tsize:2;\tsigned:1;\n";
	AUTO(kernel_tracepoint) tracepoint = kernel_tracepoint_parse("a:relative", fields);
	const uint8_t record[] = { 2, 0, 4, 0, 7, 0, '/', 'a', 'b', 0 };
	struct value values[PWIRE_MAX_FIELDS];

	ck_assert_uint_eq(tracepoint->extent.last_locator, 8);
	ck_assert_uint_eq(tracepoint_size(tracepoint->extent, 4 << 16 | 2), 8 + sizeof(record));
	kernel_tracepoint_values(tracepoint, bytes_of(record, sizeof(record)), values);
	ck_assert_uint_eq(values[0].word, 3 << FIELD_SIZE_SHIFT);
	ck_assert_mem_eq(values[0].data, "/ab", 3);
}
END_TEST

/* A capital letter enters that function, a small one returns from it, and a digit is a position. */
static const struct {
	const char *records, *steps;
	size_t missed;
} stories[] = {
	{ "A9 B8 b8 a9", "AB))", 0 },
	{ "b8 a9 A9 a9", "A)", 0 },           /* calls that began before the tracing */
	{ "A9 A8 a9", "AA?)", 1 },            /* the inner return of a recursion is missed */
	{ "A9 a8 a9", "A)", 0 },              /* its inner entry is */
	{ "A9 B8 A9 a9", "AB??A)", 2 },       /* the stack shows that both are over */
	{ "A9 B9 b9 a9", "AB))", 0 },         /* a tail call */
	{ "A5 I9 i9 B4 b4 a5", "AI)B))", 0 }, /* I and J are on the interrupts' stack */
	{ "I9 J8 A5 a5", "IJ??A)", 2 },
};

START_TEST(calls_are_paired_by_their_place_on_the_stack)
{
	g_autoptr(GString) steps = g_string_new(NULL);
	g_autoptr(GString) told = g_string_new(NULL);
	g_auto(GStrv) words = g_strsplit(stories[_i].records, " ", -1);
	struct kernel_thread thread = { .stack = STACK, .steps = steps };
	size_t missed = 0;

	for (char **word = words; *word; word++) {
		char function = g_ascii_toupper(**word);
		struct kernel_call_record call = {
			{ .type = function == **word ? KERNEL_ENTRY : KERNEL_RETURN,
			  .id = function },
			(function < 'I' ? STACK : IRQ_STACK) + (*word)[1],
		};

		missed += kernel_thread_take(&thread, &call.record);
	}
	for (size_t at = 0; at < steps->len; at += sizeof(struct kernel_record)) {
		const struct kernel_record *step = (const void *)(steps->str + at);

		g_string_append_c(told, step->type == STEP_ENTER ? step->id
		                        : step->id == OP_RETURN  ? ')'
		                                                 : '?');
	}
	ck_assert_str_eq(told->str, stories[_i].steps);
	ck_assert_uint_eq(missed, stories[_i].missed);
	g_free(thread.calls);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_tracepoint_is_read_by_its_format_and_never_past_its_end);
	tcase_add_test(tests, a_record_reaches_to_the_end_of_a_relative_fields_data);
	tcase_add_loop_test(tests, calls_are_paired_by_their_place_on_the_stack, 0,
	                    G_N_ELEMENTS(stories));
}
