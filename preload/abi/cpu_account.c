#include "abi/cpu_account.h"

#include "abi/excess.h"

uint64_t cpu_account_debt(const struct cpu_account *account, uint64_t clock_ns)
{
	return excess(clock_ns, account->settled_ns);
}

uint64_t cpu_account_charge(struct cpu_account *account, uint64_t sampled_ns, uint64_t period_ns)
{
	if (account->surplus_ns >= sampled_ns) {
		account->surplus_ns -= sampled_ns;
		return 0;
	}
	uint64_t sum_ns = account->rest_ns + sampled_ns;
	account->settled_ns += sampled_ns;
	account->rest_ns = sum_ns % period_ns;
	return sum_ns / period_ns;
}

uint64_t cpu_account_settle(struct cpu_account *account, uint64_t clock_ns, uint64_t kept_ns)
{
	uint64_t due_ns = excess(cpu_account_debt(account, clock_ns), kept_ns);
	account->settled_ns += due_ns;
	return due_ns;
}

void cpu_account_limit(struct cpu_account *account, uint64_t clock_ns, uint64_t slack_ns)
{
	account->surplus_ns = excess(account->settled_ns, clock_ns + slack_ns);
}
