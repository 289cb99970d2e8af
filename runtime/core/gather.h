/* Copies chosen rows of a batch to a stage's results, for nodes that have no generated code. */
#pragma once

#include "runtime/core/stage.h"

typedef uint16_t RtRowNumber; /* in a batch */

/* `to` may have no NULL flags if no row is NULL. Long text is borrowed. */
void rt_gather_column(weir_column to, weir_column from, weir_type type, const RtRowNumber *rows,
                      size_t count);

/* Sends on the listed rows, in as many of the stage's result columns as it has inputs. Its other
 * results are as they have been left. */
weir_status rt_send_gathered(RtStage *stage, const weir_batch *batch, const RtRowNumber *rows,
                             size_t count);
