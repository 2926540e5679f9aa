#include "record/source.h"

#include "record/call_notes.h"
#include "record/fields.h"
#include "record/heap/source.h"

static const struct event_source *const sources[DATA_TYPES] = {
	[DATA_HEAP] = &heap_source,
	[DATA_FIELDS] = &fields_source,
	[DATA_CALL] = &call_notes_source,
};

void event_sources_open(struct recording *recording)
{
	for (int type = 0; type < DATA_TYPES; type++)
		if (sources[type] && sources[type]->open)
			recording->sources[type] = sources[type]->open(recording);
}

void event_sources_finish(struct recording *recording)
{
	for (int type = 0; type < DATA_TYPES; type++)
		if (sources[type] && sources[type]->finish)
			sources[type]->finish(recording->sources[type]);
}

void event_sources_free(struct recording *recording)
{
	for (int type = 0; type < DATA_TYPES; type++)
		if (sources[type] && sources[type]->free)
			sources[type]->free(recording->sources[type]);
}

bool event_sources_take(struct scribe *scribe, void *own[DATA_TYPES], struct event event,
                        struct bytes payload)
{
	unsigned type = data_type(event.word);

	return type < DATA_TYPES && sources[type] &&
	       sources[type]->take(scribe->recording->sources[type], &own[type], scribe, event,
	                           payload);
}

void event_sources_free_own(void *own[DATA_TYPES])
{
	for (int type = 0; type < DATA_TYPES; type++)
		if (sources[type] && own[type])
			sources[type]->free_own(own[type]);
}
