// Shorthand for making the arguments of operators. It is all inline, so none of it is part of the ABI.
#pragma once

#include <string.h>

#include "core.h"

// NOLINTBEGIN(modernize-*,bugprone-macro-parentheses): this is C

/// Lists of one or more items, which last until the end of the enclosing block. For C only.
#define WEFTNN_SIZES(...) ((weftnn_sizes){WEFTNN_ARRAY_AND_COUNT(int64_t const, __VA_ARGS__), NULL, NULL})
#define WEFTNN_REALS(...) ((weftnn_reals){WEFTNN_ARRAY_AND_COUNT(double const, __VA_ARGS__)})
#define WEFTNN_WORDS(...) ((weftnn_words){WEFTNN_ARRAY_AND_COUNT(const char* const, __VA_ARGS__)})
#define WEFTNN_OPERANDS(...) ((weftnn_operands){WEFTNN_ARRAY_AND_COUNT(const weftnn_operand* const, __VA_ARGS__)})
#define WEFTNN_ARRAY_AND_COUNT(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)

/// A scalar's shape; or, as an option, a list that is given and empty, where a zeroed one is left out.
static inline weftnn_sizes weftnn_no_sizes(void) {
  static const int64_t unread = 0;
  const weftnn_sizes sizes = {&unread, 0, NULL, NULL};
  return sizes;
}

static inline weftnn_number weftnn_real(double value) {
  const weftnn_number number = {WEFTNN_NUMBER_REAL, {value}};
  return number;
}

static inline weftnn_number weftnn_int(int64_t value) {
  weftnn_number number = {WEFTNN_NUMBER_INT, {0}};
  number.value.signed_integer = value;
  return number;
}

static inline weftnn_number weftnn_uint(uint64_t value) {
  weftnn_number number = {WEFTNN_NUMBER_UINT, {0}};
  number.value.unsigned_integer = value;
  return number;
}

/// An option whose default is true. Make one with weftnn_bool.
typedef struct weftnn_flag {
  bool given, value;
} weftnn_flag;

static inline weftnn_flag weftnn_bool(bool value) {
  const weftnn_flag flag = {true, value};
  return flag;
}

/// The sizes of the parts if there are any, or else a count of equal parts.
typedef struct weftnn_splits {
  uint32_t count;
  weftnn_sizes sizes;
} weftnn_splits;

// Options for weftnn_builder_call. One whose value is all zeros is left out, unless it is a plain number or bool.

#define WEFTNN_DEFINE_OPTION(suffix, type, is_given, option_kind, member, held)      \
  static inline weftnn_option weftnn_option_##suffix(const char* name, type given) { \
    weftnn_option option = {name, WEFTNN_OPTION_NONE, {false}};                      \
    if (is_given) option.kind = WEFTNN_OPTION_##option_kind;                         \
    option.value.member = held;                                                      \
    return option;                                                                   \
  }

WEFTNN_DEFINE_OPTION(bool, bool, true, BOOL, flag, given)
WEFTNN_DEFINE_OPTION(flag, weftnn_flag, given.given, BOOL, flag, given.value)
WEFTNN_DEFINE_OPTION(int, int64_t, true, NUMBER, number, weftnn_int(given))
WEFTNN_DEFINE_OPTION(real, double, true, NUMBER, number, weftnn_real(given))
WEFTNN_DEFINE_OPTION(number, weftnn_number, given.kind != WEFTNN_NUMBER_NONE, NUMBER, number, given)
WEFTNN_DEFINE_OPTION(word, const char*, given != NULL, WORD, word, given)
WEFTNN_DEFINE_OPTION(data_type, weftnn_data_type, given != 0, DATA_TYPE, data_type, given)
WEFTNN_DEFINE_OPTION(sizes, weftnn_sizes, given.values || given.names || given.count, SIZES, sizes, given)
WEFTNN_DEFINE_OPTION(shape, weftnn_sizes, true, SIZES, sizes, given)  // never left out
WEFTNN_DEFINE_OPTION(reals, weftnn_reals, given.items || given.count, REALS, reals, given)
WEFTNN_DEFINE_OPTION(words, weftnn_words, given.items || given.count, WORDS, words, given)
#undef WEFTNN_DEFINE_OPTION

static inline weftnn_option weftnn_option_splits(const char* name, weftnn_splits given) {
  return given.sizes.count > 0 ? weftnn_option_sizes(name, given.sizes) : weftnn_option_int(name, given.count);
}

static inline void weftnn_copy_or_clear(void* to, const void* from, size_t bytes) {
  if (from != NULL) {
    memcpy(to, from, bytes);
  } else {
    memset(to, 0, bytes);
  }
}

// NOLINTEND(modernize-*,bugprone-macro-parentheses)
