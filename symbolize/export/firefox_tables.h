/* The tables that all threads of a Firefox profile share. A stack's index is its node's. */
#pragma once
#include "base/json.h"
#include "profile/profile.h"

/* Writes the members "libs" and "shared" of the profile. */
void firefox_write_tables(struct json *json, const struct profile *profile);

/* Writes the member "categories" of its "meta". */
void firefox_write_categories(struct json *json);

/* Whether the thread was off its CPU in samples with this stack. */
bool firefox_is_waiting(const struct profile *profile, uint32_t node);
