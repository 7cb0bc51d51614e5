/* As much of msgpack and of replaykit's protocol as a small game needs. It assumes a little-endian machine. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#define MESSAGE_BYTES (1 << 22)

static void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

/* Call this first. Windows would otherwise change each byte 10 that is written, and stop reading at a byte 26. */
static void use_binary_streams(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
}

/* Writing: put a message's values in order, then send it. */

static uint8_t outbox[MESSAGE_BYTES];
static uint32_t outbox_length;

static void put_bytes(const void *bytes, size_t count) {
    if (count > MESSAGE_BYTES - outbox_length) fail("the reply is too long");
    memcpy(outbox + outbox_length, bytes, count);
    outbox_length += count;
}

static void put_tagged(uint8_t tag, uint64_t number, int width) {
    put_bytes(&tag, 1);
    while (width--) put_bytes(&(uint8_t){number >> 8 * width}, 1);
}

static void put_nil(void) { put_tagged(0xc0, 0, 0); }
static void put_int(int64_t number) { put_tagged(0xd3, number, 8); }
static void put_list(uint32_t count) { put_tagged(0xdd, count, 4); }
static void put_map(uint32_t count) { put_tagged(0xdf, count, 4); }

static void put_text(const char *text) {
    put_tagged(0xdb, strlen(text), 4);
    put_bytes(text, strlen(text));
}

/* An array of 4-byte numbers, whose type is "<i4" or "<f4". With 0 columns it has one dimension. */
static void put_array(const char *type, const void *numbers, uint32_t rows, uint32_t columns) {
    uint32_t head = 5 + 8 + 5 + (columns ? 18 : 9), size = 4 * rows * (columns ? columns : 1);
    put_tagged(0xc9, 4 + head + size, 4);
    put_tagged(1, 0, 0);
    put_bytes(&head, 4);
    put_list(2);
    put_text(type);
    put_list(columns ? 2 : 1);
    put_int(rows);
    if (columns) put_int(columns);
    put_bytes(numbers, size);
}

static void send_message(void) {
    fwrite(&outbox_length, 4, 1, stdout);
    fwrite(outbox, 1, outbox_length, stdout);
    fflush(stdout);
    outbox_length = 0;
}

/* Reading: a Value points at its place in the last message. */

typedef const uint8_t *Value;
typedef struct {
    enum { OTHER, INTEGER, BYTES, LIST, MAP } kind;
    int64_t number; /* the integer, or a count of bytes, items or pairs */
    Value rest;
} Head;

static Head sized(int kind, Value at, int width, int extra) {
    uint64_t number = 0;
    for (int i = 0; i < width; i++) number = number << 8 | at[1 + i];
    return (Head){kind, number, at + 1 + width + extra};
}

static Head head_of(Value at) {
    uint8_t tag = *at;
    if (tag < 0x80 || tag >= 0xe0) return (Head){INTEGER, (int8_t)tag, at + 1};
    if (tag < 0xa0) return (Head){tag < 0x90 ? MAP : LIST, tag & 15, at + 1};
    if (tag < 0xc0) return (Head){BYTES, tag & 31, at + 1};
    if (tag < 0xc4) return (Head){OTHER, 0, at + 1};
    if (tag < 0xc7) return sized(BYTES, at, 1 << (tag - 0xc4), 0);
    if (tag < 0xca) return sized(BYTES, at, 1 << (tag - 0xc7), 1);
    if (tag < 0xcc) return sized(OTHER, at, 4 << (tag - 0xca), 0);
    if (tag < 0xd0) return sized(INTEGER, at, 1 << (tag - 0xcc), 0);
    if (tag < 0xd4) {
        Head head = sized(INTEGER, at, 1 << (tag - 0xd0), 0);
        int spare_bits = 64 - (8 << (tag - 0xd0));
        head.number = (int64_t)((uint64_t)head.number << spare_bits) >> spare_bits;
        return head;
    }
    if (tag < 0xd9) return (Head){BYTES, 1 << (tag - 0xd4), at + 2};
    if (tag < 0xdc) return sized(BYTES, at, 1 << (tag - 0xd9), 0);
    return sized(tag < 0xde ? LIST : MAP, at, 2 << (tag & 1), 0);
}

static Value after(Value at) {
    Head head = head_of(at);
    int64_t items = head.kind == MAP ? 2 * head.number : head.kind == LIST ? head.number : 0;
    for (at = head.rest + (head.kind == BYTES ? head.number : 0); items--;) at = after(at);
    return at;
}

static int is(Value at, const char *text) {
    Head head = head_of(at);
    return head.kind == BYTES && head.number == (int64_t)strlen(text) && !memcmp(head.rest, text, head.number);
}

/* Returns a key's value in a mapping, or nil. */
static Value get(Value mapping, const char *key) {
    Head head = head_of(mapping);
    for (Value at = head.rest; head.kind == MAP && head.number--; at = after(after(at)))
        if (is(at, key)) return after(at);
    return (Value) "\xc0";
}

static int64_t int_or(Value at, int64_t otherwise) { return head_of(at).kind == INTEGER ? head_of(at).number : otherwise; }

static void get_array(Value at, void *numbers, size_t size) {
    Head head = head_of(at);
    if (head.kind != BYTES || (size_t)head.number < size) fail("an array has the wrong size");
    memcpy(numbers, head.rest + head.number - size, size);
}

/* Returns the next request, or NULL when there are no more. */
static Value receive_message(void) {
    static uint8_t inbox[MESSAGE_BYTES];
    uint32_t length;
    if (fread(&length, 4, 1, stdin) != 1) return NULL;
    if (length > MESSAGE_BYTES || fread(inbox, 1, length, stdin) != length) fail("a request is too long, or cut short");
    return inbox;
}
