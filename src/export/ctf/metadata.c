#include "export/ctf/metadata.h"

#include <inttypes.h>

#include "base/units.h"
#include "present/call_fields.h"

static const char preamble[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
	"typealias integer { size = 64; align = 8; signed = true; } := s64;\n"
	"typealias integer { size = 64; align = 8; signed = false; base = 16; } := address;\n"
	"typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real;\n"
	"trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; "
	"};\n"
	"env { tracer_name = \"probewire\"; };\n";

static const char layout[] =
	"typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; }"
	" := time;\n"
	"stream {\n"
	"\tpacket.context := struct { time timestamp_begin; time timestamp_end; u64 content_size;\n"
	"\t\tu64 packet_size; u32 pid; u32 tid; string thread; };\n"
	"\tevent.header := struct { u32 id; time timestamp; };\n"
	"};\n"
	"event { id = 0; name = \"func_entry\"; fields := struct { string name; string how; }; };\n"
	"event { id = 1; name = \"func_exit\"; fields := struct { string name; string how; }; };\n";

void ctf_start_metadata(GString *metadata, const struct trace *trace)
{
	uint64_t offset_ns = trace->start_epoch_ns - MIN(trace->start_epoch_ns, trace->start_ns);

	g_string_append_printf(metadata,
	                       "%sclock { name = monotonic; freq = %" PRIu64 "; offset_s = %" PRIu64
	                       "; offset = %" PRIu64 "; absolute = true; };\n%s",
	                       preamble, SECOND_NS, offset_ns / SECOND_NS, offset_ns % SECOND_NS,
	                       layout);
}

static void append_canonical(GString *out, const char *name, const char *punctuation)
{
	for (; *name; name++)
		g_string_append_c(out, g_ascii_isalnum(*name) || strchr(punctuation, *name) ? *name
		                                                                            : '_');
}

static const char *type_name(const struct field *field)
{
	static const char *const names[PWIRE_TYPE_STRING] = {
		[PWIRE_TYPE_SIGNED] = "s64",
		[PWIRE_TYPE_POINTER] = "address",
		[PWIRE_TYPE_FLOAT] = "real",
		[PWIRE_TYPE_DOUBLE] = "real",
	};

	return ctf_is_text(field) ? "string" : names[field->type] ?: "u64";
}

/* Readers drop the first underscore, which lets a keyword be a name. Babeltrace may do so late. */
static void append_field_name(GString *text, const char *name, GHashTable *taken)
{
	g_autoptr(GString) spelled = g_string_new("_");

	append_canonical(spelled, name, "");
	while (g_hash_table_contains(taken, spelled->str) ||
	       !g_hash_table_add(taken, g_strdup(spelled->str + 1)))
		g_string_append_c(spelled, '_');
	g_string_append(text, spelled->str);
}

static void declare_fields(GString *text, const struct event_type *type)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	g_string_append(text, type->format ? "string message; " : "");
	for (size_t i = 0; i < type->field_count; i++) {
		g_string_append_printf(text, "%s ", type_name(&type->fields[i]));
		append_field_name(text, type->fields[i].name, taken);
		g_string_append(text, "; ");
	}
}

void ctf_declare_class(GString *text, uint32_t class, const struct event_type *type, bool has_stack)
{
	bool is_call = !type || kind_is_of_call(type->kind);

	g_string_append_printf(text, "event { id = %u; name = \"", class);
	if (is_call) {
		g_string_append(text,
		                type && type->kind == KIND_RESULT ? "func_exit" : "func_entry");
	} else {
		append_canonical(text, type->name, ":.-");
		g_string_append(text, type->kind == PWIRE_KIND_SPAN_BEGIN ? "_begin"
		                      : type->kind == PWIRE_KIND_SPAN_END ? "_end"
		                                                          : "");
	}
	g_string_append(text, "\"; fields := struct { ");
	if (has_stack) {
		g_string_append(text, "struct { u32 depth; string frames[depth]; } ");
		append_canonical(text, stack_key(type), "");
		g_string_append(text, "; ");
	}
	g_string_append(text, is_call ? "string name; string how; " : "");
	if (type) {
		declare_fields(g_string_append(text, is_call ? "struct { " : ""), type);
		g_string_append(text, is_call ? "} values; " : "");
	}
	g_string_append(text, "}; };\n");
}
