#include "cluster/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/hash.h"
#include "base/random.h"

enum { FORMAT = 1, COMPRESSION = 1 };

static const char magic[16] = "\x89unweave search\n";

typedef struct {
    uint64_t checksum; /* of all that follows in the frame */
    uint64_t kind, packed_size, size;
} frame_header;

static uint64_t header_checksum(const uw_journal_header *header) {
    return uw_hash(header, offsetof(uw_journal_header, checksum));
}

static void pass_frame(uw_journal *journal, const frame_header *frame) {
    journal->at.end += sizeof *frame + frame->packed_size;
    journal->at.checksum = uw_scramble(journal->at.checksum + frame->checksum);
}

/* ---- Writing ---- */

static int write_at(int descriptor, const void *bytes, size_t size, uint64_t at) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(at + done));
        if (written < 0 && errno != EINTR)
            return errno;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

int uw_journal_create(uw_journal *journal, const char *path, const uw_identity *identity) {
    *journal = (uw_journal){.header = {.format = FORMAT, .identity = *identity}};
    memcpy(journal->header.magic, magic, sizeof magic);
    journal->at.end = journal->header.latest.end = sizeof journal->header;
    if (snprintf(journal->temporary, PATH_MAX, "%s.tmp", path) >= PATH_MAX)
        return ENAMETOOLONG;
    snprintf(journal->path, PATH_MAX, "%s", path);
    unlink(journal->temporary);
    journal->descriptor = open(journal->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    journal->is_open = journal->is_new = journal->descriptor >= 0;
    return journal->is_open ? 0 : errno;
}

int uw_pack_frame(uw_budget *budget, uint32_t kind, const void *contents, size_t size, uw_bytes *frame) {
    frame_header header = {.kind = kind, .size = size};
    size_t most = ZSTD_compressBound(size);
    if (!UW_RESERVE(budget, *frame, sizeof header + most))
        return ENOMEM;
    header.packed_size = ZSTD_compress(frame->items + sizeof header, most, contents, size, COMPRESSION);
    if (ZSTD_isError(header.packed_size))
        return ENOMEM;
    frame->count = sizeof header + header.packed_size;
    memcpy(frame->items, &header, sizeof header);
    uw_write_u64(frame->items,
                 uw_hash(frame->items + sizeof header.checksum, frame->count - sizeof header.checksum));
    return 0;
}

int uw_journal_append(uw_journal *journal, const uw_bytes *frame) {
    frame_header header;
    memcpy(&header, frame->items, sizeof header);
    int error = write_at(journal->descriptor, frame->items, frame->count, journal->at.end);
    pass_frame(journal, &header);
    return error;
}

int uw_journal_flush(const uw_journal *journal) {
    return fsync(journal->descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

static int take_name(uw_journal *journal) {
    if (rename(journal->temporary, journal->path) != 0)
        return errno;
    journal->is_new = false;
    int folder = open(dirname(journal->temporary), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return 0;
}

/* The header is one short write within one sector, so it is never half done. */
int uw_journal_commit(uw_journal *journal, uw_edition edition) {
    uw_journal_header *header = &journal->header;
    journal->at.edition = edition;
    /* A file that is written anew after resuming does not have the generation before. */
    header->previous =
        header->latest.edition.generation + 1 == edition.generation ? header->latest : journal->at;
    header->latest = journal->at;
    header->checksum = header_checksum(header);
    int error = write_at(journal->descriptor, header, sizeof *header, 0);
    error = error ? error : uw_journal_flush(journal);
    return error || !journal->is_new ? error : take_name(journal);
}

void uw_journal_roll_back(uw_journal *journal) {
    journal->at = journal->header.latest;
    if (ftruncate(journal->descriptor, (off_t)journal->at.end) != 0)
        return; /* It was only to give the space back. */
}

/* ---- Reading ---- */

static int read_at(int descriptor, void *bytes, size_t size, uint64_t at) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(at + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return got ? errno : UW_JOURNAL_DAMAGED;
        done += got < 0 ? 0 : (size_t)got;
    }
    return 0;
}

int uw_journal_open(uw_journal *journal, const char *path) {
    uw_journal_header *header = &journal->header;
    *journal =
        (uw_journal){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .at.end = sizeof *header};
    journal->is_open = journal->descriptor >= 0;
    struct stat status;
    if (!journal->is_open || fstat(journal->descriptor, &status) != 0)
        return errno;
    int error = S_ISREG(status.st_mode) ? read_at(journal->descriptor, header, sizeof *header, 0) : 0;
    if (error <= 0 && memcmp(header->magic, magic, sizeof magic) != 0)
        return UW_NOT_A_JOURNAL;
    if (error || header->format != FORMAT)
        return error ? error : UW_JOURNAL_OTHER_FORMAT;
    bool is_whole = header->checksum == header_checksum(header) && header->latest.edition.generation > 0 &&
                    header->latest.end <= (uint64_t)status.st_size &&
                    header->previous.end <= header->latest.end;
    return is_whole ? 0 : UW_JOURNAL_DAMAGED;
}

static int unpack(uw_budget *budget, const frame_header *header, const uint8_t *frame, uw_bytes *contents) {
    const uint8_t *packed = frame + sizeof *header;
    size_t checked = sizeof *header - sizeof header->checksum + header->packed_size;
    if (uw_hash(frame + sizeof header->checksum, checked) != header->checksum ||
        ZSTD_getFrameContentSize(packed, header->packed_size) != header->size)
        return UW_JOURNAL_DAMAGED;
    if (!UW_RESERVE(budget, *contents, header->size))
        return ENOMEM;
    contents->count = header->size;
    size_t size = ZSTD_decompress(contents->items, header->size, packed, header->packed_size);
    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
        return ENOMEM;
    return size == header->size ? 0 : UW_JOURNAL_DAMAGED;
}

int uw_journal_read(uw_journal *journal, uw_budget *budget, const uw_commit *commit, uint32_t *kind,
                    uw_bytes *contents) {
    frame_header header = {0};
    uint64_t at = journal->at.end;
    int error = read_at(journal->descriptor, &header, sizeof header, at);
    if (error || at + sizeof header > commit->end || header.packed_size > commit->end - at - sizeof header)
        return error ? error : UW_JOURNAL_DAMAGED;
    uw_bytes frame = {0};
    size_t size = sizeof header + header.packed_size;
    error = UW_RESERVE(budget, frame, size) ? read_at(journal->descriptor, frame.items, size, at) : ENOMEM;
    error = error ? error : unpack(budget, &header, frame.items, contents);
    UW_RELEASE(budget, frame);
    pass_frame(journal, &header);
    *kind = (uint32_t)header.kind;
    bool is_wrong = journal->at.end == commit->end && journal->at.checksum != commit->checksum;
    return !error && is_wrong ? UW_JOURNAL_DAMAGED : error;
}

void uw_journal_close(uw_journal *journal) {
    if (journal->is_open)
        close(journal->descriptor);
    if (journal->is_new)
        unlink(journal->temporary);
    journal->is_open = journal->is_new = false;
}
