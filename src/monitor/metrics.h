/* metrics.h: histograms in Prometheus's text format, version 0.0.4. */
#pragma once

#include "aggregate/board.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

GString *format_metrics(const struct snapshot *snapshot);
