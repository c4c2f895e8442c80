#include "tests/unit/unit.h"

#include "adapters/uva/matching.h"
#include "adapters/uva/page.h"

#define BODY(text) (&(struct buffer){.data = (char *)(text), .length = strlen(text)})

static void assert_form(const char *page, const char *expected)
{
    struct buffer fields = {0};

    assert_int_equal(uva_read_login_form(page, &fields), expected != NULL);
    assert_string_equal(buffer_text(&fields), expected ? expected : "");
    buffer_clear(&fields);
}

static void the_login_form_is_read_however_it_is_spelled(void **state)
{
    (void)state;
    assert_form("<FORM ID=mod_loginform><INPUT VALUE = 'a\">b' Name=x TYPE=Hidden></FORM>"
                "<input type=hidden name=after>",
                "x=a%22%3Eb");
    assert_form("1 < 2 <form\r\nid='mod_loginform'><input type=\"hidden\" name=\"a&amp;b\"/>"
                "<!-- <input type=hidden name=old> --><input type=hidden value=nameless>"
                "<input type=text name=username>",
                "a%26b=");
    assert_form("<p>mod_loginform</p><form data-id=mod_loginform id=mod_loginform2>", NULL);
    assert_form("<script>write('<form id=mod_loginform>')</script>", NULL);
    assert_form("<!-- <form id=mod_loginform>", NULL);
}

static void only_a_whole_id_is_a_receipt(void **state)
{
    static const char *const unclear[] = {
        "/?mosmsg=Submission+received+with+ID+",
        "/?mosmsg=Submission+received+with+ID+0",
        "/?mosmsg=Submission+received+with+ID+-5",
        "/?mosmsg=Submission+received+with+ID+99999999999999999999",
        "/?mosmsg=Try+later&other=Submission+received+with+ID+5",
    };
    struct error why;
    int64_t sid;

    (void)state;
    assert_int_equal(uva_read_receipt("/?mosmsg=Submission%20received+with ID+31&a=1", &sid, &why),
                     UVA_RECEIVED);
    assert_int_equal(sid, 31);
    assert_int_equal(uva_read_receipt("/index.php", &sid, &why), UVA_SILENT);
    for (size_t i = 0; i < COUNT_OF(unclear); i++)
        assert_int_equal(uva_read_receipt(unclear[i], &sid, &why), UVA_UNCLEAR);
}

static void a_bad_row_costs_no_other(void **state)
{
    struct uva_listing listing;
    struct error error;

    (void)state;
    json_object *document = json_parse_stored(
        "{\"subs\":[[9,36,70,0,5,3,-1],7,[],[8,36,\"90\",0,5,3],[4,36,90,60,5,3,520]]}",
        json_type_object);
    assert_true(uva_read_listing(document, &listing, &error));
    json_object_put(document);
    assert_int_equal(listing.unreadable, 3);
    assert_int_equal(uva_listing_find(&listing, 4)->verdict, 90);
    assert_int_equal(uva_listing_find(&listing, 9)->verdict, 70);
    assert_null(uva_listing_find(&listing, 8));
    uva_listing_clear(&listing);
}

static void a_missing_problem_is_told_from_a_broken_answer(void **state)
{
    static const char *const missing[] = {"null", "{}\n", "{\"pid\":3,\"num\":100,\"status\":0}"};
    static const char *const broken[] = {"", "<html>", "[]", "{\"error\":\"down\"}",
                                         "{\"pid\":3,\"num\":101,\"status\":1}"};
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        int64_t pid = 1;

        assert_true(uva_read_pid(BODY(missing[i]), 100, &pid, &error));
        assert_int_equal(pid, 0);
    }
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        assert_false(uva_read_pid(BODY(broken[i]), 100, &(int64_t){0}, &error));
}

static void any_scraps_of_markup_are_read_to_their_end(void **state)
{
    static const char *const scraps[] = {
        "<",    ">",   "<input", " type=hidden", " name=", "\"",   "'",     "=", "&amp;", "&",
        "<!--", "-->", "/",      "script",       " ",      "\xFF", "</form"};
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 20000; round++) {
        struct buffer page = {0}, fields = {0};

        buffer_add_text(&page, "<form id=mod_loginform ");
        for (uint32_t left = random_below(&seed, 16); left > 0; left--)
            buffer_add_text(&page, scraps[random_below(&seed, COUNT_OF(scraps))]);
        char *exact = xstrdup(page.data); /* so that a step past the end is caught */

        assert_true(uva_read_login_form(exact, &fields));
        assert_null(strpbrk(buffer_text(&fields), "<>\"' \xFF"));
        free(exact);
        buffer_clear(&fields);
        buffer_clear(&page);
    }
}

#define TICKETS 12

/* An account on which tickets take turns as grader.h says, all with one problem and language. */
struct history {
    struct uva_notes notes[TICKETS];
    int64_t sids[TICKETS]; /* 0 for one that was never stored */
    struct uva_row rows[TICKETS + 1];
    size_t row_count;
};

/* The rows are dated `skew` seconds wrong. That shows only after a submission that was quick. */
static void make_history(struct history *history, int64_t skew, uint64_t *seed)
{
    int64_t now = 1000;
    struct uva_sending previous = {1, now, now};

    history->rows[history->row_count++] = (struct uva_row){1, 36, 90, 0, now + skew, 5};
    for (size_t i = 0; i < TICKETS; i++) {
        bool stored = random_below(seed, 3), heard = stored && random_below(seed, 2);
        int64_t delay = random_below(seed, 2) ? 0 : random_below(seed, heard && skew ? 20 : 91);

        history->notes[i] =
            (struct uva_notes){.pid = 36,
                               .language = 5,
                               .own.time = now,
                               .newest_sid = random_below(seed, history->row_count + 1),
                               .previous = previous};
        if (stored) {
            history->sids[i] = (int64_t)history->row_count + 1;
            history->rows[history->row_count++] =
                (struct uva_row){history->sids[i], 36, 90, 0, now + delay + skew, 5};
        }
        if (heard)
            previous = (struct uva_sending){history->sids[i], now, now + delay};
        now += heard ? delay : (TURN_MS - TURN_PREPARE_MS) / SECOND_MS;
    }
}

static void no_ticket_is_ever_given_the_row_of_another(void **state)
{
    uint64_t seed = 1;
    int found = 0;

    (void)state;
    for (int round = 0; round < 20000; round++) {
        int64_t skew = round % 2 ? 0 : (int64_t)random_below(&seed, 1200) - 600;
        struct history history = {0};

        make_history(&history, skew, &seed);
        for (size_t i = 0; i < TICKETS; i++) {
            struct uva_listing listing = {.rows = history.rows, .count = history.row_count};
            struct error error;
            int64_t sid;

            if (uva_match_row(&history.notes[i], &listing, &sid, &error) && (sid || !skew)) {
                assert_int_equal(sid, history.sids[i]);
                found++;
            }
        }
    }
    assert_true(found > 20000 * TICKETS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_login_form_is_read_however_it_is_spelled),
        cmocka_unit_test(only_a_whole_id_is_a_receipt),
        cmocka_unit_test(a_bad_row_costs_no_other),
        cmocka_unit_test(a_missing_problem_is_told_from_a_broken_answer),
        cmocka_unit_test(any_scraps_of_markup_are_read_to_their_end),
        cmocka_unit_test(no_ticket_is_ever_given_the_row_of_another),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
