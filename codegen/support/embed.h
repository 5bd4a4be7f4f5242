// Two ways to define aligned, constant bytes: from a file, and from text in the source.
#pragma once

#include "platform.h"

#if defined(__GNUC__) && defined(__ELF__)
#define INGOT_BEGIN_BYTES(symbol)                                                                  \
  ".pushsection .rodata." symbol ",\"a\"\n.hidden " symbol "\n" INGOT_LABEL(symbol)
#define INGOT_END_BYTES ".popsection\n"
#elif defined(__clang__) && defined(__MACH__)
#define INGOT_BEGIN_BYTES(symbol)                                                                  \
  ".pushsection __TEXT,__const\n.private_extern _" symbol "\n" INGOT_LABEL("_" symbol)
#define INGOT_END_BYTES ".popsection\n"
#elif defined(INGOT_GNU) && defined(_WIN64)
#define INGOT_BEGIN_BYTES(symbol) ".section .rdata,\"dr\"\n" INGOT_LABEL(symbol)
#define INGOT_END_BYTES ".text\n"
#endif
#define INGOT_LABEL(symbol) ".balign 64\n.globl " symbol "\n" symbol ":\n"
#define INGOT_DECLARE_BYTES(symbol) extern "C" INGOT_HIDDEN const unsigned char symbol[]

// The file is on the include path. Compiler caches may give up on a source that uses this, so
// kernels never do.
#ifdef INGOT_BEGIN_BYTES
#define INGOT_EMBED(symbol, file, offset, size)                                                    \
  __asm__(INGOT_BEGIN_BYTES(#symbol) ".incbin \"" file "\", " #offset ", " #size                   \
                                     "\n" INGOT_END_BYTES);                                        \
  INGOT_DECLARE_BYTES(symbol)
#else
#define INGOT_EMBED(symbol, file, offset, size)                                                    \
  static_assert(false, "This toolchain lacks .incbin: run ingot-compile with --weights=array")
#endif

// The members of the struct SYMBOL_layout: strings, each in pieces and then its zero, and 64-bit
// words. Clang would spend 60 bytes on evaluating each character, so its assembler gets them.
#if defined(__clang__) && defined(INGOT_BEGIN_BYTES)
#define INGOT_BEGIN_ARRAY(symbol) __asm__(INGOT_BEGIN_BYTES(#symbol));
#define INGOT_TEXT(piece) __asm__(".ascii " #piece);
#define INGOT_ZERO __asm__(".byte 0");
#define INGOT_WORDS(...) __asm__(".quad " #__VA_ARGS__);
#define INGOT_END_ARRAY(symbol)                                                                    \
  __asm__(INGOT_END_BYTES);                                                                        \
  INGOT_DECLARE_BYTES(symbol)
#else
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif
// clang-format off
#define INGOT_BEGIN_ARRAY(symbol) alignas(INGOT_ALIGNMENT) static const symbol##_layout symbol = {
#define INGOT_TEXT(piece) piece
#define INGOT_ZERO ,
#define INGOT_WORDS(...) __VA_ARGS__,
#define INGOT_END_ARRAY(symbol) }
// clang-format on
#endif
