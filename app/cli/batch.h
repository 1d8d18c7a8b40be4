/* batch.h: the files of one `check` in turn, and what is said of them all at the end. */
#ifndef BATCH_H
#define BATCH_H

#include "cli/cli.h"

/* Set the first four, and zero the rest. */
typedef struct {
    command command;             /* its `file` is the one in hand */
    const char *junit, *sarif;   /* paths, or NULL */
    bool speaks;                 /* false on all but one rank of a cluster */
    uw_diagnostics *diagnostics; /* of the file in hand */
    bool has_lost_output, has_lacked_memory;
    size_t begun;
    uw_verdict worst;
    size_t by_status[STATUS_INCOMPLETE + 1];
    json_t *answers;
} batch;

/* Reports a usage error if a path cannot serve. */
bool refuses_batch(const batch *b);
/* False once there is no file left to check. */
bool begin_file(batch *b);
/* As save_trail, under a name that no other file of the batch has. */
char *save_batch_trail(batch *b, const uw_trail *trail);
bool keeps_answers(const batch *b);
/* Takes the JSON answer, which may be NULL unless the batch keeps them. */
void end_file(batch *b, uw_verdict verdict, json_t *answer);
/* Ends a file whose diagnostics say why it has no result. */
void refuse_file(batch *b);
/* Writes the reports and the summary or the JSON, and returns the exit status. */
int end_batch(batch *b, uw_diagnostics *diagnostics);

#endif
