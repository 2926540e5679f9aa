/*
 * A marker, a span and a counter need no declaration:
 *   probewire record -e 'sum:*' -- ./markers && probewire report
 */
#include <probewire/probewire.h>
#include <stdio.h>

int main(void)
{
	long sum = 0;

	pwire_span_begin(sum, loop);
	for (int i = 0; i < 100; i++) {
		sum += i;
		pwire_counter(sum, so_far, sum);
	}
	pwire_span_end(sum, loop);
	pwire_mark(sum, done, "the sum is %ld, which is %s", sum, sum % 2 ? "odd" : "even");
	printf("sum %ld\n", sum);
	return 0;
}
