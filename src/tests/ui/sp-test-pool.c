/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sp-test-pool.h"
#include "waits/scenario.h"

SpProfileView *
sp_test_pool_open (const char *page)
{
  return sp_test_view_open (scenario_load ("process 10 p 0 1000\n"
                                           "10 0 100 run main;setup\n"
                                           "10 100 990 wait main;pthread_join join - 11\n"
                                           "10 990 1000 run main\n"
                                           "11 100 200 run work;parse\n"
                                           "11 200 800 wait work;get lock cache 12\n"
                                           "11 800 990 run work;parse\n"
                                           "12 100 200 run flush\n"
                                           "12 200 790 wait flush;nap sleep\n"
                                           "12 790 800 run flush\n"
                                           "12 799.999999 wakes 11 flush;pthread_mutex_unlock\n"
                                           "13 0 1000 wait spare;take condition jobs\n"
                                           "14 0 1000 wait spare;take condition jobs\n"
                                           "15 100 400 wait fetch socket <b>db:5432\n"
                                           "15 400 410 run fetch\n"),
                            page);
}

void
sp_test_view_set_metric (SpProfileView *view, const char *metric)
{
  gtk_widget_activate_action (GTK_WIDGET (view), "profile.metric", "s", metric);
  sp_test_settle (view);
}
