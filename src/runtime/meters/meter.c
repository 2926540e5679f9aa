#include "runtime/meters/meter.h"

#include "runtime/meters/meters.h"
#include "runtime/pool.h"
#include "runtime/session.h"
#include "runtime/sys.h"

enum {
	BYTES_BESIDE_A_METER = 128,
	MAX_SPARSE = 1 << 18, /* more than a process may have mappings */
};

#define LONGEST_USUAL_NS (UINT64_C(1) << 32)

static void *_Atomic *meters; /* by histogram */
static _Atomic uint32_t meter_count;

static char *arena;
static size_t arena_size;
static _Atomic size_t arena_used;

/* What the session has mapped, and the pointers to that which would outlive it. */
static struct sparse {
	void *memory;
	size_t size;
	void *_Atomic *place;
} sparse[MAX_SPARSE];
static _Atomic size_t sparse_count;

static void *map_for(void *_Atomic *place, size_t size, bool is_inherited)
{
	void *memory = session_is_quiet ? NULL : map_private(0, size, MAP_NORESERVE);

	if (!memory)
		return NULL;

	size_t index = sparse_count++;

	if (index < MAX_SPARSE)
		sparse[index] = (struct sparse){ memory, size, place };
	SYS(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	if (!is_inherited)
		SYS(SYS_madvise, memory, size, MADV_WIPEONFORK);
	return memory;
}

void *map_sparse(size_t size, bool is_inherited)
{
	return map_for(NULL, size, is_inherited);
}

/* The latest first, as a place may lie in an earlier mapping. */
void meters_reset(bool is_calm)
{
	for (size_t i = sparse_count < MAX_SPARSE ? sparse_count : MAX_SPARSE; i-- > 0;) {
		if (sparse[i].place)
			*sparse[i].place = NULL;
		if (is_calm)
			SYS(SYS_munmap, sparse[i].memory, sparse[i].size);
	}
	sparse_count = 0;
	arena_used = 0;
	meter_count = 0;
}

void *map_sparse_once(void *_Atomic *place, size_t size, bool is_inherited)
{
	void *memory = atomic_load(place), *first = NULL;

	if (memory || !(memory = map_for(place, size, is_inherited)) ||
	    atomic_compare_exchange_strong(place, &first, memory))
		return memory;
	return first;
}

static size_t meter_size(void)
{
	return sizeof(struct meter) + bulletin->terms.cpu_count * sizeof(struct row *);
}

bool meters_init(void)
{
	arena_size = MAX_METERS * (meter_size() + BYTES_BESIDE_A_METER);
	arena = map_sparse(arena_size, true);
	meters = map_sparse(MAX_HISTOGRAMS * sizeof(*meters), true);
	return arena && meters;
}

void *meter_allocate(size_t size)
{
	size_t at = atomic_fetch_add(&arena_used, (size + 7) / 8 * 8);

	return at + size <= arena_size ? arena + at : NULL;
}

struct meter *meter_for(uint32_t histogram, unsigned bits)
{
	void *first = meters[histogram];

	if (first || meter_count >= MAX_METERS)
		return first;

	struct meter *meter = meter_allocate(meter_size());
	uint32_t number = meter_count++;

	if (!meter || number >= MAX_METERS)
		return NULL;
	*meter = (struct meter){ .histogram = histogram, .bits = bits, .number = number };
	return atomic_compare_exchange_strong(&meters[histogram], &first, meter) ? meter : first;
}

/* `name` is as in shared.first_rows. NULL unless the row lies within a chunk. */
static struct row *row_named(uint32_t name, size_t size)
{
	bool fits =
		row_chunk(name) < bulletin->chunk_count && row_offset(name) + size <= CHUNK_SIZE;
	char *chunk = fits ? (char *)session_chunk(row_chunk(name)) : NULL;

	return chunk ? (struct row *)(chunk + row_offset(name)) : NULL;
}

/* Rows are cut from chunks, which nothing else needs in such a session. Returns a name, or 0. */
static uint32_t take_pages(uint32_t count)
{
	uint32_t next = atomic_load(&shared->next_row_page), index;
	struct chunk *chunk;

	while (next % CHUNK_PAGES && next % CHUNK_PAGES + count <= CHUNK_PAGES)
		if (atomic_compare_exchange_weak(&shared->next_row_page, &next, next + count))
			return next + 1;
	if (pool_take_cold_chunk(bulletin->chunk_count, &index, &chunk) != POOL_OK ||
	    SYS(SYS_madvise, chunk, CHUNK_SIZE, MADV_REMOVE))
		return 0;
	atomic_store(&shared->next_row_page, index * CHUNK_PAGES + count);
	return index * CHUNK_PAGES + 1;
}

static struct row *find_row(const struct meter *meter, uint32_t name, uint32_t place)
{
	for (uint32_t steps = 0; name && steps < 2 * bulletin->terms.cpu_count; steps++) {
		struct row *row = row_named(name, sizeof(*row));

		if (!row)
			break;
		if (row->place == place)
			return row_named(name, row_size(meter->bits, place));
		name = row->next;
	}
	return NULL;
}

/* All processes share one row for each place, so that memory does not grow with their number. */
static struct row *provide_row(const struct meter *meter, uint32_t place)
{
	_Atomic uint32_t *head = &shared->first_rows[meter->histogram];
	uint32_t first = atomic_load(head);
	struct row *row = find_row(meter, first, place);

	if (row)
		return row;

	WITHOUT_SIGNALS();
	size_t size = row_size(meter->bits, place);
	uint32_t name = take_pages(whole_pages(size) / ARCH_PAGE_SIZE);
	struct row *fresh = name ? row_named(name, size) : NULL;

	if (!fresh)
		return NULL;
	fresh->place = place;
	fresh->next = first;
	while (!atomic_compare_exchange_strong(head, &first, name)) {
		if ((row = find_row(meter, first, place)))
			return row;
		fresh->next = first;
	}
	return fresh;
}

/* A page fault in the middle of a later call would count as that call's time. */
static struct row *own_row(struct meter *meter, uint32_t cpu)
{
	struct row *row = meter->rows[cpu];

	if (row || !(row = provide_row(meter, cpu)))
		return row;
	SYS(SYS_madvise, row,
	    offsetof(struct row, pairs) +
	            (PAIR_FIRST_SLOT + slot_of(LONGEST_USUAL_NS, meter->bits)) *
	                    sizeof(struct slot_total),
	    MADV_POPULATE_WRITE);
	meter->rows[cpu] = row;
	return row;
}

bool meter_add(struct meter *meter, uint32_t cpus, unsigned pair, uint64_t value)
{
	uint64_t max = pair >= PAIR_FIRST_SLOT ? value : 0;
	uint32_t cpu = arch_current_cpu(rseq_offset);
	struct row *known = meter_row(meter, cpus, cpu), *row;

	for (int tries = 0; tries < ROW_TRIES && cpu < cpus && (row = own_row(meter, cpu));
	     tries++) {
		row_raise_max(row, max);
		if (arch_add_on_cpu(rseq_offset, cpu, &row->pairs[pair], value, true))
			return row == known;
		cpu = arch_current_cpu(rseq_offset);
	}
	row = provide_row(meter, (cpu < bulletin->terms.cpu_count ? cpu : 0) | ROW_LOCKED);
	if (row) {
		row_raise_max(row, max);
		row_add_locked(row, meter->bits, pair, value);
	} else {
		session_count(MISHAP_NO_HISTOGRAM_MEMORY, 1);
	}
	return false;
}
