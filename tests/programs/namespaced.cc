// One C++ method, called three times, for globs on mangled and demangled names.
#include "hazard.h"

namespace shapes
{
class Square
{
	int side = 2;

public:
	int area() const;
};

TRACED int Square::area() const
{
	BARRIER();
	return side * side;
}
} // namespace shapes

int main()
{
	shapes::Square square;
	return square.area() + square.area() + square.area() - 12;
}
