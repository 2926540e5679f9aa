#include "session/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"
#include "session/timebase.h"

#define POSTS_SIZE (UINT64_C(16) << 30)

enum {
	DEFAULT_CHUNKS = 256,
	DEFAULT_CHUNKS_PER_CPU = 32,
	MAX_DEFAULT_CHUNKS = 1024,
	WAKE_BACKLOG = 32,
	CHUNKS_PER_WAKE = 32,
};

/* A limit on the size of files is meant for the trace, but the kernel holds memory files to it. */
static uint64_t resize_within_limit(int fd, uint64_t size)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	size = ftruncate(fd, MIN(size, limit.rlim_max)) ? 0 : MIN(size, limit.rlim_max);
	setrlimit(RLIMIT_FSIZE, &limit);
	return size;
}

/* `*size` is what we would like, and then what we got: at least `mapped`. */
static void *map_new_file(int *fd, uint64_t *size, size_t mapped, int seals, GError **error)
{
	*fd = memfd_create(MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd >= 0 && (*size = resize_within_limit(*fd, *size)) < mapped) {
		fail(error, ERROR_FAILED,
		     "the event buffers need a hard limit on file sizes of at least %s; set only "
		     "the "
		     "soft one, with 'ulimit -S -f', or use --max-size",
		     format_size(mapped).text);
		return NULL;
	}

	void *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (start == MAP_FAILED ||
	    fcntl(*fd, F_ADD_SEALS, seals | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)) {
		fail_errno(error, "cannot make the event buffers; try a smaller --buffer");
		return NULL;
	}
	return start;
}

static void init_robust_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(mutex, &attributes);
}

/* The kernel wakes a waiter at the holder's death only if the word says that there is one. */
static void show_life(struct bulletin *bulletin)
{
	init_robust_mutex(&bulletin->holding);
	init_robust_mutex(&bulletin->alive);
	pthread_mutex_lock(&bulletin->alive);
	atomic_fetch_or((_Atomic uint32_t *)&bulletin->alive, FUTEX_WAITERS);
}

static uint64_t inode_of(int fd)
{
	struct stat file = { 0 };

	fstat(fd, &file);
	return file.st_ino;
}

bool memory_open(struct memory *memory, uint64_t buffer_size, enum clock_source clock,
                 GError **error)
{
	*memory = (struct memory){ .files = { -1, -1 }, .posts_used = sizeof(struct bulletin) };
	memory->budget = buffer_size ? MAX(buffer_size / CHUNK_SIZE, 1)
	                             : CLAMP(g_get_num_processors() * DEFAULT_CHUNKS_PER_CPU,
	                                     DEFAULT_CHUNKS, MAX_DEFAULT_CHUNKS);
	memory->posts_size = POSTS_SIZE;

	size_t first_size = first_chunks_size(memory->budget);
	uint64_t size = CHUNKS_OFFSET + (MAX_CHUNKS + UINT64_C(1)) * CHUNK_SIZE;
	memory->shared =
		map_new_file(&memory->files[0], &size, CHUNKS_OFFSET + first_size, 0, error);
	if (!memory->shared)
		return false;
	memory->bulletin = map_new_file(&memory->files[1], &memory->posts_size, FIRST_POSTS_SIZE,
	                                F_SEAL_FUTURE_WRITE, error);
	if (!memory->bulletin)
		return false;

	memory->chunks.extent = window_extent((char *)memory->shared + CHUNKS_OFFSET, first_size);
	memory->posts.extent = window_extent(memory->bulletin, FIRST_POSTS_SIZE);
	memory->bulletin->chunk_count = (size - CHUNKS_OFFSET) / CHUNK_SIZE - 1;
	memory->shared->canary = SHARED_CANARY;
	memory->bulletin->chunk_limit = memory->budget + 1;
	memory->bulletin->wake_backlog = CLAMP(memory->budget / 4, 1, WAKE_BACKLOG);
	memory->bulletin->clock = memory->bulletin->system_clock = clock;
	if (clock == CLOCK_SOURCE_SYSTEM)
		memory->bulletin->vdso_clock_gettime = vdso_clock_gettime_offset();
	memory->bulletin->id = inode_of(memory->files[0]);
	show_life(memory->bulletin);
	return true;
}

void memory_close(struct memory *memory)
{
	pthread_mutex_unlock(&memory->bulletin->alive);
	munmap(memory->shared, CHUNKS_OFFSET + first_chunks_size(memory->budget));
	munmap(memory->bulletin, FIRST_POSTS_SIZE);
	fd_clear(&memory->files[0]);
	fd_clear(&memory->files[1]);
}

struct chunk *memory_chunk(struct memory *memory, uint32_t index)
{
	return index < memory->bulletin->chunk_count
	               ? window_at(&memory->chunks, (uint64_t)index * CHUNK_SIZE, CHUNK_SIZE)
	               : NULL;
}

void memory_free_chunk(struct memory *memory, uint32_t index)
{
	release_bit(memory->shared->chunk_bits, index);
	if (++memory->chunks_freed >= CHUNKS_PER_WAKE)
		memory_wake_writers(memory);
}

void memory_wake_writers(struct memory *memory)
{
	int chunks = atomic_exchange(&memory->chunks_freed, 0);

	if (!atomic_exchange(&memory->shared->starved, 0))
		return;
	/* No more than can be served; any others are still waiting. */
	if (bell_ring(&memory->bulletin->freed, chunks + 1) > chunks)
		memory->shared->starved = 1;
}

void memory_wake_control_threads(struct memory *memory)
{
	syscall(SYS_futex, &memory->bulletin->alive, FUTEX_WAKE, INT_MAX);
}

uint64_t memory_reserve_post(struct memory *memory, uint64_t size)
{
	uint64_t offset = memory->posts_used, end = offset + (size + 7) / 8 * 8;

	if (end > memory->posts_size || !window_at(&memory->posts, offset, end - offset))
		return 0;
	memory->posts_used = end;
	return offset;
}

void *memory_post(struct memory *memory, uint64_t offset)
{
	return (char *)window_at(&memory->posts, 0, memory->posts_used) + offset;
}

void bell_wait(_Atomic uint32_t *bell, uint32_t seen, uint64_t timeout_ns)
{
	struct timespec timeout = { timeout_ns / 1000000000, timeout_ns % 1000000000 };

	syscall(SYS_futex, bell, FUTEX_WAIT, seen, timeout_ns ? &timeout : NULL);
}

int bell_ring(_Atomic uint32_t *bell, int sleepers)
{
	atomic_fetch_add(bell, 1);
	return syscall(SYS_futex, bell, FUTEX_WAKE, sleepers);
}
