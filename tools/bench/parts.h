// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The parts of `make bench`. Each measures, prints its tables, and throws if a figure is missing.
#pragma once

#include <string>

#include "lab/lab.h"
#include "report/figures.h"
#include "report/results.h"

namespace t3bench {

void bench_cpu(Results& results, const std::string& provider);
void bench_costs(Results& results, t3lab::Lab& lab);
void bench_end_to_end(Results& results, t3lab::Lab& t3, t3lab::Lab& siw, int runs);

}  // namespace t3bench
