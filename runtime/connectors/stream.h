/* A sink that encodes rows into an open file. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/formats/encoder.h"

/* Borrows the file and its name. Takes over the encoder, where NULL means that memory ran out. */
RtSink *rt_stream_open(RtIo *io, int file, const char *name, RtEncoder *encoder);
