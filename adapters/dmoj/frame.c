#include "adapters/dmoj/frame.h"

#define ZLIB_CONST
#include <arpa/inet.h>
#include <string.h>
#include <zlib.h>

#include "protocol/base/text.h"

void frame_write(json_object *packet, struct buffer *frame)
{
    const char *text = json_print(packet);
    uLongf length = compressBound(strlen(text));
    Bytef *body = xcalloc(length, 1);

    if (compress2(body, &length, (const Bytef *)text, strlen(text), Z_BEST_SPEED) != Z_OK)
        allocated(NULL);
    uint32_t header = htonl((uint32_t)length);

    buffer_add(frame, &header, sizeof header);
    buffer_add(frame, body, length);
    free(body);
}

bool frame_read_header(const uint8_t header[FRAME_HEADER_BYTES], const struct frame_limits *limits,
                       size_t *length, struct error *error)
{
    uint32_t announced;

    memcpy(&announced, header, sizeof announced);
    *length = ntohl(announced);
    return *length <= limits->packed_bytes ||
           error_set(error, "it announced a packet of more than %zu bytes", limits->packed_bytes);
}

static bool unpack(const uint8_t *body, size_t length, size_t limit, struct buffer *text,
                   struct error *error)
{
    z_stream stream = {.next_in = body, .avail_in = (uInt)length};
    int status;

    if (inflateInit(&stream) != Z_OK)
        return error_set(error, "zlib cannot be started");
    do {
        Bytef piece[16 * KIB];

        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_add(text, piece, sizeof piece - stream.avail_out);
    } while (status == Z_OK && text->length <= limit);
    inflateEnd(&stream);
    if (text->length > limit)
        return error_set(error, "it sent a packet that inflates to more than %zu bytes", limit);
    return (status == Z_STREAM_END && stream.avail_in == 0) ||
           error_set(error, "it sent a packet that is not zlib data");
}

/* Follows the strings of a JSON text, byte by byte. */
struct scanner {
    char quote; /* that opened the present string; 0 outside one */
    bool is_escaped;
};

static bool is_in_string(struct scanner *scanner, char byte)
{
    bool was_escaped = scanner->is_escaped;

    if (!scanner->quote && byte != '"' && byte != '\'') /* json-c takes a key in either */
        return false;
    scanner->is_escaped = !was_escaped && byte == '\\';
    if (!scanner->quote)
        scanner->quote = byte;
    else if (!was_escaped && byte == scanner->quote)
        scanner->quote = '\0';
    return true;
}

/* Empties the lists and objects within the outermost one, in place. */
static bool cut_to_outline(struct buffer *text, size_t limit, struct error *error)
{
    struct scanner scanner = {0};
    size_t kept = 0;
    int64_t depth = 0;

    for (size_t i = 0; i < text->length && kept <= limit; i++) {
        char byte = text->data[i];
        bool is_markup = !is_in_string(&scanner, byte);

        depth -= is_markup && (byte == ']' || byte == '}');
        if (depth <= 1)
            text->data[kept++] = byte;
        depth += is_markup && (byte == '[' || byte == '{');
    }
    text->length = kept;
    text->data[kept] = '\0';
    return kept <= limit ||
           error_set(error, "it sent a packet with more than %zu bytes outside its lists", limit);
}

static json_object *parse(const struct buffer *text, size_t max_values, struct error *error)
{
    if (json_measure(buffer_text(text), text->length).values > max_values) {
        error_write(error, "it sent a packet of more than %zu values", max_values);
        return NULL;
    }
    json_object *packet = json_parse(buffer_text(text), text->length, error);

    if (json_member_string(packet, "name"))
        return packet;
    if (packet)
        error_write(error, "it sent a packet without a name");
    else
        error_write_prefix(error, "it sent a bad packet");
    json_object_put(packet);
    return NULL;
}

json_object *frame_read_body(const uint8_t *body, size_t length, const struct frame_limits *limits,
                             struct error *error)
{
    struct buffer text = {0};
    bool ok = unpack(body, length, limits->inflated_bytes, &text, error) &&
              (!limits->outline_bytes || cut_to_outline(&text, limits->outline_bytes, error));
    json_object *packet = ok ? parse(&text, limits->values, error) : NULL;

    buffer_clear(&text);
    return packet;
}

json_object *packet_new(const char *name)
{
    json_object *packet = json_new_object();

    json_set_string(packet, "name", name);
    return packet;
}

bool packet_is(json_object *packet, const char *name)
{
    return text_equal(json_member_string(packet, "name"), name);
}
