#include "runtime/start.h"

#include <elf.h>
#include <sys/rseq.h>

#include "patch/lock.h"
#include "protocol/environment.h"
#include "runtime/calibrate.h"
#include "runtime/clock.h"
#include "runtime/heap/heap.h"
#include "runtime/loader.h"
#include "runtime/meters/meters.h"
#include "runtime/session.h"
#include "runtime/slots.h"
#include "runtime/stack_bounds.h"
#include "runtime/writer.h"

ptrdiff_t rseq_offset;

bool start_process(const void *first_stack)
{
	rseq_offset = __rseq_offset;
	stack_bounds_init(first_stack);
	return __rseq_size && process_init();
}

bool start_session(uintptr_t vdso, bool is_calm)
{
	void (*leave)(void) = probes.leave;
	struct writer writer;

	clock_init(vdso);
	process_renew();
	heap_reset(is_calm);
	meters_reset(is_calm);
	if (!slots_retire(leave != probes.leave))
		return false;
	if (bulletin->aggregates && !bindings_init()) {
		session_count(MISHAP_NO_HISTOGRAM_MEMORY, 1);
		return false;
	}
	session_begin();
	if (!writer_open(&writer))
		return false;
	if (!bulletin->aggregates)
		calibrate();
	return true;
}

static uintptr_t find_vdso(char **environment)
{
	const Elf64_auxv_t *entry = (void *)(environment + environment_count(environment) + 1);

	while (entry->a_type != AT_NULL && entry->a_type != AT_SYSINFO_EHDR)
		entry++;
	return entry->a_un.a_val;
}

/* A command may start the control thread as soon as the recorder has answered. */
static void patch_first_modules(void)
{
	lock_take(&process.modules_lock);
	loader_start();
	lock_release(&process.modules_lock);
}

/* The runtime's one constructor. `-z initfirst` runs it before all others, libc's included. */
__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
	(void)count, (void)arguments;
	if (!session_join_by_environment(environment))
		return;
	if (!start_process(environment))
		session_count(MISHAP_NO_RSEQ, 1);
	else if (start_session(find_vdso(environment), true))
		patch_first_modules();
}
