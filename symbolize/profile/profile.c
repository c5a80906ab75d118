#include "profile/profile.h"

#include <string.h>

bool profile_is_cpu_time(const struct profile *profile)
{
	return profile->unit == LOG_UNIT_NS && !profile_is_wall_time(profile);
}

bool profile_is_wall_time(const struct profile *profile)
{
	return profile->unit == LOG_UNIT_NS && !strcmp(profile->event, EVENT_WALL);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vector_free(&profile->processes);
	vector_free(&profile->threads);
	vector_free(&profile->modules);
	vector_free(&profile->functions);
	vector_free(&profile->frames);
	stack_tree_free(&profile->nodes);
	vector_free(&profile->samples);
	vector_free(&profile->blocks);
	vector_free(&profile->locks);
	vector_free(&profile->lock_uses);
	vector_free(&profile->value_names);
	vector_free(&profile->values);
	vector_free(&profile->events);
	notices_free(&profile->notices);
	string_pool_free(&profile->strings);
	free(profile);
}
