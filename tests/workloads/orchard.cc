// A C++ program to export and annotate: overloads, templates, recursion, inlining, a second
// thread, system time, page faults and allocations. Tests find lines by their "mark:" comments.
//
// usage: orchard CPU_SECONDS [THREAD_NAME]
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <map>
#include <pthread.h>
#include <string>
#include <sys/mman.h>
#include <thread>

#define KEEP __attribute__((noipa))

namespace orchard
{

static inline __attribute__((always_inline)) uint64_t stir(uint64_t seed)
{
	for (int i = 0; i < 200000; i++)
		seed = seed * 6364136223846793005 + (seed >> 33); // mark: stir
	return seed;
}

KEEP uint64_t water(uint64_t seed)
{
	return stir(seed) + 1; // mark: water
}

KEEP uint64_t water(uint64_t seed, int depth)
{
	return depth ? water(seed, depth - 1) % 1000003 : water(seed) % 1000033;
}

KEEP uint64_t press(uint64_t seed)
{
	// A fixed length could fall into step with the sampling.
	int n = 50000 + static_cast<int>(seed % 100000);
	// clang-format off
	for (int i = 0; i < 3 * n; i++) seed = seed * 69069 + (seed >> 31); // mark: three
	for (int i = 0; i < n; i++) seed = seed * 69069 + (seed >> 31); // mark: one
	// clang-format on
	return seed;
}

KEEP size_t plant(uint64_t seed)
{
	std::map<std::string, uint64_t> trees;
	for (uint64_t i = 0; i < 1000; i++)
		trees["a tree that is numbered " + std::to_string(seed * i % 4999)] += i;
	size_t size = 1 << 18;
	void *field = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; field != MAP_FAILED && i < size; i += 4096)
		static_cast<volatile char *>(field)[i] = 1;
	munmap(field, size);
	return trees.size();
}

static bool has_time(double seconds)
{
	return static_cast<double>(clock()) < seconds * CLOCKS_PER_SEC;
}

} // namespace orchard

// In C, so that a test can rename it with objcopy.
extern "C" KEEP void pick(double seconds)
{
	for (uint64_t seed = 1; orchard::has_time(seconds);)
		seed = orchard::press(seed);
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? atof(argv[1]) : 1;
	std::thread picker([=] {
		pthread_setname_np(pthread_self(), argc > 2 ? argv[2] : "picker");
		pick(seconds);
	});
	for (uint64_t seed = 1; orchard::has_time(seconds);)
		seed += orchard::water(seed, 3) + orchard::plant(seed);
	picker.join();
}
