/* Finds the columns of a file of JSON. */
#pragma once

#include "runtime/formats/sample.h"

bool rt_json_describe(const RtSample *sample, RtDescription *description, RtRemark *failure);
