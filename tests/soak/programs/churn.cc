/* Threads, allocation, exceptions and child processes, with a result that depends on all. */
#include <cstdio>
#include <cstdlib>
#include <future>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

static unsigned long work(unsigned long seed)
{
	std::map<unsigned long, std::string> table;
	unsigned long sum = 0;
	for (int i = 0; i < 80000; i++) {
		seed = seed * 6364136223846793005UL + 1;
		table[seed >> 54] = std::string(seed >> 56, 'x');
		try {
			sum += i % 16 ? 1 : table.at(seed >> 53).size();
		} catch (const std::out_of_range &) {
			sum += 7;
		}
	}
	return sum;
}

int main()
{
	for (unsigned long round = 0; round < 8; round++) {
		std::vector<std::future<unsigned long>> results(4);
		for (unsigned long i = 0; i < results.size(); i++)
			results[i] = std::async(std::launch::async, work, round * 4 + i);
		std::printf("child %d\n", std::system("exit 3")); // NOLINT(cert-env33-c)
		for (auto &result : results)
			std::printf("%lu\n", result.get());
	}
}
