/* The two profiles of a comparison. */
#pragma once

enum side { BEFORE, AFTER, SIDES };
