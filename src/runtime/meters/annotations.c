/* The copies, in shared memory, of the histograms that a program makes through the library. */
#include <string.h>

#include "runtime/mailbox.h"
#include "runtime/meters/meters.h"
#include "runtime/meters/timekeeper.h"

struct meter *meters_open(const struct histogram_request *request)
{
	/* The program keeps a meter for good, which only that of its first session can last. */
	if (!session_is_live() || !bulletin->aggregates || bulletin->is_attached)
		return NULL;

	AUTO_LETTER letter;
	uint32_t histogram;

	if (!letter_open(&letter))
		return NULL;
	memcpy(letter.body, request, sizeof(*request));
	if (!letter_send(&letter, REQUEST_HISTOGRAM, sizeof(*request)) ||
	    letter.answer_size != sizeof(histogram))
		return NULL;
	memcpy(&histogram, letter.answer, sizeof(histogram));
	return histogram ? meter_for(histogram, request->bits) : NULL;
}

void meters_record(struct meter *meter, uint64_t value)
{
	struct timekeeper spare, *thread = timekeeper_of_caller(&spare);

	if (thread && !bulletin->is_attached)
		meter_sample(meter, thread->cpus, value);
}
