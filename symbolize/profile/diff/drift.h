/* What the functions of two sides say, as a crowd, about the conditions they ran under. */
#pragma once
#include "profile/diff/readings.h"

struct drift {
	double shift;	  /* by which most functions changed alike; 0 if too few agree */
	double scatter;	  /* a function's relative standard deviation around that, sampling aside */
	double witnesses; /* the weight, before, of the functions that gave the shift */
};

struct drift estimate_drift(const struct readings sides[SIDES], double least_scatter);
