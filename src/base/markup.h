/* markup.h: writing text for other programs to read. */
#ifndef UW_MARKUP_H
#define UW_MARKUP_H

#include "base/diagnostics.h"

/* The result must be under 512 bytes, so add the user's text by other means. */
void uw_put(uw_text *text, const char *format, ...) UW_PRINTF(2);
/* For SVG, and for Graphviz's labels in angle brackets. What XML cannot hold becomes U+FFFD. */
void uw_put_xml(uw_text *text, const char *string);
/* Within the quotes of a label for Graphviz, likewise. */
void uw_put_dot(uw_text *text, const char *string);
/* In characters of a fixed width, of which those of East Asian scripts take two. */
double uw_drawn_width(const char *string);
/* Begins an SVG document, with a white ground. */
void uw_open_svg(uw_text *text, double width, double height, const char *attributes, const char *title);

#endif
