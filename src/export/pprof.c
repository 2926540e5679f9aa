/* pprof.c: a gzipped profile.proto, with every measure of its kind as a sample type. */
#include "export/gzip.h"
#include "export/protobuf.h"
#include "export/stacks.h"
#include "export/string_table.h"

/* Field numbers, by message, from pprof's profile.proto. */
/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10,
	PROFILE_DEFAULT_TYPE = 14,
	TYPE_NAME = 1, TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2,
	MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4,
	LINE_FUNCTION = 1, LINE_NUMBER = 2,
	FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYMBOL = 3, FUNCTION_FILE = 4,
};
/* clang-format on */

static const struct {
	const char *name, *unit;
} sample_types[WEIGHT_KINDS] = {
	[WEIGHT_TIME] = { "time", "nanoseconds" },
	[WEIGHT_CALLS] = { "calls", "count" },
	[WEIGHT_ALLOCATIONS] = { "allocations", "count" },
	[WEIGHT_BYTES] = { "bytes", "bytes" },
	[WEIGHT_PEAK] = { "peak", "bytes" },
	[WEIGHT_LEAKS] = { "leaks", "bytes" },
	[WEIGHT_STACKS] = { "stacks", "count" },
};

struct pprof {
	GString *out;
	struct string_table *strings;
};

static void put_string(struct pprof *pprof, unsigned field, const char *text)
{
	proto_number(pprof->out, field, string_table_place(pprof->strings, text));
}

static void put_facts(struct pprof *pprof, const struct export *job, const struct stacks *stacks)
{
	const struct trace *trace = job->trace;
	struct period period = export_period(job);

	for (enum weight measure = stacks->first; measure < stacks->end; measure++) {
		size_t type = proto_begin(pprof->out, PROFILE_SAMPLE_TYPE);

		put_string(pprof, TYPE_NAME, sample_types[measure].name);
		put_string(pprof, TYPE_UNIT, sample_types[measure].unit);
		proto_end(pprof->out, type);
	}
	put_string(pprof, PROFILE_DEFAULT_TYPE, sample_types[job->measure].name);
	proto_number(pprof->out, PROFILE_TIME,
	             trace->start_epoch_ns + period.start_ns - trace->start_ns);
	proto_number(pprof->out, PROFILE_DURATION, period.end_ns - period.start_ns);
}

static void put_mapping(struct pprof *pprof, const struct trace *trace, uint32_t id)
{
	size_t mapping = proto_begin(pprof->out, PROFILE_MAPPING);

	proto_number(pprof->out, MAPPING_ID, id + 1);
	put_string(pprof, MAPPING_FILE, trace_module(trace, id)->path);
	put_string(pprof, MAPPING_BUILD_ID, trace_module(trace, id)->build_id);
	proto_number(pprof->out, MAPPING_HAS_FUNCTIONS, true);
	proto_end(pprof->out, mapping);
}

/* pprof takes the first for the program. */
static void put_mappings(struct pprof *pprof, const struct trace *trace)
{
	for (int is_program = 1; is_program >= 0; is_program--)
		for (uint32_t id = 0; id < trace->modules->len; id++)
			if (trace_module_is_program(trace, id) == is_program)
				put_mapping(pprof, trace, id);
}

/* A function and a location, both with this id. */
static void put_frame(struct pprof *pprof, const struct stack_frame *frame, uint32_t id)
{
	GString *out = pprof->out;
	size_t message = proto_begin(out, PROFILE_FUNCTION);

	proto_number(out, FUNCTION_ID, id);
	put_string(pprof, FUNCTION_NAME, frame->name);
	put_string(pprof, FUNCTION_SYMBOL, frame->symbol);
	put_string(pprof, FUNCTION_FILE, frame->file ?: "");
	proto_end(out, message);
	message = proto_begin(out, PROFILE_LOCATION);
	proto_number(out, LOCATION_ID, id);
	proto_number(out, LOCATION_MAPPING, frame->module == NO_MODULE ? 0 : frame->module + 1);

	size_t line = proto_begin(out, LOCATION_LINE);

	proto_number(out, LINE_FUNCTION, id);
	proto_number(out, LINE_NUMBER, frame->line);
	proto_end(out, line);
	proto_end(out, message);
}

static void put_sample(GString *out, const struct stacks *stacks, uint32_t id)
{
	static const uint64_t nothing[MAX_WEIGHTS];
	const uint64_t *weights = stacks_node(stacks, id)->weights;

	if (memcmp(weights, nothing, sizeof(nothing)) == 0)
		return;

	size_t sample = proto_begin(out, PROFILE_SAMPLE), list = proto_begin(out, SAMPLE_LOCATIONS);

	for (; id; id = stacks_node(stacks, id)->parent)
		proto_varint(out, stacks_node(stacks, id)->frame + 1);
	proto_end(out, list);
	list = proto_begin(out, SAMPLE_VALUES);
	for (unsigned i = 0; i < stacks->end - stacks->first; i++)
		proto_varint(out, weights[i]);
	proto_end(out, list);
	proto_end(out, sample);
}

bool export_pprof(struct export *job, GError **error)
{
	AUTO(stacks) stacks = stacks_collect(job, true, error);

	if (!stacks || !stacks_check_size(stacks, error))
		return false;

	AUTO(string_table) strings = string_table_new();
	struct pprof pprof = { job->out->text, strings };
	gzFile file = gzip_open(job->out, true, error);

	if (!file)
		return false;
	put_facts(&pprof, job, stacks);
	put_mappings(&pprof, job->trace);
	for (uint32_t id = 0; id < stacks->frames->len; id++)
		put_frame(&pprof, stacks_frame(stacks, id), id + 1);
	for (uint32_t id = 1; id < stacks->nodes->len && !job->out->error; id++) {
		put_sample(pprof.out, stacks, id);
		gzip_spill(file, job->out);
	}
	for (size_t i = 0; i < strings->texts->len; i++)
		proto_text(pprof.out, PROFILE_STRING, strings->texts->pdata[i]);
	gzip_close(file, job->out);
	return true;
}
