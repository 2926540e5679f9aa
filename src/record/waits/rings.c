#include "record/waits/rings.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/error.h"
#include "base/fd.h"
#include "session/timebase.h"

enum {
	RING_SIZE = 256 << 10, /* half of what a user may lock for each CPU, by default */
	LARGEST_WRITE = 128,   /* a record, behind the kernel's notice of a loss */
};

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	uint64_t last_ns;
};

struct rings {
	GArray *followers; /* descriptors of the events that write to the rings */
	size_t count;
	struct ring each[];
};

/* What every record ends with. */
struct record_end {
	uint32_t pid, tid;
	uint64_t ns;
};

static size_t mapping_size(void)
{
	return getpagesize() + RING_SIZE;
}

static bool refuse(GError **error, const char *remedy)
{
	return fail(error, ERROR_FAILED, "the kernel refuses perf_event_open (%s); %s",
	            g_strerror(errno), remedy);
}

static struct perf_event_attr attributes(bool follows)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_LOST,
		.disabled = !follows,
		.inherit = follows,
		.exclude_kernel = true,
		.exclude_hv = true,
		.context_switch = true,
		.comm = true,
		.task = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.watermark = true,
		.wakeup_watermark = RING_SIZE / 8,
	};
}

/* The upper half of the descriptors is left for what a recording cannot do without. */
static bool can_spare(int fd)
{
	struct rlimit limit;

	while (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd >= limit.rlim_cur / 2)
		if (!fd_raise_limit())
			return false;
	return true;
}

/* A `tid` of 0 makes an event that only holds a ring. */
static int open_event(pid_t tid, int cpu)
{
	struct perf_event_attr wanted = attributes(tid);
	int fd = syscall(SYS_perf_event_open, &wanted, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 || can_spare(fd))
		return fd;
	close(fd);
	errno = EMFILE;
	return -1;
}

static bool open_ring(struct ring *ring, int cpu, GError **error)
{
	ring->fd = open_event(0, cpu);
	if (ring->fd < 0 && (errno == EACCES || errno == EPERM))
		return refuse(error, "set the sysctl kernel.perf_event_paranoid to 2 or less, and "
		                     "allow the call in any seccomp or container profile");
	if (ring->fd < 0)
		return refuse(error, "it takes Linux 6.0 or later with CONFIG_PERF_EVENTS, and a "
		                     "free descriptor for each CPU");
	ring->page = mmap(NULL, mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (ring->page != MAP_FAILED)
		return true;
	fail(error, ERROR_FAILED,
	     "cannot lock memory for the kernel's records (%s); raise 'ulimit -l' or the sysctl "
	     "kernel.perf_event_mlock_kb",
	     g_strerror(errno));
	close(ring->fd);
	return false;
}

/* The kernel stamps its records without a time namespace's offset. */
static bool check_clock(GError **error)
{
	g_autofree char *offsets = NULL;
	char seconds[2], ns[2];

	if (!g_file_get_contents("/proc/self/timens_offsets", &offsets, NULL, NULL) ||
	    (sscanf(offsets, "monotonic %1s %1s", seconds, ns) == 2 && *seconds == '0' &&
	     *ns == '0'))
		return true;
	return fail(error, ERROR_FAILED,
	            "this time namespace shifts the clock; run probewire outside it");
}

struct rings *rings_open(GError **error)
{
	if (!check_clock(error))
		return NULL;

	size_t cpus = sysconf(_SC_NPROCESSORS_CONF);
	struct rings *rings = g_malloc0(sizeof(*rings) + cpus * sizeof(struct ring));

	rings->followers = g_array_new(false, false, sizeof(int));
	for (; rings->count < cpus; rings->count++) {
		if (!open_ring(&rings->each[rings->count], rings->count, error)) {
			rings_close(rings);
			return NULL;
		}
	}
	return rings;
}

bool rings_follow(struct rings *rings, pid_t tid, GError **error)
{
	for (size_t cpu = 0; cpu < rings->count; cpu++) {
		int fd = open_event(tid, cpu);

		if (fd < 0 && (errno == ESRCH || (errno == EACCES && cpu == 0)))
			return false;
		if (fd >= 0)
			g_array_append_val(rings->followers, fd);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->each[cpu].fd))
			return refuse(error,
			              "it takes a descriptor for each thread and CPU, so raise "
			              "'ulimit -n'");
	}
	return true;
}

void rings_close(struct rings *rings)
{
	for (size_t i = 0; i < rings->followers->len; i++)
		close(g_array_index(rings->followers, int, i));
	g_array_unref(rings->followers);
	for (size_t i = 0; i < rings->count; i++) {
		munmap(rings->each[i].page, mapping_size());
		close(rings->each[i].fd);
	}
	g_free(rings);
}

bool rings_wait(struct rings *rings, int stop)
{
	g_autofree struct pollfd *polls = g_new(struct pollfd, rings->count + 1);

	for (size_t i = 0; i <= rings->count; i++)
		polls[i] =
			(struct pollfd){ i < rings->count ? rings->each[i].fd : stop, POLLIN, 0 };
	poll(polls, rings->count + 1, -1);
	return !polls[rings->count].revents;
}

/* Records are whole words, so no word wraps around. */
static void copy_out(const struct ring *ring, uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;

	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		memcpy((char *)to + at, data + (position + at) % RING_SIZE, sizeof(uint64_t));
}

static bool classify(struct perf_event_header header, enum switch_kind *kind)
{
	if (header.type != PERF_RECORD_SWITCH)
		*kind = header.type == PERF_RECORD_EXIT ? SWITCH_EXIT : SWITCH_EXEC;
	else if (!(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
		*kind = SWITCH_IN;
	else if (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		*kind = SWITCH_PREEMPTED;
	else
		*kind = SWITCH_BLOCKED;
	return *kind != SWITCH_EXEC ||
	       (header.type == PERF_RECORD_COMM && header.misc & PERF_RECORD_MISC_COMM_EXEC);
}

/* Returns whether it has been full. The kernel would tell of that only with its next record. */
static bool read_ring(struct ring *ring, uint64_t until_ns, GArray *switches)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t first = ring->page->data_tail, tail = first;
	struct perf_event_header header;
	struct record_end end;

	for (; tail < head; tail += header.size) {
		copy_out(ring, tail, &header, sizeof(header));
		copy_out(ring, tail + header.size - sizeof(end), &end, sizeof(end));
		if (header.type == PERF_RECORD_LOST)
			continue;
		if (end.ns > until_ns)
			break;

		struct context_switch next = { .ns = end.ns, .tid = end.tid };

		ring->last_ns = end.ns;
		if (classify(header, &next.kind))
			g_array_append_val(switches, next);
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_SEQ_CST);
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST);
	return head - first > RING_SIZE - LARGEST_WRITE;
}

static int compare_times(const void *left, const void *right)
{
	const struct context_switch *a = left, *b = right;

	return COMPARE(a->ns, b->ns);
}

struct ring_gap rings_read(struct rings *rings, GArray *switches)
{
	/* A later record could follow one that came to another ring after we had read that. */
	uint64_t until_ns = monotonic_ns(), full_ns = UINT64_MAX;

	for (size_t i = 0; i < rings->count; i++)
		if (read_ring(&rings->each[i], until_ns, switches))
			full_ns = MIN(full_ns, rings->each[i].last_ns);

	struct ring_gap gap = { 0 };

	if (full_ns != UINT64_MAX)
		gap = (struct ring_gap){ full_ns, monotonic_ns() };
	g_array_sort(switches, compare_times);
	return gap;
}

uint64_t rings_lost(const struct rings *rings)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < rings->followers->len; i++) {
		struct {
			uint64_t count, lost;
		} values;

		if (read(g_array_index(rings->followers, int, i), &values, sizeof(values)) ==
		    sizeof(values))
			lost += values.lost;
	}
	return lost;
}
