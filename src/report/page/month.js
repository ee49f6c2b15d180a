// The month: a cell for each day, which names the jobs that run least often.

const MOST_NAMED = 3;

/** @param {Day[]} days */
function monthView(days) {
  /** @type {Map<Job, number>} */
  const daysRun = new Map();
  for (const { job } of days.flatMap((day) => day.running)) daysRun.set(job, (daysRun.get(job) ?? 0) + 1);
  /** @param {{job: Job, runs: number[]}} running */
  const commonness = ({ job, runs }) => (daysRun.get(job) ?? 0) * DAY + runs.length;

  const cells = days.map((day) => {
    const named = day.running.toSorted((a, b) => commonness(a) - commonness(b)).slice(0, MOST_NAMED);
    const lines = named.sort((a, b) => a.runs[0] - b.runs[0]).map(({ job, runs }) => {
      const when = runs.length === 1 ? clockTime(day.onClock(runs[0])) : `${NUMBER.format(runs.length)}×`;
      return element("span", "", element("small", "", when), ` ${job.label}`);
    });
    const others = day.running.length - named.length;
    if (others) lines.push(element("small", "", `and ${counted(others, "other job")}`));
    const cell = dayButton(day, element("span", "", `${toDate(day.date).getUTCDate()}`));
    const total = day.running.length ? counted(day.running.length, "job") : "";
    cell.append(element("span", "named", ...lines), element("small", "total", total));
    return cell;
  });
  moveByArrows(cells, 7);

  const monday = mondayOf(days[0].date);
  const weekdays = Array.from({ length: 7 }, (_, nth) => element("small", "weekday", WEEKDAY.format(toDate(monday + nth))));
  cells[0].style.gridColumnStart = `${days[0].date - monday + 1}`;
  return element("div", "month", ...weekdays, ...cells);
}
