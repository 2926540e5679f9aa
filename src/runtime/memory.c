#include "runtime/memory.h"

#include "common/window.h"
#include "runtime/session.h"
#include "runtime/sys.h"

struct shared *shared;
const struct bulletin *bulletin;

static struct window chunks, posts;

/* The first mapping of each file, which the next session takes over; or 0. */
static uint64_t shared_extent, bulletin_extent;

struct chunk *session_chunk(uint32_t index)
{
	return window_at(&chunks, (uint64_t)index * CHUNK_SIZE, CHUNK_SIZE + EVENT_SIZE);
}

const void *session_bulletin_at(uint64_t offset, uint64_t size)
{
	return window_at(&posts, offset, size);
}

static char *map_file(int file, uint64_t *extent, size_t size, int protection)
{
	bool fits = size <= extent_size(*extent);
	char *start = mapped(SYS(SYS_mmap, fits ? extent_start(*extent) : NULL, size, protection,
	                         MAP_SHARED | (fits ? MAP_FIXED : 0), file));

	if (!start)
		return NULL;
	/* A core dump would hold other processes' events, and fill in every untouched page. */
	SYS(SYS_madvise, start, size, MADV_DONTDUMP);
	if (!fits)
		*extent = window_extent(start, size);
	return start;
}

static void reopen(struct window *window, const void *start, size_t size, bool is_calm)
{
	for (size_t i = 0; is_calm && i < MAX_WIDENINGS && window->widenings[i]; i++)
		SYS(SYS_munmap, extent_start(window->widenings[i]),
		    extent_size(window->widenings[i]));
	*window = (struct window){ .extent = window_extent(start, size) };
}

bool memory_map(const int files[2], bool is_calm)
{
	const struct bulletin *fresh =
		(const void *)map_file(files[1], &bulletin_extent, FIRST_POSTS_SIZE, PROT_READ);

	if (!fresh)
		return false;

	size_t size = first_chunks_size(fresh->chunk_limit);
	char *start =
		map_file(files[0], &shared_extent, CHUNKS_OFFSET + size, PROT_READ | PROT_WRITE);

	if (!start)
		return false;
	reopen(&posts, fresh, FIRST_POSTS_SIZE, is_calm);
	reopen(&chunks, start + CHUNKS_OFFSET, size, is_calm);
	bulletin = fresh;
	shared = (struct shared *)start;
	return true;
}

static void overlay(char *start, size_t size)
{
	map_private((uintptr_t)start, size, MAP_FIXED | MAP_NORESERVE);
	SYS(SYS_madvise, start, size, MADV_NOHUGEPAGE);
}

static void overlay_widenings(const struct window *window)
{
	for (size_t i = 0; i < MAX_WIDENINGS && window->widenings[i]; i++)
		overlay(extent_start(window->widenings[i]), extent_size(window->widenings[i]));
}

/* The probes go by the settings at its head, so those stay as they are. */
static void overlay_bulletin(void)
{
	size_t head = whole_pages(offsetof(struct bulletin, replies));
	struct bulletin *copy = map_private(0, head, 0);

	if (!copy)
		return;
	memcpy(copy, bulletin, head);
	copy->stopped = true;
	/* A control thread that was stopped must find that the word it waits on has changed. */
	memset(&copy->alive, 0, sizeof(copy->alive));
	SYS(SYS_mremap, copy, head, head, MREMAP_MAYMOVE | MREMAP_FIXED, bulletin);
	overlay((char *)bulletin + head, FIRST_POSTS_SIZE - head);
	overlay_widenings(&posts);
}

void memory_release(void)
{
	overlay(extent_start(shared_extent), extent_size(shared_extent));
	overlay_widenings(&chunks);
	if (bulletin->is_attached) {
		overlay_bulletin();
		return;
	}
	/* A launched program runs its plans from the bulletin, so that stays for good. */
	bulletin_extent = 0;
	memset(posts.widenings, 0, sizeof(posts.widenings));
}
