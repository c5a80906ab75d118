#include "export/flame/images.h"

#include "base/intmap.h"

uint32_t *last_images(const struct profile *profile)
{
	uint32_t *last_image = xcalloc(profile->processes.count, sizeof *last_image);
	struct intmap last_by_process = {0};
	for (size_t i = profile->processes.count; i--;) {
		const struct profile_process *image = &profile->processes.at[i];
		uint64_t key = hash_mix(hash_mix(1, image->run), image->header.pid_namespace);
		uint32_t *last = intmap_slot(&last_by_process, hash_mix(key, image->pid));
		/* After an exit, the same number is another process. */
		if (*last == INTMAP_NONE || image->header.state == LOG_EXITED)
			*last = (uint32_t)i;
		last_image[i] = *last;
	}
	intmap_free(&last_by_process);
	return last_image;
}

static bool is_main(const struct profile *profile, const struct profile_thread *thread)
{
	return thread->tid == profile->processes.at[thread->process].pid;
}

static uint64_t name_key(uint32_t image, const char *interned_name)
{
	return hash_mix(hash_mix(1, image), (uintptr_t)interned_name);
}

const char **thread_names_after_exec(const struct profile *profile, const uint32_t *last_image)
{
	AUTO_FREE const char **main_names = xcalloc(profile->processes.count, sizeof *main_names);
	for (size_t i = 0; i < profile->processes.count; i++)
		main_names[i] = profile->processes.at[i].comm;
	struct intmap known_names = {0};
	for (size_t i = profile->threads.count; i--;) {
		const struct profile_thread *thread = &profile->threads.at[i];
		if (!is_main(profile, thread))
			continue;
		main_names[thread->process] = thread->name;
		*intmap_slot(&known_names, name_key(thread->process, thread->name)) = 0;
	}
	const char **names = xcalloc(profile->threads.count, sizeof *names);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		uint32_t last = last_image[thread->process];
		bool is_outdated =
			is_main(profile, thread) &&
			intmap_get(&known_names, name_key(last, thread->name)) == INTMAP_NONE;
		names[i] = is_outdated ? main_names[last] : thread->name;
	}
	intmap_free(&known_names);
	return names;
}
