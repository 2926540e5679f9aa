/* meters.bpf.c: the programs of `hist --kernel` and `top --kernel`, which fill histograms. */
#include "kernel/bpf/hooks.h"
#include "kernel/bpf/marks.h"

enum {
	KERNEL_STACK_SIZE = 16 << 10,
	KEYED_STARTS = 1 << 15,
	KEY_WORDS = 8, /* of a string, the rest is ignored */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, uint32_t);
	__type(value, struct meter_rule);
} rules SEC(".maps");

struct keyed_start {
	uint64_t histogram, key;
};

/* Only tracepoints use it, and the kernel runs none of their programs within another. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, KEYED_STARTS);
	__type(key, struct keyed_start);
	__type(value, uint64_t);
} keyed_starts SEC(".maps");

INLINE const struct meter_rule *rule_at(uint32_t cookie)
{
	return bpf_map_lookup_elem(&rules, &cookie);
}

/* The clock may step back by a few ns while the kernel adjusts it. */
INLINE uint64_t elapsed(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

/* False for 0 too. */
INLINE bool is_recent(uint64_t time)
{
	return time > meter_state.on_since;
}

/* `last_end` may be 0. Returns the time. */
INLINE uint64_t begin(const struct meter_rule *rule, uint64_t last_end)
{
	uint64_t now = bpf_ktime_get_ns();

	if (is_recent(last_end))
		add_sample(rule->gaps, rule->bits, elapsed(last_end, now));
	return now;
}

/* Its `timed_ns` grows by the time of each outermost call that returns. */
INLINE struct mark *own_stopwatch(const struct task_struct *task)
{
	return find_or_claim_mark(mark_tag(task, 0, 0));
}

/* The outermost call has the histogram's own mark, and each one within it gets another. */
INLINE void enter_call(const struct task_struct *task, const struct meter_rule *rule,
                       uint64_t position)
{
	struct mark *mark = find_or_claim_mark(mark_tag(task, rule->histogram, 0));

	count_start(rule->histogram);
	if (mark && mark->position && is_recent(mark->time) &&
	    position - mark->position >= KERNEL_STACK_SIZE)
		mark = find_or_claim_mark(mark_tag(task, rule->histogram, position));
	if (!mark)
		return;

	const struct mark *stopwatch = rule->gaps ? NULL : own_stopwatch(task);
	uint64_t last_end = mark->position ? 0 : mark->time;

	mark->position = position;
	mark->timed_ns = stopwatch ? stopwatch->timed_ns : 0;
	mark->time = begin(rule, last_end);
}

INLINE void add_profile(const struct task_struct *task, const struct mark *call, uint32_t row,
                        uint64_t ns, bool is_outermost)
{
	struct mark *stopwatch = own_stopwatch(task);
	union cell *times = cell_at(row + ROW_TIMES);

	if (!stopwatch || !row || !times)
		return;
	add_to(&times->self_ns, elapsed(stopwatch->timed_ns - call->timed_ns, ns));
	add_to(&times->outermost_ns, is_outermost ? ns : 0);
	stopwatch->timed_ns = call->timed_ns + ns;
}

INLINE void on_return(struct task_struct *task, uint32_t cookie, uint64_t position)
{
	uint64_t now = bpf_ktime_get_ns();
	const struct meter_rule *rule = rule_at(cookie);

	if (!rule || rule->steps != STEP_CALL)
		return;

	position = as_number(position);

	struct mark *mark = find_mark(mark_tag(task, rule->histogram, 0));
	bool is_outermost = mark && mark->position == position;

	if (!is_outermost)
		mark = find_mark(mark_tag(task, rule->histogram, position));
	if (!mark)
		return;

	uint64_t ns = elapsed(mark->time, now);
	uint32_t row = is_recent(mark->time) ? add_sample(rule->histogram, rule->bits, ns) : 0;

	if (!rule->gaps)
		add_profile(task, mark, row, ns, is_outermost);
	mark->position = 0;
	mark->time = now;
	if (!rule->gaps || !is_outermost)
		free_mark(mark);
}

INLINE uint64_t hash_text(const char *record, struct meter_field field)
{
	uint64_t words[KEY_WORDS] = { 0 }, hash = 0;
	uint64_t length =
		field.is_located || field.size >= sizeof(words) ? sizeof(words) - 1 : field.size;
	uint16_t offset = 0;

	if (field.is_located)
		bpf_probe_read_kernel(&offset, sizeof(offset), record + field.offset);
	if (!field.is_located || field.is_relative)
		offset += field.offset + (field.is_relative ? field.size : 0);
	/* The bound is for the verifier, and the compiler must not see that it is needless. */
	bpf_probe_read_kernel_str(words, as_number(length) % sizeof(words) + 1, record + offset);
	for (int i = 0; i < KEY_WORDS; i++)
		hash = (hash ^ hash >> 32 ^ words[i]) * HASH_MULTIPLIER;
	return hash;
}

INLINE uint64_t read_number(const char *record, struct meter_field field)
{
	uint64_t word = 0;
	unsigned unused_bits = 64 - 8 * field.size;

	bpf_probe_read_kernel(&word, sizeof(word), record + field.offset);
	word <<= unused_bits;
	return field.is_signed ? (uint64_t)((int64_t)word >> unused_bits) : word >> unused_bits;
}

INLINE struct keyed_start key_in(const char *record, const struct meter_rule *rule,
                                 struct meter_field field)
{
	return (struct keyed_start){ rule->histogram, field.is_text ? hash_text(record, field)
		                                                    : read_number(record, field) };
}

INLINE void sample_field(const struct meter_rule *rule, const char *record)
{
	uint64_t value = read_number(record, rule->value);

	if (rule->value.is_signed && (int64_t)value < 0)
		add_to(&meter_state.negative, 1);
	else
		add_sample(rule->histogram, rule->bits, value);
}

/* 0 if there is none. */
INLINE uint64_t take_keyed_start(struct keyed_start key)
{
	uint64_t *found = bpf_map_lookup_elem(&keyed_starts, &key);
	uint64_t start = found ? __sync_lock_test_and_set(found, 0) : 0;

	if (start)
		bpf_map_delete_elem(&keyed_starts, &key);
	return start;
}

/* `record` is the tracepoint's, or NULL. */
INLINE void end_span(const struct task_struct *task, const struct meter_rule *rule,
                     const char *record)
{
	uint64_t tag = mark_tag(task, rule->histogram, 0);
	bool is_keyed = record && rule->end_key.size;
	uint64_t start = is_keyed ? take_keyed_start(key_in(record, rule, rule->end_key)) : 0;
	struct mark *mark = start ? find_or_claim_mark(tag) : is_keyed ? NULL : find_mark(tag);

	if (mark && !is_keyed)
		start = mark->position;
	if (!is_recent(start))
		return;

	uint64_t now = bpf_ktime_get_ns();

	if (record && rule->value.size)
		sample_field(rule, record);
	else
		add_sample(rule->histogram, rule->bits, elapsed(start, now));
	if (mark) {
		mark->position = 0;
		mark->time = now;
	}
}

INLINE void start_span(const struct task_struct *task, const struct meter_rule *rule,
                       const char *record)
{
	struct mark *mark = find_or_claim_mark(mark_tag(task, rule->histogram, 0));

	count_start(rule->histogram);

	uint64_t now = begin(rule, mark ? mark->time : 0);

	if (mark) {
		mark->position = now;
		mark->time = 0;
	}
	if (record && rule->start_key.size) {
		struct keyed_start key = key_in(record, rule, rule->start_key);

		bpf_map_update_elem(&keyed_starts, &key, &now, BPF_ANY);
	}
}

INLINE void on_entry(struct task_struct *task, uint32_t cookie, uint64_t position)
{
	const struct meter_rule *rule = rule_at(cookie);

	if (!rule)
		return;
	if (rule->steps & STEP_CALL)
		enter_call(task, rule, as_number(position));
	if (rule->steps & STEP_END)
		end_span(task, rule, NULL);
	if (rule->steps & STEP_START)
		start_span(task, rule, NULL);
}

/* What a traced task starts may end in any other, or in an interrupt. */
SEC("tracepoint")
int at_tracepoint(void *context)
{
	const char *record = (const char *)as_number((uint64_t)context);
	struct task_struct *task = bpf_get_current_task_btf();
	union tracepoint_cookie cookie = { .word = bpf_get_attach_cookie(context) };
	const struct meter_rule *rule = rule_at(cookie.id);
	bool is_ours = is_in_scope(task);

	if (!rule || !ONCE(scope_state.is_on))
		return PASS_ON;
	if (rule->steps & STEP_END && (is_ours || rule->end_key.size))
		end_span(task, rule, record);
	if (rule->steps & STEP_START && is_ours)
		start_span(task, rule, record);
	if (rule->steps & STEP_VALUE && is_ours)
		sample_field(rule, record);
	return PASS_ON;
}
