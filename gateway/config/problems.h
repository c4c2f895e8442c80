/* Collects what is wrong with a configuration. */
#pragma once

#include "gateway/config/config.h"

/* Copies both texts, each as one line of UTF-8. */
void config_problems_add(struct config_problems *problems, int line, const char *message,
                         const char *remedy);
