/* One event's profile, or one comparison, as the JSON object that page/model.js reads. */
#pragma once
#include "base/json.h"
#include "export/flame/caption.h"
#include "export/flame/tree.h"

void flame_write_data(struct json *json, const struct flame_tree *tree,
		      const struct flame_origin *origin);
