/*
 * values.c - records N values that spread over a thousandfold range, and prints how many the
 * histogram holds. With -DHDR it uses HdrHistogram, and otherwise probewire.
 *
 * usage: values N
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef HDR
#include <hdr/hdr_histogram.h>

static struct hdr_histogram *hist;

#define CREATE() hdr_init(1, INT64_MAX / 2, 1, &hist)
#define RECORD(value) hdr_record_value(hist, value)

static uint64_t count_values(void)
{
	return hist->total_count;
}
#else
#include <probewire/probewire.h>

static struct pwire_hist *hist;

#define CREATE() (hist = pwire_hist_new("values", 4, PWIRE_UNIT_NONE))
#define RECORD(value) pwire_hist_record(hist, value)

static uint64_t count_values(void)
{
	static struct pwire_hist_slot slots[PWIRE_HIST_MAX_SLOTS];
	uint64_t count = 0;

	for (size_t i = pwire_hist_read(hist, slots, PWIRE_HIST_MAX_SLOTS); i-- > 0;)
		count += slots[i].count;
	return count;
}
#endif

enum {
	VALUES = 1024
};

int main(int argc, char **argv)
{
	long count = argc == 2 ? atol(argv[1]) : 0;
	uint32_t values[VALUES];

	for (int i = 0; i < VALUES; i++)
		values[i] = (1024 + random() % 1024) << random() % 10;
	CREATE();
	for (long i = 0; i < count; i++)
		RECORD(values[i & (VALUES - 1)]);
	printf("%lu\n", count_values());
}
