#include "codec/chunk.h"

#include "codec/frame.h"
#include "codec/inflate.h"
#include "codec/row_filter.h"
#include "codec/runs.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { LARGEST_STORED_BLOCK = 65535, STORED_HEADER_SIZE = 5, ZLIB_HEADER_SIZE = 2 };
enum { QUICK_LEVEL = 1, SMALL_CHUNK_LEVEL = 6, BEST_LEVEL = 12 }; /* libdeflate's */

/* Each thread keeps one, so that its memory stays in that core's cache. */
struct workspace {
    struct tx_buffer filtered, rival;
    struct libdeflate_compressor *compressors[BEST_LEVEL + 1];
    struct tx_run_coder coder;
};

/* Filtered bytes on their way to Deflate blocks. */
struct job {
    struct workspace *workspace;
    const uint8_t *bytes;
    size_t size;
    bool filtered_for_png;
    bool last; /* whether the last block is final */
    uint8_t *out;
    uint64_t bits;
};

static pthread_key_t workspace_key;
static bool has_workspace_key;

static void free_workspace(void *data)
{
    struct workspace *workspace = data;
    tx_buffer_free(&workspace->filtered);
    tx_buffer_free(&workspace->rival);
    for (size_t level = 0; level < TX_COUNT(workspace->compressors); level++)
        libdeflate_free_compressor(workspace->compressors[level]);
    free(workspace);
}

static void make_workspace_key(void)
{
    has_workspace_key = pthread_key_create(&workspace_key, free_workspace) == 0;
}

static struct workspace *own_workspace(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_workspace_key);
    if (!has_workspace_key)
        return NULL;
    struct workspace *workspace = pthread_getspecific(workspace_key);
    if (workspace)
        return workspace;
    workspace = calloc(1, sizeof *workspace);
    if (pthread_setspecific(workspace_key, workspace) == 0)
        return workspace;
    free(workspace);
    return NULL;
}

static size_t stored_size(size_t size)
{
    return size + STORED_HEADER_SIZE * (size / LARGEST_STORED_BLOCK + 1);
}

static void store(struct job *job)
{
    uint8_t *out = job->out;
    for (size_t done = 0; done < job->size;) {
        uint16_t size = (uint16_t)TX_MIN(job->size - done, LARGEST_STORED_BLOCK);
        out[0] = job->last && done + size == job->size;
        memcpy(out + 1, (uint16_t[]){size, (uint16_t)~size}, 4);
        memcpy(out + STORED_HEADER_SIZE, job->bytes + done, size);
        out += STORED_HEADER_SIZE + size;
        done += size;
    }
    job->bits = 8 * (uint64_t)(out - job->out);
}

/* On grain, zlib as libpng and libtiff set it up can beat libdeflate's best. If it does, its stream
 * replaces the one given. */
static bool try_zlib(struct job *job, uint8_t *stream, size_t *size, struct tx_error *err)
{
    enum { MEMORY_LEVEL = 8 };
    struct tx_buffer *rival = &job->workspace->rival;
    if (job->size > INT_MAX)
        return true;
    if (!tx_buffer_reserve(rival, *size, err))
        return false;
    z_stream zlib = {.next_in = job->bytes,
                     .avail_in = (uInt)job->size,
                     .next_out = rival->data,
                     .avail_out = (uInt)*size};
    if (deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, MEMORY_LEVEL,
                     job->filtered_for_png ? Z_FILTERED : Z_DEFAULT_STRATEGY) != Z_OK)
        return tx_fail_memory(err);
    if (deflate(&zlib, Z_FINISH) == Z_STREAM_END) {
        *size = zlib.total_out;
        memcpy(stream, rival->data, *size);
    }
    deflateEnd(&zlib);
    return true;
}

/* libdeflate writes whole streams, so for PNG its last block has to be found and made not final. */
static bool use_library(struct job *job, int level, struct tx_error *err)
{
    struct libdeflate_compressor **compressor = &job->workspace->compressors[level];
    if (!*compressor && !(*compressor = libdeflate_alloc_compressor(level)))
        return tx_fail_memory(err);
    uint8_t *stream = job->out - ZLIB_HEADER_SIZE;
    size_t size =
        libdeflate_zlib_compress(*compressor, job->bytes, job->size, stream,
                                 stored_size(job->size) + ZLIB_HEADER_SIZE + sizeof(uint32_t));
    if (size == 0) {
        store(job);
        return true;
    }
    if (level == BEST_LEVEL && !try_zlib(job, stream, &size, err))
        return false;
    uint64_t last_block = 0;
    uint64_t end = 8 * (uint64_t)(size - sizeof(uint32_t));
    if (!job->last) {
        if (!tx_find_last_block(stream, size, &last_block, &end, err))
            return false;
        stream[last_block / 8] &= ~(1 << last_block % 8);
    }
    job->bits = end - 8 * ZLIB_HEADER_SIZE;
    return true;
}

static bool make_blocks(const struct tx_coding *coding, struct job *job, struct tx_error *err)
{
    if (coding->effort == TX_EFFORT_STORE) {
        store(job);
        return true;
    }
    if (!tx_tries_runs(coding, job->size))
        return use_library(job, coding->effort == TX_EFFORT_BEST ? BEST_LEVEL : SMALL_CHUNK_LEVEL,
                           err);

    const struct tx_runs_ops *runs = TX_ISA_PICK(tx_runs);
    struct tx_run_coder *coder = &job->workspace->coder;
    runs->make_code(coder, job->bytes, job->size, job->last);
    if (coding->effort == TX_EFFORT_DEFAULT &&
        tx_needs_matches(coding, job->size, runs->probe(coder, job->bytes, job->size)))
        return use_library(job, QUICK_LEVEL, err);
    job->bits = runs->pack(coder, job->bytes, job->size, job->out);
    if (job->bits > 8 * (uint64_t)job->size)
        store(job);
    return true;
}

bool tx_deflate_chunk(const struct tx_coding *coding, const uint8_t *samples, size_t row_size,
                      int rows, struct tx_chunk *chunk, struct tx_error *err)
{
    struct workspace *workspace = own_workspace();
    if (!workspace)
        return tx_fail_memory(err);
    size_t size = (row_size + tx_coding_is_png(coding)) * rows;
    if (!tx_buffer_reserve(&workspace->filtered, size, err) ||
        !tx_buffer_reserve(&chunk->bytes, stored_size(size) + TX_PACK_EXCESS + TX_FRAME_SIZE, err))
        return false;
    TX_ISA_PICK(tx_row_filter)->apply(coding, samples, row_size, rows, workspace->filtered.data);
    chunk->filtered_size = size;
    chunk->adler = libdeflate_adler32(1, workspace->filtered.data, size);

    struct job job = {
        .workspace = workspace,
        .bytes = workspace->filtered.data,
        .size = size,
        .filtered_for_png = coding->prediction == TX_PREDICT_PNG,
        .last = !tx_coding_is_png(coding),
        .out = chunk->bytes.data + tx_frame_start(coding),
    };
    if (!make_blocks(coding, &job, err))
        return false;
    tx_frame_chunk(coding, job.bits, chunk);
    return true;
}

bool tx_chunk_append(struct tx_chunk *chunk, const void *data, size_t size, struct tx_error *err)
{
    if (!chunk->bytes.data || chunk->size + size > chunk->bytes.capacity) {
        struct tx_buffer larger = {0};
        if (!tx_buffer_reserve(&larger, 2 * chunk->size + size, err))
            return false;
        if (chunk->bytes.data)
            memcpy(larger.data, chunk->bytes.data, chunk->size);
        tx_buffer_free(&chunk->bytes);
        chunk->bytes = larger;
    }
    memcpy(chunk->bytes.data + chunk->size, data, size);
    chunk->size += size;
    return true;
}
