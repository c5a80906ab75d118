/* What `crowd modules` loads many copies of. */
void plugin_work(void);

void plugin_work(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}
