// The week: a row for each job, with its runs along seven days.

const WEEK = 7 * DAY;
/** Runs this close would overlap on the screen, so they are drawn as one band. */
const BAND_GAP = 30;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * A path through minutes of the week. A line of no length shows only its cap, which is a dot at any scale.
 * @param {number[]} places
 */
function dots(places) {
  let path = "";
  for (let first = 0, last = 0; first < places.length; first = ++last) {
    while (Math.abs(places[last + 1] - places[last]) < BAND_GAP) last += 1;
    path += `M${places[first]} 1H${places[last] + 0.1}`;
  }
  return path;
}

/**
 * @param {Job} job
 * @param {Day[]} days
 */
function strip(job, days) {
  /** @param {(day: Day) => number[]} minutes */
  const placed = (minutes) => days.flatMap((day, nth) => minutes(day).map((minute) => nth * DAY + day.onClock(minute)));
  /** @param {Note["kind"]} kind */
  const noted = (kind) => placed((day) => day.notesOf(job).flatMap((note) => (note.kind === kind ? note.minute : [])));
  const [runs, collisions] = [placed((day) => day.runsOf(job)), placed((day) => day.collisionsOf(job))];
  const [moved, skipped] = [noted("moved"), noted("skipped")];
  const layers = { moved, halo: moved, skipped, hole: skipped, run: runs, collision: collisions };
  const paths = Object.entries(layers).flatMap(([kind, places]) =>
    places.length ? shape("path", { class: kind, d: dots(places) }) : [],
  );

  const times = days.flatMap((day, nth) => {
    const today = day.runsOf(job);
    if (today.length !== 1) return [];
    const time = day.onClock(today[0]);
    const side = time > DAY / 2 ? { dx: "-11", "text-anchor": "end" } : { dx: "11", "text-anchor": "start" };
    return shape("text", { x: `${((nth * DAY + time) / WEEK) * 100}%`, y: "50%", ...side }, clockTime(time));
  });
  const label = `${counted(runs.length, "run")}, ${collisions.length} in a collision, ${moved.length} moved`;
  const stretched = shape("svg", { viewBox: `0 0 ${WEEK} 2`, preserveAspectRatio: "none" }, ...paths);
  return shape("svg", { class: "strip", role: "img", "aria-label": label }, stretched, ...times);
}

/**
 * @param {Day[]} days
 * @param {Job[]} jobs
 */
function weekView(days, jobs) {
  const heads = days.map((day) => {
    const date = toDate(day.date);
    const head = dayButton(day, element("small", "", WEEKDAY.format(date)), ` ${date.getUTCDate()}`);
    const hours = element("small", "hours", ...["06", "12", "18"].map((hour) => element("span", "", hour)));
    hours.ariaHidden = "true";
    head.append(hours);
    return head;
  });
  /** @type {Map<number, Element>} */
  const strips = new Map();
  const rows = jobs.map((job) => {
    const drawn = strips.get(job.timing) ?? strip(job, days);
    strips.set(job.timing, drawn);
    const { schedule, warning } = timingOf(job);
    const name = element("span", "name", element("b", "", job.label), " ", element("small", "", job.owner ?? ""));
    const about = element("span", "about", name, element("small", warning ? "warning" : "", warning ?? schedule));
    const row = element("button", "job", about, drawn.cloneNode(true));
    row.title = job.description ?? schedule;
    row.addEventListener("click", () => showJob(job, days));
    return row;
  });
  moveByArrows(heads, 7);
  moveByArrows(rows, 1);

  const body = element("div", "jobs", ...rows);
  const shades = days.map((day, nth) => `var(${day.holidays.length ? "--holiday" : "--card"}) 0 ${((nth + 1) / 7) * 100}%`);
  body.style.setProperty("--shades", `linear-gradient(to right, ${shades})`);
  return element("div", "week", element("div", "heads", ...heads), body);
}
