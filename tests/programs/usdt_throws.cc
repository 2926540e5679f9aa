/* Passes each of libstdc++'s USDT probes. */
#include <cstdio>

int main()
{
	for (int i = 0; i < 3; i++) {
		try {
			try {
				throw i + 1;
			} catch (int) {
				throw;
			}
		} catch (int number) {
			std::printf("%d\n", number);
		}
	}
}
