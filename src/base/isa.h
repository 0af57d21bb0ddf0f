/* Run-time choice of the vector instruction set.
 *
 * A file named *_simd.c is compiled once for each set, with TX_ISA defined as its name. It exports
 * one table of functions, `const struct ops TX_ISA_NAME(tx_ops) = {...}`. Its header declares all
 * the tables with TX_ISA_DECLARE(struct ops, tx_ops), and callers use TX_ISA_PICK(tx_ops). */
#pragma once

#include "base/context.h"

extern const char *const tx_isa_names[];

/* The widest set that this processor runs. */
enum tx_isa tx_isa_widest(void);

/* The set in use: the widest, unless tx_isa_choose has named another. */
enum tx_isa tx_isa_chosen(void);

/* For the thread's context, before any other thread has entered it. */
bool tx_isa_choose(const char *name, struct tx_error *err);

#define TX_PASTE_(a, b) a##_##b
#define TX_PASTE(a, b) TX_PASTE_(a, b)
#define TX_ISA_NAME(name) TX_PASTE(name, TX_ISA)

#ifdef __x86_64__
#define TX_ISA_DECLARE(type, name) extern const type name##_portable, name##_avx2, name##_avx512
#define TX_ISA_TABLE(name, isa)              \
    ((isa) == TX_ISA_AVX512 ? &name##_avx512 \
     : (isa) == TX_ISA_AVX2 ? &name##_avx2   \
                            : &name##_portable)
#else
#define TX_ISA_DECLARE(type, name) extern const type name##_portable
#define TX_ISA_TABLE(name, isa) ((void)(isa), &name##_portable)
#endif
#define TX_ISA_PICK(name) TX_ISA_TABLE(name, tx_isa_chosen())
