/* A statement in HTML as Markdown, since AlgoJudge draws no HTML. */
#pragma once

/* NULL if something would be lost that a solver may need: a picture, a table with joined cells, or
 * a formula that AlgoJudge may not draw. The caller frees the text. */
char *html_to_markdown(const char *html);
