#include "record/flight/cause.h"

#include <string.h>
#include <sys/wait.h>

#include "base/units.h"
#include "binary/demangle.h"

enum {
	CLOCK_JITTER_NS = 1000, /* between two conversions of one time */
	LISTED_CAUSES = 8       /* of each kind, in one snapshot */
};

bool is_crash(int wait_status)
{
	int signal = WTERMSIG(wait_status);

	return WIFSIGNALED(wait_status) && signal != SIGINT && signal != SIGTERM &&
	       signal != SIGHUP && signal != SIGPIPE;
}

static char *describe_call(const struct cause *call, uint64_t since_ns)
{
	g_autofree char *name = demangle(call->function->symbol, NAME_SHORT);
	GString *text = g_string_new(NULL);

	g_string_printf(text, call->has_returned ? "%s took %s" : "%s was still running after %s",
	                name, format_time(call->duration_ns).text);
	g_string_append_printf(text, " on thread %d", call->task);
	if (call->start_ns + CLOCK_JITTER_NS < since_ns)
		g_string_append_printf(text, ", but its first %s did not fit in --flight",
		                       format_time(MIN(since_ns, call->ns) - call->start_ns).text);
	return g_string_free(text, false);
}

static char *describe_crash(const struct cause *crash)
{
	int signal = WTERMSIG(crash->wait_status);
	g_autofree char *who =
		crash->task ? g_strdup_printf("process %d", crash->task) : g_strdup("a process");

	return sigabbrev_np(signal)
	               ? g_strdup_printf("%s was killed by SIG%s", who, sigabbrev_np(signal))
	               : g_strdup_printf("%s was killed by signal %d", who, signal);
}

char *cause_describe(const struct cause *cause, uint64_t since_ns)
{
	switch (cause->kind) {
	case CAUSE_SLOW_CALL:
		return describe_call(cause, since_ns);
	case CAUSE_CRASH:
		return describe_crash(cause);
	case CAUSE_PROGRAM:
		return g_strdup("the program asked for a snapshot");
	case CAUSE_COMMAND:
		return g_strdup("ctl asked for a snapshot");
	default:
		return g_strdup("the program wrote over probewire's buffers");
	}
}

bool causes_have(const GArray *causes, enum cause_kind kind)
{
	for (guint i = 0; i < causes->len; i++)
		if (g_array_index(causes, struct cause, i).kind == kind)
			return true;
	return false;
}

/* Past a few, a cause only takes the place of a shorter call: the snapshot holds them all anyway.
 */
void causes_add(GArray *causes, const struct cause *cause)
{
	struct cause *least = NULL;
	unsigned count = 0;

	for (guint i = 0; i < causes->len; i++) {
		struct cause *other = &g_array_index(causes, struct cause, i);

		count += other->kind == cause->kind;
		if (other->kind == cause->kind &&
		    (!least || other->duration_ns < least->duration_ns))
			least = other;
	}
	if (count < LISTED_CAUSES)
		g_array_append_val(causes, *cause);
	else if (cause->duration_ns > least->duration_ns)
		*least = *cause;
}
