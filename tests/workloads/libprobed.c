/* A plugin for calls.c. Its first call comes before dlopen returns. */
static volatile long sink;

__attribute__((noinline)) static void plugin_inner(int ticket)
{
	sink += ticket;
}

__attribute__((noinline)) void plugin_second(void)
{
	sink++;
}

__attribute__((noinline)) void plugin_third(void)
{
	sink--;
}

__attribute__((noinline)) void plugin_work(int ticket)
{
	plugin_inner(ticket + 1);
	plugin_second();
	plugin_third();
	sink++;
}

__attribute__((constructor)) static void plugin_start(void)
{
	plugin_work(7);
	sink++;
}
