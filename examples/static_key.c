/* A flag that is seldom changed, and costs a nop to test. */
#include <probewire/probewire.h>
#include <stdio.h>

PWIRE_KEY(app, paranoid);

static int handled, checked;

static void handle_request(void)
{
	if (pwire_key_is_on(app, paranoid))
		checked++;
	handled++;
}

int main(void)
{
	handle_request();
	if (pwire_key_set(app, paranoid, 1) != 0) {
		fprintf(stderr, "%s\n", pwire_error());
		return 1;
	}
	handle_request();
	printf("checked %d of %d\n", checked, handled);
	return 0;
}
