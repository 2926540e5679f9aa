// Reaches endbr64 functions by aliases, an ifunc and pointers, and compares the pointers. Exposes
// patching one address once per name, hooking a resolver as its target, and overwriting endbr64.
//
// flags: -fcf-protection=full
// calls: behind_aliases=1500 chosen=1000 rejected=0
#include "hazard.h"
#include <string.h>

typedef long function(long);

TRACED long behind_aliases(long x)
{
	OPAQUE(x);
	return x + 1;
}

/* Any of the three names is a fair label for this address, so only its callee is counted. */
TRACED long original(long x)
{
	return behind_aliases(x) * 2;
}
function strong_alias __attribute__((alias("original")));
function weak_alias __attribute__((weak, alias("original")));

TRACED long chosen(long x)
{
	OPAQUE(x);
	return x + 50;
}
TRACED long rejected(long x)
{
	OPAQUE(x);
	return x - 50;
}

static volatile int prefer_chosen = 1;

/* Runs during relocation, before a compiler hook could be called. */
__attribute__((no_instrument_function)) function *resolve(void)
{
	return prefer_chosen ? chosen : rejected;
}
function dispatched __attribute__((ifunc("resolve")));

int main(void)
{
	function *volatile names[] = { original, strong_alias, weak_alias };
	function *volatile indirect = dispatched;
	CHECK(names[0] == names[1] && names[1] == names[2] && names[0] != indirect);
	for (long i = 0; i < 500; i++) {
		for (int n = 0; n < 3; n++)
			CHECK(names[n](i) == 2 * i + 2);
		CHECK(dispatched(i) == i + 50 && indirect(i) == i + 50);
	}
	CHECK(memcmp((const void *)names[0], "\xf3\x0f\x1e\xfa", 4) == 0);
	puts("three names, one function");
}
