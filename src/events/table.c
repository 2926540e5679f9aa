#include "events/table.h"

#include <stdatomic.h>

enum {
	MAX_REMARKS = 20
};

struct event_table {
	struct policy policy;
	GPtrArray *old_filters; /* that another thread may still be using */
	GHashTable *by_packed;
	GHashTable *by_name; /* every name seen, to a tracepoint's entry or NULL */
	GPtrArray *remarks;
	_Atomic uint32_t count;
	struct event_entry *entries[MAX_EVENT_TYPES];
};

static struct tracked_choice *choice_at(const struct event_table *table, guint index)
{
	return &g_array_index(table->policy.choices, struct tracked_choice, index);
}

struct event_table *event_table_new(char **choices, bool takes_all)
{
	struct event_table *table = g_new0(struct event_table, 1);

	policy_init(&table->policy, choices, takes_all);
	table->old_filters = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	table->by_packed = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	table->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	table->remarks = g_ptr_array_new_with_free_func(g_free);
	return table;
}

struct event_table *event_table_new_wider(const struct event_table *table)
{
	struct event_table *wider = event_table_new(NULL, true);

	policy_widen(&wider->policy, &table->policy);
	return wider;
}

static void entry_free(struct event_entry *entry)
{
	if (entry->filters)
		g_ptr_array_unref(entry->filters);
	g_bytes_unref(entry->packed);
	event_type_free(entry->type);
	g_free(entry);
}

void event_table_free(struct event_table *table)
{
	for (uint32_t id = 0; id < table->count; id++)
		entry_free(table->entries[id]);
	policy_clear(&table->policy);
	g_ptr_array_unref(table->old_filters);
	g_hash_table_unref(table->by_packed);
	g_hash_table_unref(table->by_name);
	g_ptr_array_unref(table->remarks);
	g_free(table);
}

void event_table_remark(struct event_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *remark = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (table->remarks->len < MAX_REMARKS &&
	    !g_ptr_array_find_with_equal_func(table->remarks, remark, g_str_equal, NULL))
		g_ptr_array_add(table->remarks, g_steal_pointer(&remark));
}

bool event_table_has_choices(const struct event_table *table)
{
	return table->policy.choices->len || table->policy.amendments->len;
}

bool event_table_names(struct event_table *table, const char *name,
                       const struct event_type **fields)
{
	if (!g_hash_table_contains(table->by_name, name) &&
	    g_hash_table_size(table->by_name) < MAX_EVENT_TYPES)
		g_hash_table_insert(table->by_name, g_strdup(name), NULL);
	return policy_names(&table->policy, name, fields);
}

/* Sets the entry's filters, and returns whether it is selected at all. */
static bool bind_filters(struct event_table *table, struct event_entry *entry)
{
	GPtrArray *filters;
	bool is_taken = policy_judge(&table->policy, entry->type, &filters, NULL);
	GPtrArray *old = atomic_exchange(&entry->filters, filters);

	if (old)
		g_ptr_array_add(table->old_filters, old);
	return is_taken;
}

bool event_table_would_take(struct event_table *table, const struct event_type *type,
                            GString *condition)
{
	g_autoptr(GPtrArray) filters = NULL;

	return policy_judge(&table->policy, type, &filters, condition);
}

void event_table_amend(struct event_table *table, struct choice *choice, enum amendment amendment)
{
	policy_amend(&table->policy, choice, amendment);
	for (uint32_t id = 0; id < table->count; id++) {
		struct event_entry *entry = table->entries[id];

		if (!kind_is_of_call(entry->type->kind) &&
		    choice_matches(choice, entry->type->name))
			bind_filters(table, entry);
	}
}

/* Within a process the library refuses this itself. */
static void compare_prototypes(struct event_table *table, struct event_entry *entry)
{
	const struct event_entry *earlier = g_hash_table_lookup(table->by_name, entry->type->name);

	if (!earlier) {
		g_hash_table_insert(table->by_name, g_strdup(entry->type->name), entry);
		return;
	}

	g_autofree char *first = event_type_prototype(earlier->type);
	g_autofree char *second = event_type_prototype(entry->type);

	if (!g_str_equal(first, second))
		event_table_remark(table, "%s is declared as (%s) and also as (%s)",
		                   entry->type->name, first, second);
}

static const struct event_entry *enter(struct event_table *table, struct event_entry *entry)
{
	g_hash_table_insert(table->by_packed, entry->packed, entry);
	table->entries[entry->id] = entry;
	table->count++;
	return entry;
}

const struct event_entry *event_table_offer(struct event_table *table, struct event_type *type)
{
	struct event_entry *entry = g_new(struct event_entry, 1), *known;
	const struct event_type *fields;

	*entry = (struct event_entry){ table->count, type, event_type_pack(type), NULL };
	known = g_hash_table_lookup(table->by_packed, entry->packed);
	if (!known)
		event_table_names(table, type->name, &fields);
	if (!known && entry->id == MAX_EVENT_TYPES)
		event_table_remark(table,
		                   "only the first %d kinds of event are recorded; select "
		                   "fewer with -e",
		                   MAX_EVENT_TYPES);
	if (known || entry->id == MAX_EVENT_TYPES || !bind_filters(table, entry)) {
		entry_free(entry);
		return known && event_table_would_take(table, known->type, NULL) ? known : NULL;
	}
	if (type->kind == PWIRE_KIND_TRACEPOINT)
		compare_prototypes(table, entry);
	return enter(table, entry);
}

const struct event_entry *event_table_add(struct event_table *table, struct event_type *type,
                                          struct filter *filter)
{
	struct event_entry *entry = g_new(struct event_entry, 1), *known;

	*entry = (struct event_entry){ table->count, type, event_type_pack(type), NULL };
	if (filter) {
		entry->filters = g_ptr_array_new_with_free_func((GDestroyNotify)filter_free);
		g_ptr_array_add(entry->filters, filter);
	}
	known = g_hash_table_lookup(table->by_packed, entry->packed);
	if (!known && entry->id < MAX_EVENT_TYPES)
		return enter(table, entry);
	if (!known)
		event_table_remark(table,
		                   "only %d different signatures are recorded; narrow --args",
		                   MAX_EVENT_TYPES);
	entry_free(entry);
	return known;
}

const struct event_entry *event_table_get(const struct event_table *table, uint64_t id)
{
	return id < table->count ? table->entries[id] : NULL;
}

bool event_entry_passes(const struct event_entry *entry, const struct value *values)
{
	const GPtrArray *filters = entry->filters;

	for (guint i = 0; filters && i < filters->len; i++)
		if (filter_passes(filters->pdata[i], values))
			return true;
	return !filters;
}

static const GError *misfit_of(const struct tracked_choice *tracked)
{
	return tracked->has_bound ? NULL : tracked->misfit;
}

bool event_table_check_filters(const struct event_table *table, GError **error)
{
	for (guint i = 0; i < table->policy.choices->len; i++) {
		if (misfit_of(choice_at(table, i))) {
			g_propagate_error(error, g_error_copy(choice_at(table, i)->misfit));
			return false;
		}
	}
	return true;
}

GPtrArray *event_table_missed(const struct event_table *table)
{
	GPtrArray *globs = g_ptr_array_new();

	for (guint i = 0; i < table->policy.choices->len; i++)
		if (!choice_at(table, i)->has_matched)
			g_ptr_array_add(globs, choice_at(table, i)->choice->glob);
	return globs;
}

GList *event_table_names_seen(const struct event_table *table)
{
	return g_hash_table_get_keys(table->by_name);
}

void event_table_add_remarks(const struct event_table *table, GPtrArray *remarks)
{
	for (guint i = 0; i < table->remarks->len; i++)
		g_ptr_array_add(remarks, g_strdup(table->remarks->pdata[i]));
	for (guint i = 0; i < table->policy.choices->len; i++)
		if (misfit_of(choice_at(table, i)))
			g_ptr_array_add(remarks, g_strdup(choice_at(table, i)->misfit->message));
}
