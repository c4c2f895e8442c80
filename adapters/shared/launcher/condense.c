#include "adapters/shared/launcher/condense.h"

/* The white space at which the official Runner compares what it has read. */
static bool is_separator(uint8_t byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' || byte == '\f';
}

/* Unicode's other white space starts with 0xC2, 0xE1, 0xE2 or 0xE3. Counting too few is safe. */
static bool starts_visible_character(uint8_t byte)
{
    return byte < 0x80 ? byte != '\v' : byte > 0xC2 && (byte < 0xE1 || byte > 0xE3);
}

size_t condense(struct condenser *condenser, uint8_t *bytes, size_t length)
{
    struct condenser state = *condenser;
    size_t kept = 0;

    for (size_t i = 0; i < length && (state.characters_left > 0 || !state.after_separator); i++) {
        bool separates = is_separator(bytes[i]);

        if (separates ? state.after_separator : state.characters_left == 0)
            continue;
        state.characters_left -= !separates && starts_visible_character(bytes[i]);
        state.after_separator = separates;
        bytes[kept++] = bytes[i];
    }
    *condenser = state;
    return kept;
}
