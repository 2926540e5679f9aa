#include "session/session.h"

#include "base/lock.h"
#include "base/message.h"
#include "base/units.h"

enum {
	MAX_NOTES = 100
};

/* Each reads "COUNTED: 12; ADVICE". */
static const struct {
	const char *counted, *advice;
} mishap_notes[MISHAP_COUNT] = {
	[MISHAP_UNREADABLE] = { "unreadable sites, not traced", "their code was not mapped" },
	[MISHAP_UNEXPECTED] = { "sites with unexpected bytes, not traced",
	                        "a debugger or another tracer had changed them" },
	[MISHAP_UNWRITABLE] = { "unwritable sites, not traced",
	                        "a security policy forbids changing code" },
	[MISHAP_NO_STUB_AREA] = { "modules not traced for lack of address space",
	                          "some must be free within 2 GiB of each" },
	[MISHAP_TOO_MANY_MODULES] = { "modules not traced", "too many were loaded at once" },
	[MISHAP_NO_SLOTS] = { "calls not timed for lack of return thunks",
	                      "select fewer functions with -f" },
	[MISHAP_NO_RSEQ] = { "processes not traced for lack of restartable sequences",
	                     "take glibc.pthread.rseq=0 out of GLIBC_TUNABLES, or allow rseq" },
	[MISHAP_RUNTIME_UNREADABLE] = { "programs not traced because they could not load the "
	                                "runtime",
	                                "it must be readable by their user, who must also be their "
	                                "effective one" },
	[MISHAP_NO_HISTOGRAM_MEMORY] = { "samples, threads or functions left out for lack of "
	                                 "memory",
	                                 "select fewer functions" },
	[MISHAP_NEGATIVE_VALUE] = { "negative values left out", "a histogram starts at 0" },
	[MISHAP_IN_USE] = { "sites not traced because a signal handler had interrupted them",
	                    "attach again" },
	[MISHAP_SANDBOX] = { "processes whose own sandbox forbids tracing",
	                     "their later events count as lost" },
};

/* Returns what it has kept, if anything. */
static const char *keep_note(struct session *session, const char *text)
{
	LOCKED(&session->notes.lock);
	GPtrArray *texts = session->notes.texts ?: g_ptr_array_new_with_free_func(g_free);

	session->notes.texts = texts;
	if (texts->len > MAX_NOTES ||
	    g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
		return NULL;
	g_ptr_array_add(texts,
	                g_strdup(texts->len < MAX_NOTES ? text : "further notes were left out"));
	return texts->pdata[texts->len - 1];
}

void session_note(struct session *session, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);

	const char *kept = keep_note(session, text);
	if (kept)
		session->kind->note(session, kept);
}

void session_say_notes(struct session *session)
{
	LOCKED(&session->notes.lock);

	while (session->notes.texts && session->notes.said < session->notes.texts->len)
		say("%s", (const char *)session->notes.texts->pdata[session->notes.said++]);
}

void session_clear(struct session *session)
{
	g_clear_pointer(&session->notes.texts, g_ptr_array_unref);
}

uint64_t session_mishaps(const struct session *session, enum mishap mishap)
{
	return *session->scribbled ? 0 : session->memory->shared->mishaps[mishap];
}

void session_note_outcome(struct session *session)
{
	g_auto(GStrv) remarks = planner_remarks(session->planner);

	for (int mishap = 0; mishap < MISHAP_COUNT; mishap++) {
		uint64_t count = session_mishaps(session, mishap);

		if (count)
			session_note(session, "%s: %s; %s", mishap_notes[mishap].counted,
			             format_count(count).text, mishap_notes[mishap].advice);
	}
	for (char **remark = remarks; remark && *remark; remark++)
		session_note(session, "%s", *remark);
}
