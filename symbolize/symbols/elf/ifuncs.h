/* Names the implementations of IFUNCs in a stripped file, from what the recorder saw them resolve
 * to. */
#pragma once
#include "symbols/batch.h"

/* Only a CODE_UNNAMED range that starts exactly at such a target is named. */
void name_ifunc_targets(struct batch *batch, const struct module_files *files);
