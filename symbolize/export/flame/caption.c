#include "export/flame/caption.h"

#include <string.h>

static void add_word(char **text, const char *word)
{
	AUTO_FREE char *start = *text;
	const char *quote = *word && !word[strcspn(word, " *?[(<&")] ? "" : "'";
	*text = xformat("%s%s%s%s%s", start, *start ? " " : "", quote, word, quote);
}

static void add_flags(char **text, const char *flag, const char *const *values)
{
	for (; is_listed(values); values++) {
		add_word(text, flag);
		add_word(text, *values);
	}
}

static void add_time(char **text, const char *flag, uint64_t time_ns)
{
	AUTO_FREE char *seconds = xformat("%.15gs", (double)time_ns / 1e9);
	add_word(text, flag);
	add_word(text, seconds);
}

const char *flame_frames_name(enum profile_frames frames)
{
	static const char *const names[] = {[FRAMES_FOLDED] = "default",
					    [FRAMES_LANGUAGE] = "language",
					    [FRAMES_NATIVE] = "native",
					    [FRAMES_ALL] = "all"};
	return names[frames];
}

char *flame_filters(const struct flame_origin *origin, const struct profile *profile,
		    bool with_frames)
{
	const struct profile_options *options = origin->options;
	char *text = xstrdup("");
	add_flags(&text, "--pid", options->pids);
	add_flags(&text, "--comm", options->comms);
	add_flags(&text, "--tid", options->tids);
	add_flags(&text, "--thread", options->threads);
	add_flags(&text, "--label", options->labels);
	add_flags(&text, "--focus", options->focus);
	add_flags(&text, "--ignore", options->ignore);
	add_flags(&text, "--fold", options->fold);
	if (with_frames && options->frames != FRAMES_FOLDED)
		add_flags(&text, "--frames",
			  (const char *[]){flame_frames_name(options->frames), NULL});
	if (profile->from_ns)
		add_time(&text, "--from", profile->from_ns);
	if (profile->to_ns < profile->duration_ns)
		add_time(&text, "--to", profile->to_ns);
	return text;
}

char *flame_sides(const struct flame_origin *origin)
{
	char *text = xstrdup("");
	for (enum side side = BEFORE; side < SIDES && origin->paths[side]; side++) {
		if (side == AFTER)
			add_word(&text, "→");
		for (char *const *path = origin->paths[side]; *path; path++)
			add_word(&text, *path);
	}
	return text;
}
