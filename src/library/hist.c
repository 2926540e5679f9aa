/*
 * A program's own histograms. Each has rows in the program's memory, which are all that the program
 * ever reads, so it sees the same with a recorder as without. Under `hist` it also has a twin.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <unistd.h>

#include "common/rows.h"
#include "library/api.h"
#include "library/error.h"
#include "library/lock.h"
#include "protocol/tracepoint.h"

/* One mapping: this, what reset has discarded, each CPU's row, and the locked row. */
struct pwire_hist {
	_Atomic uint32_t plain_cpus; /* `cpus`, unless it is stopped or has a twin: then 0 */
	uint32_t bits;
	ptrdiff_t rseq;
	char *rows;
	size_t row_stride;

	uint32_t cpus;
	atomic_bool is_stopped;
	struct meter *twin;
	size_t size;
	struct wide_slot discarded[];
};

static size_t whole_pages(size_t size)
{
	return (size + ARCH_PAGE_SIZE - 1) / ARCH_PAGE_SIZE * ARCH_PAGE_SIZE;
}

static struct row *row_of(const struct pwire_hist *hist, uint32_t cpu)
{
	return (struct row *)(hist->rows + cpu * hist->row_stride);
}

static struct pwire_hist *map_hist(unsigned bits)
{
	long configured = sysconf(_SC_NPROCESSORS_CONF);
	uint32_t cpus = __rseq_size && configured > 0 ? configured : 0;
	size_t head = whole_pages(sizeof(struct pwire_hist) +
	                          slot_count(bits) * sizeof(struct wide_slot));
	size_t stride = whole_pages(row_size(bits, 0));
	size_t size = head + cpus * stride + row_size(bits, ROW_LOCKED);
	struct pwire_hist *hist = mmap(NULL, size, PROT_READ | PROT_WRITE,
	                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (hist == MAP_FAILED)
		return NULL;
	*hist = (struct pwire_hist){
		.bits = bits,
		.rseq = __rseq_offset,
		.rows = (char *)hist + head,
		.row_stride = stride,
		.cpus = cpus,
		.size = size,
	};
	return hist;
}

struct pwire_hist *pwire_hist_new(const char *name, unsigned bits, enum pwire_unit unit)
{
	struct histogram_request request = { .bits = bits, .is_time = unit == PWIRE_UNIT_NS };
	size_t length = name ? strlen(name) : 0;

	if (length == 0 || length >= sizeof(request.name) || bits > SLOT_MAX_BITS) {
		errno = -library_fail(
			EINVAL, "a histogram needs a name of 1 to %zu bytes, and 0 to %d bits",
			sizeof(request.name) - 1, SLOT_MAX_BITS);
		return NULL;
	}

	struct pwire_hist *hist = map_hist(bits);
	if (!hist) {
		errno = -library_fail(ENOMEM, "there is no memory for the histogram %s", name);
		return NULL;
	}
	memcpy(request.name, name, length + 1);
	if (&pwire_runtime_1)
		hist->twin = pwire_runtime_1.open_histogram(&request);
	pwire_hist_start(hist);
	return hist;
}

void pwire_hist_delete(struct pwire_hist *hist)
{
	if (hist)
		munmap(hist, hist->size);
}

/* A module that links this statically may be unloaded, and the sequence's descriptor with it. */
static inline bool add_on_own_cpu(const struct pwire_hist *hist, uint32_t cpus, uint64_t value)
{
	ptrdiff_t rseq = hist->rseq;
	uint32_t cpu = arch_current_cpu(rseq);

	if (cpu >= cpus)
		return false;

	struct slot_total *pairs = row_of(hist, cpu)->pairs + PAIR_FIRST_SLOT;
	bool added = arch_add_on_cpu(rseq, cpu, pairs + slot_of(value, hist->bits), value, true);

	arch_forget_sequence(rseq);
	return added;
}

__attribute__((noinline)) static void record_slowly(struct pwire_hist *hist, uint64_t value)
{
	if (atomic_load_explicit(&hist->is_stopped, memory_order_relaxed))
		return;
	if (hist->twin)
		pwire_runtime_1.record_value(hist->twin, value);
	if (!add_on_own_cpu(hist, hist->cpus, value))
		row_add_locked(row_of(hist, hist->cpus), hist->bits,
		               PAIR_FIRST_SLOT + slot_of(value, hist->bits), value);
}

void pwire_hist_record(struct pwire_hist *hist, uint64_t value)
{
	if (hist && __builtin_expect(!add_on_own_cpu(hist,
	                                             atomic_load_explicit(&hist->plain_cpus,
	                                                                  memory_order_relaxed),
	                                             value),
	                             0))
		record_slowly(hist, value);
}

static void set_stopped(struct pwire_hist *hist, bool is_stopped)
{
	LOCKED();

	hist->is_stopped = is_stopped;
	hist->plain_cpus = is_stopped || hist->twin ? 0 : hist->cpus;
}

void pwire_hist_start(struct pwire_hist *hist)
{
	if (hist)
		set_stopped(hist, false);
}

void pwire_hist_stop(struct pwire_hist *hist)
{
	if (hist)
		set_stopped(hist, true);
}

static struct wide_slot total_of(const struct pwire_hist *hist, unsigned slot)
{
	struct wide_slot total = { 0 };

	for (uint32_t cpu = 0; cpu <= hist->cpus; cpu++)
		add_values(&total,
		           row_read(row_of(hist, cpu), hist->bits,
		                    cpu < hist->cpus ? cpu : ROW_LOCKED, PAIR_FIRST_SLOT + slot));
	return total;
}

/* Zeroing the rows would race with the threads that add to them. */
void pwire_hist_reset(struct pwire_hist *hist)
{
	LOCKED();

	for (unsigned slot = 0; hist && slot < slot_count(hist->bits); slot++)
		hist->discarded[slot] = total_of(hist, slot);
}

size_t pwire_hist_read(struct pwire_hist *hist, struct pwire_hist_slot *slots, size_t room)
{
	LOCKED();
	size_t used = 0;

	for (unsigned slot = 0; hist && slot < slot_count(hist->bits); slot++) {
		struct wide_slot values = total_of(hist, slot);

		values.count -= hist->discarded[slot].count;
		values.sum -= hist->discarded[slot].sum;
		if (values.count && used++ < room)
			slots[used - 1] = (struct pwire_hist_slot){
				.lowest = slot_floor(slot, hist->bits),
				.highest = slot_ceiling(slot, hist->bits),
				.count = values.count,
				.average = slot_average(values, slot, hist->bits),
			};
	}
	return used;
}
