// Work for a C++ compiler: it instantiates and optimises a few standard containers.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

std::vector<std::string> repeated_words(const std::vector<std::string> &words)
{
	std::map<std::string, int> counts;
	std::vector<std::string> repeated;

	for (const auto &word : words)
		if (++counts[word] == 2)
			repeated.push_back(word);
	std::sort(repeated.begin(), repeated.end());
	return repeated;
}
