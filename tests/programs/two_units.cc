// flags: -std=c++17
/* Compiled twice, once with -DSECOND, into one program: the linker drops a copy of each inline. */
#include <probewire/probewire.h>

namespace app
{
PWIRE_TRACEPOINT(app, visit, (int, unit));

template <typename T> __attribute__((noinline)) T visit(T unit)
{
	PWIRE_SPAN(app, span);
	pwire_trace(app, visit, unit);
	pwire_mark(app, mark, "%d", unit);
	return unit;
}

PWIRE_NOTRACE inline int unseen(int unit)
{
	return visit(unit);
}
} // namespace app

int second();

#ifdef SECOND
int second()
{
	return app::unseen(2);
}
#else
int main()
{
	return app::unseen(1) + second() != 3;
}
#endif
