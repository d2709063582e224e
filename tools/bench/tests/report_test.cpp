// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

#include <cmath>

#include "lab/directories.h"
#include "lab/error.h"
#include "lab/text.h"
#include "report/callgrind.h"
#include "report/figures.h"
#include "report/results.h"

namespace t3bench {
namespace {

TEST(Callgrind, CountsWhatTheCallerCalledOnce) {
  const auto profiles = parse_callgrind(R"(desc: Trigger: Client Request: classic/send 10
ob=/bin/caller
fl=/src/cases.cpp
fn=round
5 900
calls=10 7
6 170
ob=/lib/provider.so
fl=/src/post.c
fn=post
7 100
fi=/src/wq.h
8 30
calls=10 1
9 20
fn=other
10 20
ob=/lib/libc.so
fl=???
fn=memcpy
0 20
desc: Trigger: Program termination
ob=/lib/provider.so
fl=/src/post.c
7 5000
)",
                                        "caller");
  const Profile expected{{"post.c", 12}, {"wq.h", 3}, {"libc.so", 2}};
  EXPECT_EQ(profiles, (std::map<std::string, Profile>{{"classic/send", expected}}));
}

TEST(Figures, AreLinesOfANameAndANumber) {
  EXPECT_EQ(parse_figures("a/b 1.5\r\nmeeting 2 write.\nc\nd 4\nunfinished 5"),
            (std::map<std::string, double>{{"a/b", 1.5}, {"d", 4}}));
}

TEST(Figures, Median) {
  EXPECT_EQ(median({9, 1, 2}), 2);
  EXPECT_EQ(median({9, 1, 2, 4}), 3);
  EXPECT_THROW(median({}), t3lab::Error);
}

TEST(Results, RefuseWhatWasNotMeasured) {
  Results results;
  EXPECT_THROW(results.set_positive("rate", 0), t3lab::Error);
  EXPECT_THROW(results.set("count", NAN), t3lab::Error);
  EXPECT_THROW(results.set("count", -1), t3lab::Error);
  EXPECT_THROW(static_cast<void>(results.at("count")), t3lab::Error);
}

TEST(Results, ReplaceOnlyTheirOwnSections) {
  const t3lab::TemporaryDirectory directory;
  const std::string file = directory.path() + "/bench.json";
  Results first;
  first.set("kept/old", 1);
  first.set("replaced/old", 2);
  first.merge_into(file);
  Results second;
  second.set("replaced/new", 3);
  second.merge_into(file);

  std::string text = t3lab::read_file(file);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  EXPECT_EQ(text, R"({"kept":{"old":1.0},"replaced":{"new":3.0}})");
}

}  // namespace
}  // namespace t3bench
