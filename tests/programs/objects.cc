// Objects as arguments and results.
// flags: -std=c++17
#include <cstdio>
#include <string>
#include <string_view>

#if defined(__clang__)
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

// NOLINTBEGIN(performance-unnecessary-value-param,misc-non-private-member-variables-in-classes)

// Small enough for a register, but its destructor keeps it out of one.
struct Owner {
	int *count;

	~Owner()
	{
		++*count;
	}
};

KEPT std::string join(const std::string &left, std::string right, std::string_view view, int n)
{
	return left + right + std::string(view.substr(0, n));
}

KEPT Owner pass_on(Owner owner, int n)
{
	*owner.count += n;
	return owner;
}

// NOLINTEND(performance-unnecessary-value-param,misc-non-private-member-variables-in-classes)

KEPT int thrower(int n)
{
	if (n)
		throw n;
	return 5;
}

int main(int argc, char **)
{
	int count = 0;

	std::puts(
		join("left", "a string too long to be held inline", { "viewed", 4 }, argc).c_str());
	pass_on(Owner{ &count }, argc + 41);
	for (int n = argc; n >= 0; n--) {
		try {
			count += thrower(n);
		} catch (int) {
			count++;
		}
	}
	std::printf("%d\n", count);
}
