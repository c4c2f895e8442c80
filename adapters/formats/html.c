/* One pass over the tags, with no tree: statements come from editors that leave tags open. A tag
 * that is not known is dropped, and its text kept. Markdown reads character references as HTML
 * does, so only those in code and formulas are decoded here. */
#include "adapters/formats/html.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unictype.h>
#include <unistr.h>

#include "adapters/formats/foreign_files.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define SPACES " \t\r\n\f"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MAX_LISTS 8
#define MAX_FORMULA_BYTES 2000
#define MAX_TAG_BYTES 2000

/* AlgoJudge shows nothing of a statement that has a command it lacks. It has these, and more. */
#define FORMULA_COMMANDS \
    "le leq ge geq ne neq cdot times div pm ldots dots cdots frac sqrt sum prod min max log " \
    "gcd bmod in to infty " \
    "left right approx equiv mid overline mathrm alpha beta pi text"

struct markdown_writer {
    struct buffer text;
    const char *gap; /* what comes before the next word; NULL for nothing */
    bool is_lossy;

    long lists[MAX_LISTS]; /* the next item's number in each open list; 0 for bullets */
    size_t list_count;
    bool item_is_empty;

    bool is_in_table;
    size_t rows, cells, columns;

    const char *emphasis; /* the open one's mark, or NULL */
    size_t emphasis_start;
};

static void want_gap(struct markdown_writer *writer, const char *gap)
{
    if (writer->is_in_table)
        gap = " ";
    if (!writer->item_is_empty && (!writer->gap || strlen(gap) > strlen(writer->gap)))
        writer->gap = gap;
}

#define LINE_BREAK "\\\n"
#define PARAGRAPH_BREAK " \n\n" /* the longest, so that it wins; the space is not written */

static void indent(struct markdown_writer *writer)
{
    buffer_printf(&writer->text, "%*s", (int)(4 * writer->list_count), "");
}

static void add(struct markdown_writer *writer, const char *text, size_t length)
{
    if (writer->gap && writer->text.length) {
        bool is_at_emphasis = writer->emphasis_start == writer->text.length;

        buffer_add_text(&writer->text, writer->gap + text_equal(writer->gap, PARAGRAPH_BREAK));
        if (strchr(writer->gap, '\n'))
            indent(writer);
        if (is_at_emphasis)
            writer->emphasis_start = writer->text.length;
    }
    writer->gap = NULL;
    writer->item_is_empty = false;
    buffer_add(&writer->text, text, length);
}

static void add_text(struct markdown_writer *writer, const char *text)
{
    add(writer, text, strlen(text));
}

/* The length of a reference such as &lt; or &#60; at the start of a text; 0 without one. */
static size_t reference_length(const char *at)
{
    size_t length = *at == '&' ? 1 + strspn(at + 1, TEXT_ALPHANUMERIC "#") : 0;

    return length > 1 && at[length] == ';' ? length + 1 : 0;
}

static void add_decoded(struct markdown_writer *writer, const char *at, struct buffer *plain)
{
    static const char *const names[][2] = {{"&lt;", "<"},    {"&gt;", ">"},   {"&amp;", "&"},
                                           {"&quot;", "\""}, {"&apos;", "'"}, {"&nbsp;", " "}};
    uint8_t bytes[4];

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strncmp(at, names[i][0], strlen(names[i][0])) == 0) {
            buffer_add_text(plain, names[i][1]);
            return;
        }
    }
    bool is_hex = tolower((unsigned char)at[2]) == 'x';
    unsigned long code = at[1] == '#' ? strtoul(at + 2 + is_hex, NULL, is_hex ? 16 : 10) : 0;
    int length = code && code <= UINT32_MAX ? u8_uctomb(bytes, (ucs4_t)code, sizeof bytes) : -1;

    writer->is_lossy |= length < 0;
    buffer_add(plain, bytes, (size_t)MAX(length, 0));
}

static bool starts_tag(const char *at)
{
    return at[0] == '<' && at[1] && strchr(LETTERS "/!?", at[1]);
}

/* What follows a tag or a comment. */
static const char *skip_tag(const char *at)
{
    if (strncmp(at, "<!--", 4) == 0)
        return strstr(at, "-->") ? strstr(at, "-->") + 3 : at + strlen(at);
    while (*(at += strcspn(at, "=>")) == '=') {
        at += 1 + strspn(at + 1, SPACES);
        if (*at == '"' || *at == '\'')
            at = strchrnul(at + 1, *at);
    }
    return at + (*at != '\0');
}

/* The text between two places, with no tags and no references. The caller frees it. */
static char *read_plain(struct markdown_writer *writer, const char *at, const char *end)
{
    struct buffer plain = {0};

    while (at < end) {
        if (starts_tag(at)) {
            if (strncasecmp(at, "<br", 3) == 0 || strncasecmp(at, "</div", 5) == 0)
                buffer_add_text(&plain, "\n");
            writer->is_lossy |= strncasecmp(at, "<img", 4) == 0;
            at = skip_tag(at);
        } else if (reference_length(at)) {
            add_decoded(writer, at, &plain);
            at += reference_length(at);
        } else {
            buffer_add(&plain, at, *at != '\r');
            at++;
        }
    }
    return buffer_take(&plain);
}

/* Formulas. */

static bool is_drawn(const char *formula)
{
    for (const char *at = formula; (at = strchr(at, '\\'));) {
        size_t length = strspn(++at, LETTERS);
        char *command = xstrndup(at, length);
        bool is_known =
            length ? strstr(FORMULA_COMMANDS, command) && word_is_among(command, FORMULA_COMMANDS)
                   : *at && strchr("{},", *at);

        free(command);
        if (!is_known)
            return false;
    }
    return !strpbrk(formula, "$&");
}

/* Adds the formula that starts here, and gives what follows it. NULL if none starts. */
static const char *add_formula(struct markdown_writer *writer, const char *at)
{
    static const char *const marks[][2] = {{"$$$$$$", "$$$$$$"}, {"$$$", "$$$"}, {"$$", "$$"},
                                           {"\\(", "\\)"},       {"\\[", "\\]"}, {"$", "$"}};
    size_t i = 0;

    while (i < COUNT_OF(marks) && strncmp(at, marks[i][0], strlen(marks[i][0])) != 0)
        i++;
    if (i == COUNT_OF(marks))
        return NULL;
    const char *start = at + strlen(marks[i][0]);
    const char *end =
        memmem(start, strnlen(start, MAX_FORMULA_BYTES), marks[i][1], strlen(marks[i][1]));

    /* Two prices are no formula. */
    if (!end || end == start ||
        (i == COUNT_OF(marks) - 1 &&
         (isspace((unsigned char)*start) || isspace((unsigned char)end[-1]) ||
          isdigit((unsigned char)end[1]))))
        return NULL;
    char *formula = read_plain(writer, start, end);

    writer->is_lossy |= !is_drawn(formula) || (writer->is_in_table && strchr(formula, '|'));
    for (char *line_end = formula; (line_end = strchr(line_end, '\n'));)
        *line_end = ' ';
    /* A dollar that touches a letter or a digit is no mark. */
    if (writer->text.length && isalnum((unsigned char)writer->text.data[writer->text.length - 1]))
        want_gap(writer, " ");
    add_text(writer, "$");
    buffer_printf(&writer->text, "%s$", formula);
    free(formula);
    end += strlen(marks[i][1]);
    if (isalnum((unsigned char)*end))
        want_gap(writer, " ");
    return end;
}

/* Text. */

/* Whether a mark here would start a heading, a list or a rule. */
static bool is_at_line_start(const struct markdown_writer *writer)
{
    size_t at = writer->text.length;

    if (writer->item_is_empty || (writer->gap && strchr(writer->gap, '\n')))
        return true;
    while (at && strchr("0123456789 ", writer->text.data[at - 1]))
        at--;
    return !at || writer->text.data[at - 1] == '\n';
}

static const char *add_character(struct markdown_writer *writer, const char *at)
{
    size_t reference = reference_length(at);
    const char *after = add_formula(writer, at);

    if (after)
        return after;
    if (strchr(SPACES, *at) || strncmp(at, "&nbsp;", strlen("&nbsp;")) == 0) {
        want_gap(writer, " ");
    } else if (reference) {
        add(writer, at, reference);
    } else {
        if (strchr("\\`*_[]<>$|~&", *at) || (strchr("#+-=.)", *at) && is_at_line_start(writer)))
            add_text(writer, "\\");
        add(writer, at, 1);
    }
    return at + MAX(reference, 1);
}

/* Elements whose text is taken whole. */

static void add_code(struct markdown_writer *writer, const char *code, bool is_block)
{
    size_t marks = is_block ? 3 : 1;

    for (const char *at = code; (at = strchr(at, '`')); at += strspn(at, "`"))
        marks = MAX(marks, strspn(at, "`") + 1);
    char *fence = memset(xcalloc(marks + 1, 1), '`', marks);

    writer->is_lossy |= writer->is_in_table && (is_block || strchr(code, '|'));
    if (is_block)
        want_gap(writer, PARAGRAPH_BREAK);
    add_text(writer, fence);
    for (const char *line = code + (*code == '\n'); is_block && *line;) {
        size_t length = strcspn(line, "\n");

        buffer_add_text(&writer->text, "\n");
        indent(writer);
        buffer_add(&writer->text, line, length);
        line += length + (line[length] != '\0');
    }
    if (is_block)
        buffer_printf(&writer->text, "\n%*s%s", (int)(4 * writer->list_count), "", fence);
    else
        buffer_printf(&writer->text, marks > 1 ? " %s %s" : "%s%s", code, fence);
    if (is_block)
        want_gap(writer, PARAGRAPH_BREAK);
    free(fence);
}

/* Markdown has neither, so they are Unicode's characters where it has them. */
static void add_script(struct markdown_writer *writer, const char *text, bool is_raised)
{
    static const char known[] = "0123456789+-nik";
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷",
                                         "⁸", "⁹", "⁺", "⁻", "ⁿ", "ⁱ", "ᵏ"};
    static const char *const lowered[] = {"₀", "₁", "₂", "₃", "₄", "₅", "₆", "₇",
                                          "₈", "₉", "₊", "₋", "ₙ", "ᵢ", "ₖ"};
    bool has_own = text_is_made_of(text, known, SIZE_MAX);

    if (!has_own)
        add_text(writer, is_raised ? "^(" : "\\_(");
    while (*text) {
        if (has_own)
            add_text(writer, (is_raised ? raised : lowered)[strchr(known, *text++) - known]);
        else
            text = add_character(writer, text);
    }
    if (!has_own)
        add_text(writer, ")");
}

/* Gives what follows the element. */
static const char *add_whole(struct markdown_writer *writer, const char *name, const char *start)
{
    char *closing = xasprintf("</%s", name);
    const char *end = strcasestr(start, closing);

    free(closing);
    writer->is_lossy |= !end;
    if (!end)
        return start;
    if (!word_is_among(name, "head script style title")) {
        char *text = read_plain(writer, start, end);

        if (word_is_among(name, "sup sub") && !text_is_blank(text))
            add_script(writer, text, strcasecmp(name, "sup") == 0);
        else if (!text_is_blank(text))
            add_code(writer, text, strcasecmp(name, "pre") == 0 || strchr(text, '\n'));
        free(text);
    }
    return skip_tag(end);
}

/* Elements that hold others. */

/* Markdown's marks count only where they touch letters, so elsewhere the text stays plain. */
static void end_emphasis(struct markdown_writer *writer)
{
    const uint8_t *start = (const uint8_t *)buffer_text(&writer->text) + writer->emphasis_start;
    size_t length = writer->text.length - writer->emphasis_start;
    ucs4_t first = 0, last = 0;

    u8_next(&first, start);
    u8_prev(&last, start + length, start);
    if (uc_is_alnum(first) && uc_is_alnum(last) && !memchr(start, '\n', length)) {
        char *words = xstrndup((const char *)start, length);

        writer->text.length = writer->emphasis_start;
        buffer_printf(&writer->text, "%s%s%s", writer->emphasis, words, writer->emphasis);
        free(words);
    }
    writer->emphasis = NULL;
}

static void take_emphasis(struct markdown_writer *writer, const char *mark, bool is_end)
{
    if (is_end && text_equal(writer->emphasis, mark)) {
        end_emphasis(writer);
    } else if (!is_end && !writer->emphasis) {
        writer->emphasis = mark;
        writer->emphasis_start = writer->text.length;
    }
}

static void start_item(struct markdown_writer *writer)
{
    long *number = &writer->lists[writer->list_count - 1];

    writer->item_is_empty = false;
    writer->list_count--;
    want_gap(writer, PARAGRAPH_BREAK);
    add_text(writer, "");
    writer->list_count++;
    if (*number)
        buffer_printf(&writer->text, *number < 10 ? "%ld.  " : "%ld. ", *number);
    else
        buffer_add_text(&writer->text, "-   ");
    *number += *number > 0;
    writer->item_is_empty = true;
}

static void take_list_tag(struct markdown_writer *writer, const char *name, bool is_end)
{
    writer->is_lossy |= writer->is_in_table || writer->list_count == MAX_LISTS;
    if (strcasecmp(name, "li") == 0) {
        if (!is_end && writer->list_count) {
            start_item(writer);
            return;
        }
    } else if (is_end) {
        writer->list_count -= writer->list_count > 0;
    } else if (writer->list_count < MAX_LISTS) {
        writer->lists[writer->list_count++] = strcasecmp(name, "ol") == 0;
    }
    writer->item_is_empty = false;
    want_gap(writer, PARAGRAPH_BREAK);
}

/* The first row is the heading, and Markdown drops the cells that it has no column for. */
static void end_row(struct markdown_writer *writer)
{
    if (!writer->cells)
        return;
    buffer_add_text(&writer->text, " |\n");
    if (writer->rows++ == 0) {
        writer->columns = writer->cells;
        for (size_t i = 0; i < writer->columns; i++)
            buffer_add_text(&writer->text, "|---");
        buffer_add_text(&writer->text, "|\n");
    }
    writer->is_lossy |= writer->cells > writer->columns;
    writer->cells = 0;
}

static void take_table_tag(struct markdown_writer *writer, const char *name, bool is_end,
                           const char *tag)
{
    writer->emphasis = NULL;
    if (strcasecmp(name, "table") == 0) {
        writer->is_lossy |= (writer->is_in_table && !is_end) || writer->list_count;
        end_row(writer);
        writer->is_in_table = false;
        want_gap(writer, PARAGRAPH_BREAK);
        add_text(writer, "");
        writer->is_in_table = !is_end;
        writer->rows = 0;
    } else if (strcasecmp(name, "tr") == 0) {
        end_row(writer);
    } else if (!is_end && writer->is_in_table) {
        writer->is_lossy |= strcasestr(tag, "colspan") || strcasestr(tag, "rowspan");
        buffer_add_text(&writer->text, writer->cells++ ? " |" : "|");
        writer->gap = " ";
    }
}

static void take_tag(struct markdown_writer *writer, const char *name, bool is_end, const char *tag)
{
    bool is_heading = word_is_among(name, "h1 h2 h3 h4 h5 h6");

    if (word_is_among(name,
                      "img svg math object embed iframe video audio canvas caption s del strike") ||
        (strcasecmp(name, "a") == 0 && strcasestr(tag, "href"))) {
        writer->is_lossy = true;
    } else if (is_heading || word_is_among(name, "p div blockquote hr dl dt dd center section")) {
        want_gap(writer, PARAGRAPH_BREAK);
        if (is_heading && !is_end && !writer->is_in_table) {
            add_text(writer, name[1] <= '2' ? "## " : "### ");
            writer->item_is_empty = true;
        }
        writer->item_is_empty &= !(is_heading && is_end);
    } else if (strcasecmp(name, "br") == 0) {
        want_gap(writer, text_equal(writer->gap, LINE_BREAK) ? PARAGRAPH_BREAK : LINE_BREAK);
    } else if (word_is_among(name, "b strong i em")) {
        take_emphasis(writer, word_is_among(name, "b strong") ? "**" : "*", is_end);
    } else if (word_is_among(name, "ul ol li")) {
        take_list_tag(writer, name, is_end);
    } else if (word_is_among(name, "table tr td th")) {
        take_table_tag(writer, name, is_end, tag);
    }
}

/* Gives what follows it. */
static const char *read_tag(struct markdown_writer *writer, const char *at)
{
    const char *after = skip_tag(at);
    bool is_end = at[1] == '/';
    char *name = xstrndup(at + 1 + is_end, strspn(at + 1 + is_end, TEXT_ALPHANUMERIC));
    char *tag = xstrndup(at, MIN((size_t)(after - at), MAX_TAG_BYTES));

    if (!is_end && word_is_among(name, "head script style title pre code tt kbd samp sup sub"))
        after = add_whole(writer, name, after);
    else
        take_tag(writer, name, is_end, tag);
    free(tag);
    free(name);
    return after;
}

char *html_to_markdown(const char *html)
{
    struct markdown_writer writer = {.is_lossy =
                                         u8_check((const uint8_t *)html, strlen(html)) != NULL};

    while (*html && !writer.is_lossy)
        html = starts_tag(html) ? read_tag(&writer, html) : add_character(&writer, html);
    end_row(&writer);
    if (writer.is_lossy || !writer.text.length) {
        buffer_clear(&writer.text);
        return NULL;
    }
    buffer_add_text(&writer.text, "\n");
    return buffer_take(&writer.text);
}
