// Work for the C++ compiler, in proportion to COUNT.
// flags: -std=c++17
#ifndef COUNT
#define COUNT 1
#endif

template <int N> struct Sorter {
	static void sort(long *items, int count)
	{
		for (int i = 1; i < count; i++)
			for (int j = i; j > 0 && items[j] % (N + 2) < items[j - 1] % (N + 2); j--)
				items[j - 1] += items[j];
	}
};

template <int N> void list_sorters(void (**out)(long *, int))
{
	*out = Sorter<N>::sort;
	if constexpr (N > 1)
		list_sorters<N - 1>(out + 1);
}

template void list_sorters<COUNT>(void (**)(long *, int));
