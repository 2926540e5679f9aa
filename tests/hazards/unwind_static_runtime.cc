// Throws with the C++ runtime and the unwinder linked into the executable. Symbol interposition
// sees none of it, and a tracer that patches every function patches the unwinder itself.
//
// flags: -static-libgcc -static-libstdc++
// calls: parse=300 field=300 lookup=300 closed=300
#include "hazard.h"
#include <stdexcept>
#include <string>
#include <vector>

static int closings;

extern "C" TRACED void closed(void)
{
	closings++;
	BARRIER();
}

struct Scope {
	~Scope()
	{
		closed();
	}
};

extern "C" TRACED int lookup(const char *text)
{
	static const std::vector<int> table{ 10, 20, 30 };
	return table.at(std::stoi(text));
}

extern "C" TRACED int field(const char *text)
{
	Scope scope;
	return lookup(text) + 1;
}

extern "C" TRACED int parse(const char *text)
{
	try {
		return field(text);
	} catch (const std::invalid_argument &) {
		return -1;
	} catch (const std::out_of_range &) {
		return -2;
	}
}

int main()
{
	for (int i = 0; i < 100; i++) {
		CHECK(parse("word") == -1);
		CHECK(parse("1") == 21);
		CHECK(parse("7") == -2);
	}
	printf("%d scopes closed\n", closings);
}
