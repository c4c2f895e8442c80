/* The probe: uHunt knows the account, and the site lets it in. It submits nothing. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "adapters/uva/session.h"
#include "adapters/uva/verdict.h"
#include "protocol/base/http.h"

#define LATEST_ROWS 20

/* With a wrong `user_id`, a stranger's rows would be searched. uHunt has no name for an account
 * without submissions, and does not know the e-mail address that one may sign in with. */
static bool check_owner(const struct uva *uva, const struct uva_listing *listing,
                        struct error *error)
{
    const char *username = uva->options->username;

    if (listing->count == 0 || !listing->username || strchr(username, '@') ||
        strcasecmp(listing->username, username) == 0)
        return true;
    return error_set(error, "account %" PRId64 " is %s, not %s; check `user_id`", uva->user_id,
                     listing->username, username);
}

static void on_listing(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct uva_listing listing;
    struct error error;
    bool ok =
        uva_read_listing(&answer->body, &listing, &error) && check_owner(uva, &listing, &error);

    uva->unknown_verdict = 0;
    for (size_t i = 0; i < listing.count; i++)
        if (uva_progress(listing.rows[i].verdict) == UVA_UNKNOWN)
            uva->unknown_verdict = listing.rows[i].verdict;
    uva_listing_clear(&listing);
    if (ok)
        uva_sign_in(call, uva_done);
    else
        uva_fail(call, "%s", error.text);
}

static void ask_listing(struct uva_call *call)
{
    uva_ask(call, on_listing, "subs-user-last/%" PRId64 "/%d", call->uva->user_id, LATEST_ROWS);
}

static void on_user_id(struct uva_call *call, const struct http_answer *answer)
{
    struct error error;
    int64_t id;

    if (!uva_read_user_id(&answer->body, &id, &error)) {
        uva_fail(call, "%s", error.text);
    } else if (!id) {
        uva_fail(call, "uHunt does not know the account %s; check `username`, or give `user_id`",
                 call->uva->options->username);
    } else {
        call->uva->user_id = id;
        ask_listing(call);
    }
}

static void ask_user_id(struct uva_call *call)
{
    char *name = http_escape(call->uva->options->username);

    uva_ask(call, on_user_id, "uname2uid/%s", name);
    free(name);
}

struct call *uva_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct uva *uva = (struct uva *)judge;
    struct uva_call *call =
        uva_call_new(judge, uva->user_id ? ask_listing : ask_user_id, done, context);

    call->rest_ms = uva->slow_poll_interval_ms;
    return &call->base.call;
}

void uva_advise(const struct judge *judge, struct string_list *advice)
{
    const struct uva *uva = (const struct uva *)judge;

    if (uva->unknown_verdict)
        string_list_printf(advice,
                           "uHunt gives a recent submission the unknown verdict %" PRId64
                           ", and such a job fails at its timeout; look at it on the site",
                           uva->unknown_verdict);
}
