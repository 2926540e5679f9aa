#include "record/heap/places.h"

#include "base/compare.h"
#include "base/hash.h"
#include "base/lock.h"
#include "binary/lines.h"

enum {
	/* The last ids are kept for stacks that have lost their callers. */
	MAX_WHOLE_STACKS = TRACE_MAX_STACKS - (1 << 20),
};

struct places {
	struct recording *recording;
	GMutex lock;
	GHashTable *stacks; /* from the caller's stack and a location, to 1 + the id */
	GHashTable *ids;    /* from a location to 1 + the id of its place */
	GArray *lineless;   /* the locations whose lines are not written yet */
	uint64_t lowest_added;
};

struct places *places_new(struct recording *recording)
{
	struct places *places = g_new0(struct places, 1);

	places->recording = recording;
	places->lowest_added = LOCATION_TOO_DEEP;
	places->stacks = g_hash_table_new(hash_packed_key, NULL);
	places->ids = g_hash_table_new(hash_packed_key, NULL);
	places->lineless = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return places;
}

void places_free(struct places *places)
{
	g_hash_table_unref(places->stacks);
	g_hash_table_unref(places->ids);
	g_array_unref(places->lineless);
	g_free(places);
}

static uint64_t look_up(GHashTable *table, uint64_t key)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(table, GSIZE_TO_POINTER(key)));
}

static uint64_t add(GHashTable *table, uint64_t key)
{
	uint64_t id = g_hash_table_size(table);

	g_hash_table_insert(table, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(id + 1));
	return id;
}

static uint64_t define_place(struct places *places, uint64_t location,
                             const struct function *function, uint64_t offset)
{
	struct recording *recording = places->recording;
	uint64_t id = add(places->ids, location);

	g_array_append_val(places->lineless, location);
	trace_write_record(recording->writer, RECORD_PLACE, "uuu", id,
	                   function ? catalog_function_id(recording->catalog, function) + 1 : 0,
	                   offset);
	return id;
}

static uint64_t place_id(struct places *places, uint64_t location)
{
	uint64_t known = look_up(places->ids, location);
	uint64_t offset = location == LOCATION_TOO_DEEP ? PLACE_TOO_DEEP : PLACE_UNKNOWN;

	if (known)
		return known - 1;

	const struct function *function =
		planner_locate(places->recording->planner, location, &offset);

	return define_place(places, location, function, offset);
}

/* The planner's locations rise from 1, and these fall from the top. */
uint64_t places_add(struct places *places, const struct function *function, uint64_t offset)
{
	LOCKED(&places->lock);

	while (look_up(places->ids, --places->lowest_added))
		continue;
	define_place(places, places->lowest_added, function, offset);
	return places->lowest_added;
}

/* Both stacks are 1 + an id, or 0. It is 0 that comes back once there are `limit` stacks. */
static uint32_t extend(struct places *places, uint64_t caller, uint64_t location, uint32_t limit)
{
	uint64_t key = caller << SITE_LOCATION_BITS | location;
	uint64_t known = look_up(places->stacks, key);

	if (known || g_hash_table_size(places->stacks) >= limit)
		return known;

	uint64_t id = add(places->stacks, key);

	trace_write_record(places->recording->writer, RECORD_STACK, "uuu", id,
	                   caller ? id + 1 - caller : 0, place_id(places, location));
	return id + 1;
}

static uint32_t intern_site_alone(struct places *places, uint64_t location)
{
	session_note(places->recording->session,
	             "there were too many distinct stacks, so later ones keep only their site");
	return extend(places, extend(places, 0, LOCATION_TOO_DEEP, TRACE_MAX_STACKS), location,
	              TRACE_MAX_STACKS);
}

uint32_t places_intern(struct places *places, struct stack_trail *trail, const uint64_t *locations,
                       unsigned count)
{
	unsigned depth = 0;

	while (depth < MIN(count, trail->count) &&
	       trail->locations[depth] == locations[count - 1 - depth])
		depth++;

	LOCKED(&places->lock);
	uint32_t stack = depth ? trail->stacks[depth - 1] : 0;

	for (; depth < count; trail->count = ++depth) {
		uint64_t location = locations[count - 1 - depth];

		stack = extend(places, stack, location, MAX_WHOLE_STACKS);
		if (!stack)
			return intern_site_alone(places, locations[0]);
		trail->locations[depth] = location;
		trail->stacks[depth] = stack;
	}
	return stack;
}

static void write_line(uint64_t location, const struct source_frame *frame, void *data)
{
	struct places *places = data;
	LOCKED(&places->lock);

	trace_write_record(places->recording->writer, RECORD_LINE, "ussu",
	                   look_up(places->ids, location) - 1, frame->name ?: "", frame->file ?: "",
	                   (uint64_t)frame->line);
}

static GArray *take_lineless(struct places *places)
{
	LOCKED(&places->lock);
	GArray *locations = places->lineless;

	places->lineless = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return locations;
}

void places_write_lines(struct places *places)
{
	g_autoptr(GArray) locations = take_lineless(places);

	g_array_sort(locations, compare_leading_u64);
	planner_visit_lines(places->recording->planner, locations, write_line, places);
}
