#include "base/histogram.h"

#include <string.h>

void histogram_clear(struct histogram *histogram)
{
	g_free(histogram->slots);
	*histogram = histogram_empty(histogram->bits);
}

static void add_row(struct histogram *histogram, unsigned row)
{
	size_t width = (size_t)1 << histogram->bits, used = histogram->rows * width;

	histogram->slots = g_renew(struct slot_total, histogram->slots, used + width);
	memset(histogram->slots + used, 0, width * sizeof(struct slot_total));
	histogram->row_places[row] = ++histogram->rows;
}

static inline void add(struct histogram *histogram, uint64_t value, struct slot_total values)
{
	unsigned bits = histogram->bits, index = slot_of(value, bits), row = index >> bits;

	if (G_UNLIKELY(!histogram->row_places[row]))
		add_row(histogram, row);

	struct slot_total *slot =
		&histogram->slots[((histogram->row_places[row] - 1 - row) << bits) + index];

	slot->count += values.count;
	slot->sum += values.sum;
	if (G_UNLIKELY(value < histogram->min))
		histogram->min = value;
	if (G_UNLIKELY(value > histogram->max))
		histogram->max = value;
}

void histogram_add_all(const struct sample *samples, size_t count)
{
	for (const struct sample *sample = samples; sample < samples + count; sample++)
		add(sample->histogram, sample->value, (struct slot_total){ 1, sample->value });
}

void histogram_add_slot(struct histogram *histogram, uint64_t typical, struct slot_total values)
{
	add(histogram, typical, values);
}

struct slot_total histogram_slot(const struct histogram *histogram, unsigned index)
{
	unsigned bits = histogram->bits, place = histogram->row_places[index >> bits];

	return place ? histogram->slots[((place - 1) << bits) + index % (1U << bits)]
	             : (struct slot_total){ 0 };
}

struct slot_total histogram_total(const struct histogram *histogram)
{
	struct slot_total total = { 0 };

	for (size_t i = 0; i < (size_t)histogram->rows << histogram->bits; i++) {
		total.count += histogram->slots[i].count;
		total.sum += histogram->slots[i].sum;
	}
	return total;
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned thousandths)
{
	uint64_t count = histogram_total(histogram).count;
	uint64_t rank = ((unsigned __int128)count * thousandths + 999) / 1000;

	if (rank >= count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;
	for (unsigned index = slot_of(histogram->min, histogram->bits);; index++) {
		struct slot_total slot = histogram_slot(histogram, index);

		/* Only a sum that has wrapped gives a mean below the slot. */
		if (slot.count > 0 && rank <= slot.count)
			return MAX(slot.sum / slot.count, slot_floor(index, histogram->bits));
		rank -= slot.count;
	}
}
