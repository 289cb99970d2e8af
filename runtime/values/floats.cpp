/* Uses nothing of the C++ library that is not inline, so that C programs can link it. */
#include "runtime/values/floats.h"

#include <cmath>
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

namespace
{

template <typename Float> bool read_whole(const char *begin, const char *end, Float &value)
{
    auto read = fast_float::from_chars(begin, end, value);
    return read.ec != std::errc::invalid_argument && read.ptr == end;
}

template <typename Float> RtShortest shortest(Float value)
{
    if (value == 0) /* which dragonbox does not take */
        return {0, 0, std::signbit(value)};
    auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent, std::signbit(value)};
}

} // namespace

bool rt_read_double(const char *begin, const char *end, double *value)
{
    return read_whole(begin, end, *value);
}

bool rt_read_float(const char *begin, const char *end, float *value)
{
    return read_whole(begin, end, *value);
}

RtShortest rt_shortest_double(double value)
{
    return shortest(value);
}

RtShortest rt_shortest_float(float value)
{
    return shortest(value);
}
