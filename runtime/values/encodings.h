/* SQL's digests, encodings and URL functions, with text as in text.h. What is decoded is NULL
 * unless it is UTF-8. */
#pragma once

#include "runtime/values/span.h"
#include "runtime/values/text.h"

/* ---- digest.c: in small hexadecimal digits ---- */

RtOutcome rt_text_md5(RtArena *scratch, weir_text *result, const weir_text *text);
RtOutcome rt_text_sha1(RtArena *scratch, weir_text *result, const weir_text *text);

/* RT_BAD_ARGUMENT unless `bits` is 224, 256, 384 or 512. */
RtOutcome rt_text_sha2(RtArena *scratch, weir_text *result, const weir_text *text, int64_t bits);

/* ---- encodings.c ---- */

RtOutcome rt_text_to_base64(RtArena *scratch, weir_text *result, const weir_text *text);

/* The padding may be left out. Anything else that is amiss is RT_BAD_ARGUMENT. */
RtOutcome rt_text_from_base64(RtArena *scratch, weir_text *result, const weir_text *text);

/* For formats. The first writes 4 digits for each 3 bytes begun, and returns where it ended. The
 * second gives RT_BAD_TEXT for what is amiss. */
char *rt_put_base64(char *out, RtSpan bytes);
RtOutcome rt_bytes_from_base64(RtArena *scratch, weir_text *result, RtSpan text);

RtOutcome rt_text_to_hex(RtArena *scratch, weir_text *result, const weir_text *text);

/* RT_NULL for anything but pairs of digits. */
RtOutcome rt_bytes_from_hex(RtArena *scratch, weir_text *result, const weir_text *text);

RtOutcome rt_text_from_bytes(weir_text *result, const weir_text *bytes);

/* HEX and BIN: all 64 bits, at 4 or 1 to a digit, without leading zeros. */
RtOutcome rt_text_of_bits(RtArena *scratch, weir_text *result, int64_t number, int32_t digit_bits);

/* As in HTML forms. RT_NULL for a % without two digits. */
RtOutcome rt_url_encode(RtArena *scratch, weir_text *result, const weir_text *text);
RtOutcome rt_url_decode(RtArena *scratch, weir_text *result, const weir_text *text);

/* ---- url.c: PARSE_URL. RT_NULL for no URL, no such part, or a URL without it ---- */

RtOutcome rt_url_part(RtArena *scratch, weir_text *result, const weir_text *url,
                      const weir_text *part);
RtOutcome rt_url_parameter(weir_text *result, const weir_text *url, const weir_text *part,
                           const weir_text *key);
