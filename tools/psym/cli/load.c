#include "psym/cli/load.h"

#include "psym/ui/terminal.h"

const char *const *recording_paths(char *const *paths)
{
	static const char *const standard[] = {DEFAULT_RECORDING, NULL};
	return paths && *paths ? (const char *const *)paths : standard;
}

void print_notices(const struct notices *notices)
{
	for (size_t i = 0; i < notices->count; i++) {
		const struct notice *notice = &notices->at[i];
		const char *remedy = notice->text->remedy;
		AUTO_FREE char *message = notice_message(notice);
		if (notice->is_warning)
			warning(error_with_remedy(remedy, "%s", message));
		else
			note("%s%s%s", message, remedy ? "; " : "", remedy ? remedy : "");
	}
}

struct profile *load_profile_quietly(char *const *paths, const struct profile_options *options)
{
	struct profile *profile;
	check(profile_load(recording_paths(paths), options, &profile));
	progress_end();
	return profile;
}

struct profile *load_profile(char *const *paths, const struct profile_options *options)
{
	struct profile *profile = load_profile_quietly(paths, options);
	print_notices(&profile->notices);
	return profile;
}
