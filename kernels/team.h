/* Work that a team of lanes does in phases. On a GPU the team is a block of threads; on a CPU one
 * thread plays each lane in turn.
 *
 * Code outside a phase is the whole team's. It may read what the team shares but not write it, and
 * every lane must take the same branches. */
#pragma once

#include "kernels/target.h"

constexpr int TX_TEAM_SIZE = 512;

/* Sixteen bytes, which a GPU moves at once. */
struct tx_quad {
    uint32_t word[4];
};

#ifdef __CUDACC__

/* A phase: all that came before is seen in it, and it is seen by all that follows. Leave it only
 * by `continue`. */
#define TX_EACH_LANE(lane)                                                 \
    for (uint32_t lane = threadIdx.x, once_ = (__syncthreads(), 1); once_; \
         once_ = (__syncthreads(), 0))

#define tx_team_add(shared, value) atomicAdd(shared, value)
#define tx_team_lower(shared, value) atomicMin(shared, value)

/* These need an address that is a multiple of their size. */
TX_DEVICE struct tx_quad tx_quad_load(const void *from)
{
    uint4 words = *(const uint4 *)from;
    return {{words.x, words.y, words.z, words.w}};
}

TX_DEVICE void tx_quad_store(void *to, struct tx_quad quad)
{
    *(uint4 *)to = {quad.word[0], quad.word[1], quad.word[2], quad.word[3]};
}

TX_DEVICE void tx_store_eight(uint8_t *to, uint64_t bytes)
{
    *(uint64_t *)to = bytes;
}

/* The 32 bits that start `shift` % 32 bits into `low`. */
TX_DEVICE uint32_t tx_funnel(uint32_t low, uint32_t high, uint32_t shift)
{
    return __funnelshift_r(low, high, shift);
}

#else

#define TX_EACH_LANE(lane) for (uint32_t lane = 0; (lane) < TX_TEAM_SIZE; (lane)++)

#define tx_team_add(shared, value) (*(shared) += (value))
#define tx_team_lower(shared, value) (*(shared) = TX_MIN(*(shared), value))

TX_DEVICE struct tx_quad tx_quad_load(const void *from)
{
    struct tx_quad quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}

TX_DEVICE void tx_quad_store(void *to, struct tx_quad quad)
{
    memcpy(to, &quad, sizeof quad);
}

TX_DEVICE void tx_store_eight(uint8_t *to, uint64_t bytes)
{
    memcpy(to, &bytes, sizeof bytes);
}

TX_DEVICE uint32_t tx_funnel(uint32_t low, uint32_t high, uint32_t shift)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift % 32);
}

#endif

/* Within a phase: the lane's share of `count` things. */
#define TX_OWN_SHARE(i, lane, count) for (uint32_t i = lane; (i) < (count); (i) += TX_TEAM_SIZE)

TX_DEVICE uint32_t tx_quad_byte(const struct tx_quad *quad, int i)
{
    return quad->word[i / 4] >> 8 * (i % 4) & 0xff;
}

/* From any address. It reads both aligned quads that the bytes may lie in. */
TX_DEVICE struct tx_quad tx_quad_load_anywhere(const uint8_t *from)
{
    uint32_t skip = (uintptr_t)from % 16, words[6];
    struct tx_quad low = tx_quad_load(from - skip), high = tx_quad_load(from - skip + 16), quad;
    TX_UNROLL
    for (int i = 0; i < 6; i++)
        words[i] = skip & 8 ? (i < 2 ? low.word[(i + 2) % 4] : high.word[(i + 2) % 4])
                            : (i < 4 ? low.word[i % 4] : high.word[i % 4]);
    TX_UNROLL
    for (int i = 0; i < 5; i++)
        words[i] = skip & 4 ? words[i + 1] : words[i];
    TX_UNROLL
    for (int i = 0; i < 4; i++)
        quad.word[i] = tx_funnel(words[i], words[i + 1], 8 * skip);
    return quad;
}

/* Running sums over the lanes. */
enum { TX_SUM_GROUP = 32 };

struct tx_team_sums {
    uint32_t own[TX_TEAM_SIZE];
    uint32_t groups[TX_TEAM_SIZE / TX_SUM_GROUP];
};

/* Valid once `own` is filled and tx_sum_groups has run. */
TX_DEVICE uint32_t tx_sum_before(const struct tx_team_sums *sums, uint32_t lane)
{
    uint32_t sum = 0;
    for (uint32_t group = 0; group < lane / TX_SUM_GROUP; group++)
        sum += sums->groups[group];
    for (uint32_t i = lane - lane % TX_SUM_GROUP; i < lane; i++)
        sum += sums->own[i];
    return sum;
}

TX_DEVICE void tx_sum_groups(struct tx_team_sums *sums)
{
    TX_EACH_LANE (lane) {
        if (lane >= TX_COUNT(sums->groups))
            continue;
        uint32_t sum = 0;
        for (uint32_t i = 0; i < TX_SUM_GROUP; i++) /* each starts in another bank of memory */
            sum += sums->own[lane * TX_SUM_GROUP + (lane + i) % TX_SUM_GROUP];
        sums->groups[lane] = sum;
    }
}
