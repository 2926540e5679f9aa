/* view.h: what the commands that read a trace have in common. */
#pragma once

#include "analysis/scope.h"
#include "cli/options.h"

struct view {
	struct scope scope;
	enum output_format format;
	bool shows_parameters;

	/* Set by view_open(). */
	struct trace *trace;
	struct output *out;
	struct document *document;
};

struct view *view_new(void);
void view_free(struct view *view);
DEFINE_AUTO(view)

/* Adds the options that choose a part of the trace, and how its times and names are shown. */
void view_add_scope_options(struct view *view, struct options *options);

/* Parses `words`, whose one operand, if any, is the trace. Prints to standard output. */
bool view_parse_and_open(struct view *view, struct options *options, char **words, GError **error);

/* For a command that takes its operands by itself. */
bool view_check_scope(const struct view *view, GError **error);
bool view_open(struct view *view, const char *path, int output_fd, GError **error);

/* Ends the output, and then says on standard error what the trace lacks. */
bool view_finish(struct view *view, uint64_t lost_events, GError **error);

/* Repeats what the recorder told its user, such as that a process went untraced. */
void view_say_notes(const struct view *view);

/* For a second trace. Says nothing of a whole one. */
void mention_damage(const struct trace *trace);
