/* This uses simdjson's On Demand interface, since its DOM rounds numbers. That interface checks
 * only what is asked of it, so every value is visited. */
#include "runtime/formats/json/parser.h"

#include <new>
#include <simdjson.h>

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

static_assert(RT_JSON_PADDING >= simdjson::SIMDJSON_PADDING);

struct RtJsonParser {
    RtMemory *memory;
    ondemand::parser parser{};
    RtJson *values = nullptr;
    uint32_t count = 0, capacity = 0;
};

namespace
{

bool grow(RtJsonParser &p)
{
    uint32_t capacity = p.capacity * 2 + 64;
    void *values =
        rt_resize(p.memory, p.values, p.capacity * sizeof(RtJson), capacity * sizeof(RtJson));
    if (!values)
        return false;
    p.values = static_cast<RtJson *>(values);
    p.capacity = capacity;
    return true;
}

inline error_code add(RtJsonParser &p, RtJsonKind kind, std::string_view text)
{
    if (p.count == p.capacity && !grow(p))
        return simdjson::MEMALLOC;
    p.values[p.count++] = {kind, static_cast<uint32_t>(text.size()), 1, text.data()};
    return simdjson::SUCCESS;
}

inline bool take(std::string_view &text, char one, char other)
{
    bool found = !text.empty() && (text.front() == one || text.front() == other);
    text.remove_prefix(found);
    return found;
}

inline bool take_digits(std::string_view &text)
{
    size_t count = 0;
    while (count < text.size() && text[count] >= '0' && text[count] <= '9')
        count++;
    text.remove_prefix(count);
    return count != 0;
}

/* simdjson checks a number only by converting it, and then refuses those that 64 bits cannot hold.
 */
inline bool is_number(std::string_view text)
{
    take(text, '-', '-');
    if (!take(text, '0', '0') && !take_digits(text))
        return false;
    if (take(text, '.', '.') && !take_digits(text))
        return false;
    if (take(text, 'e', 'E')) {
        take(text, '+', '-');
        return take_digits(text) && text.empty();
    }
    return text.empty();
}

/* A token comes with the spaces after it. */
inline error_code add_word(RtJsonParser &p, std::string_view token)
{
    while (!token.empty() && (token.back() == ' ' || token.back() == '\t' || token.back() == '\r' ||
                              token.back() == '\n'))
        token.remove_suffix(1);
    if (is_number(token))
        return add(p, RT_JSON_NUMBER, token);
    if (token == "true" || token == "false")
        return add(p, RT_JSON_BOOLEAN, token);
    return token == "null" ? add(p, RT_JSON_NULL, token) : simdjson::TAPE_ERROR;
}

template <typename Source>
error_code add_container(RtJsonParser &p, Source &source, bool is_object, int depth);

inline error_code add_value(RtJsonParser &p, ondemand::value value, int depth)
{
    std::string_view text = value.raw_json_token();
    char first = text.empty() ? '\0' : text.front();
    if (first == '{' || first == '[')
        return add_container(p, value, first == '{', depth);
    if (first != '"')
        return add_word(p, text);
    SIMDJSON_TRY(value.get_string().get(text));
    return add(p, RT_JSON_STRING, text);
}

error_code add_members(RtJsonParser &p, ondemand::object object, int depth, uint32_t &size)
{
    for (auto member : object) {
        std::string_view name;
        ondemand::value value;
        SIMDJSON_TRY(member.unescaped_key().get(name));
        SIMDJSON_TRY(add(p, RT_JSON_STRING, name));
        SIMDJSON_TRY(member.value().get(value));
        SIMDJSON_TRY(add_value(p, value, depth));
        size++;
    }
    return simdjson::SUCCESS;
}

error_code add_elements(RtJsonParser &p, ondemand::array array, int depth, uint32_t &size)
{
    for (auto element : array) {
        ondemand::value value;
        SIMDJSON_TRY(std::move(element).get(value));
        SIMDJSON_TRY(add_value(p, value, depth));
        size++;
    }
    return simdjson::SUCCESS;
}

/* The source is a document or a value. */
template <typename Source>
error_code add_container(RtJsonParser &p, Source &source, bool is_object, int depth)
{
    if (depth == RT_JSON_MAX_DEPTH)
        return simdjson::DEPTH_ERROR;
    uint32_t first = p.count;
    uint32_t size = 0;
    SIMDJSON_TRY(add(p, is_object ? RT_JSON_OBJECT : RT_JSON_ARRAY, {}));
    if (is_object) {
        ondemand::object object;
        SIMDJSON_TRY(source.get_object().get(object));
        SIMDJSON_TRY(add_members(p, object, depth + 1, size));
    } else {
        ondemand::array array;
        SIMDJSON_TRY(source.get_array().get(array));
        SIMDJSON_TRY(add_elements(p, array, depth + 1, size));
    }
    p.values[first].size = size;
    p.values[first].extent = p.count - first;
    return simdjson::SUCCESS;
}

error_code add_document(RtJsonParser &p, const char *text, size_t size)
{
    if (size >= p.parser.capacity())
        SIMDJSON_TRY(p.parser.allocate(std::min<size_t>(size * 2, RT_JSON_MAX_BYTES) + 1));
    ondemand::document document;
    std::string_view token;
    SIMDJSON_TRY(p.parser.iterate(text, size, size + RT_JSON_PADDING).get(document));
    SIMDJSON_TRY(document.raw_json_token().get(token));
    if (token.front() == '{' || token.front() == '[') {
        SIMDJSON_TRY(add_container(p, document, token.front() == '{', 0));
        bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
        return at_end ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
    }
    if (token.data() + token.size() != text + size)
        return simdjson::TAPE_ERROR;
    if (token.front() != '"')
        return add_word(p, token);
    SIMDJSON_TRY(document.get_string().get(token));
    return add(p, RT_JSON_STRING, token);
}

} // namespace

RtJsonParser *rt_json_parser_open(RtMemory *memory)
{
    void *block = rt_resize(memory, nullptr, 0, sizeof(RtJsonParser));
    return block ? new (block) RtJsonParser{memory} : nullptr;
}

void rt_json_parser_close(RtJsonParser *parser)
{
    if (!parser)
        return;
    RtMemory *memory = parser->memory;
    rt_free(memory, parser->values, parser->capacity * sizeof(RtJson));
    parser->~RtJsonParser();
    rt_free(memory, parser, sizeof(RtJsonParser));
}

RtJsonStatus rt_json_parse(RtJsonParser *parser, const char *text, size_t size,
                           const RtJson **result)
{
    if (size > RT_JSON_MAX_BYTES)
        return RT_JSON_TOO_LONG;
    parser->count = 0;
    switch (add_document(*parser, text, size)) {
    case simdjson::SUCCESS: *result = parser->values; return RT_JSON_PARSED;
    case simdjson::UTF8_ERROR: return RT_JSON_NOT_UTF8;
    case simdjson::DEPTH_ERROR: return RT_JSON_TOO_DEEP;
    case simdjson::MEMALLOC: return RT_JSON_NO_MEMORY;
    default: return RT_JSON_MALFORMED;
    }
}
