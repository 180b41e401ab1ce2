// Reads one forecast a line, and prints whether the manual's planner fetches.
#include <iostream>

#include "planner.hpp"

int main()
{
  MilkPlanner planner;
  MilkPlanner::Forecast f;
  f.activities = {"pour_coffee", "pour_milk", "spoon_sugar", "idle", "unknown"};
  f.done.resize(f.activities.size());
  int64_t now_ns;
  int status;
  size_t cells;
  while (std::cin >> now_ns >> f.header.stamp.sec >> f.header.stamp.nanosec >>
    f.session_start.nanosec >> status >> f.horizon_s >> f.time_step_s >> f.current_activity >>
    f.current_probability >> f.done[1] >> cells)
  {
    f.status = status;
    f.started_by.resize(cells);
    for (float & cell : f.started_by) {
      std::cin >> cell;
    }
    std::cout << planner.should_fetch(f, now_ns) << "\n";
  }
}
