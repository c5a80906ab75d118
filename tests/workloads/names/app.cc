// Overloads, a lambda and a local class, whose DWARF is nested in types and other functions.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shop
{
volatile long sink;

template <typename T> struct Till {
	__attribute__((always_inline)) void ring(T price)
	{
		sink = sink * 3 + price; // RING
	}
};

__attribute__((noinline)) void sell(int price)
{
	Till<int>().ring(price); // SELL
}

__attribute__((noinline)) void sell(const std::string &item)
{
	sink = item.size();
}
} // namespace shop

int main(int argc, char **argv)
{
	struct Clerk {
		__attribute__((noinline)) static void greet(long price)
		{
			shop::Till<long>().ring(price); // GREET
		}
	};
	std::vector<std::string> items(argv, argv + argc);
	std::sort(items.begin(), items.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
	std::map<std::string, int> stock;
	for (const auto &item : items) {
		shop::sell(item);
		shop::sell(stock[item]++);
	}
	Clerk::greet(argc);
}
