/* requests.h: the thread that answers traced processes: with plans, and on whether to follow exec.
 */
#pragma once

#include "session/session.h"

struct requests {
	struct session *session;
	const char *program;
	GThread *thread;
	atomic_bool must_stop;
	struct loaded_lists *loaded;
	GHashTable *posted_plans; /* offsets in the bulletin, by plan */
	GArray *reply_rooms;      /* by lane */
	GHashTable *enums;        /* see events/description.h */
	struct patching patching; /* each plan counts once, however many processes use it */
};

/* `program` is the path of one that is being launched with the runtime, or NULL. */
void requests_start(struct requests *requests, struct session *session, const char *program);

/* The caller then becomes the planning thread, and `patching` is final. */
void requests_stop(struct requests *requests);
