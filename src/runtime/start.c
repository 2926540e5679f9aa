/* The runtime's one constructor. `-z initfirst` runs it before all others, libc's included. */
#include <sys/rseq.h>

#include "runtime/calibrate.h"
#include "runtime/clock.h"
#include "runtime/loader.h"
#include "runtime/meters/meters.h"
#include "runtime/session.h"
#include "runtime/stack_bounds.h"
#include "runtime/writer.h"

ptrdiff_t rseq_offset;

__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
	struct writer writer;

	(void)count, (void)arguments;
	if (!session_join(environment))
		return;
	if (__rseq_size == 0 || !process_init()) {
		session_count(MISHAP_NO_RSEQ, 1);
		return;
	}
	rseq_offset = __rseq_offset;
	clock_init(environment);
	stack_bounds_init(environment);
	if (!writer_open(&writer))
		return;
	if (!bulletin->aggregates) {
		calibrate();
	} else if (!bindings_init()) {
		session_count(MISHAP_NO_HISTOGRAM_MEMORY, 1);
		return;
	}
	loader_sync();
}
