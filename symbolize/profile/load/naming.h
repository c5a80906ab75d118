/* Names the sites that lie in modules, and turns the tree of sites into a tree of frames. */
#pragma once
#include "profile/load/builder.h"

struct error *name_sites(struct builder *builder);
