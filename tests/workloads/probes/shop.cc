// C++ names for probes: a method, two overloads, and operator new.
#include <string>

namespace shop
{
static volatile long sink;

struct Till {
	long total = 0;
	__attribute__((noinline)) std::string receipt(int copies) const
	{
		return std::string(static_cast<size_t>(copies), '-');
	}
};

__attribute__((noinline)) void pay(int cents)
{
	sink = sink + cents;
}

__attribute__((noinline)) void pay(const char *card, int cents)
{
	sink = sink + cents + *card;
}
} // namespace shop

int main(int argc, char **argv)
{
	shop::Till till;
	for (int i = 0; i < 10; i++) {
		shop::pay(100 * argc);
		shop::pay(*argv, 250 * argc);
		shop::sink = static_cast<long>(till.receipt(776 * argc).size());
	}
}
