#pragma once

#include <base/err_msg.h>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 0x10

enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };

#define dlog_debug(module, ...) DlogRecord(module, DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) DlogRecord(module, DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) DlogRecord(module, DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) DlogRecord(module, DLOG_ERROR, __VA_ARGS__)
#define DlogSub(module, part, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define AlogCheckDebugLevel(module, level) CheckLogLevel(module, level)
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
