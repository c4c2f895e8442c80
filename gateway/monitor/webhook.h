/* Posts lines of text to `notify.url`, as Slack and Mattermost take them. Nothing waits for it. */
#pragma once

#include "gateway/config/config.h"

/* `*config` is read afresh for each post, so a reload may replace it. */
NEVER_NULL struct webhook *webhook_new(struct loop *loop, const struct config *const *config);
void webhook_free(struct webhook *webhook);

/* Does nothing without `notify.url`. The line may quote a judge. */
void webhook_post(struct webhook *webhook, const char *line);
