#pragma once

#define PSAMP_VERSION "1.0.0"
