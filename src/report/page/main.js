// The controls. Their state is kept in the address, so that a link or a reload shows the same.

const controls = /** @type {HTMLFormElement} */ (byId("controls"));
/** The value of the reader's zone, and of the jobs without an owner. Other values are names. */
const [READER, NOBODY] = ["reader", "-"];
const reader = readersZone(data.origin * DAY, (data.last + 9) * DAY);
let shownDate = data.opens;

/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (controls.elements.namedItem(name));

/** @param {Job} job */
const ownerValue = (job) => (job.owner ? `@${job.owner}` : NOBODY);

function fillControls() {
  /** @param {string[]} names */
  const distinct = (names) => [...new Set(names)].sort((a, b) => a.localeCompare(b));
  const owners = distinct(data.jobs.flatMap((job) => job.owner ?? []));
  control("owner").append(...owners.map((owner) => new Option(owner, `@${owner}`)));
  if (data.jobs.some((job) => !job.owner)) control("owner").append(new Option("No owner", NOBODY));
  control("backend").append(...distinct(data.jobs.flatMap((job) => job.backends)).map((name) => new Option(name)));
  const [main, ...others] = data.zones.map(({ name }) => new Option(name));
  control("zone").append(main, new Option(`Yours (${reader.name})`, READER), ...others);
  byId("frequent").hidden = !data.jobs.some(isFrequent);
}

function readAddress() {
  const saved = new URLSearchParams(location.hash.slice(1));
  controls.reset();
  for (const name of ["search", "owner", "backend", "zone", "view"]) {
    const [input, value] = [control(name), saved.get(name)];
    const isGone = input instanceof HTMLSelectElement && ![...input.options].some((it) => it.value === value);
    if (value && !isGone) input.value = value;
  }
  control("frequent").checked = saved.has("frequent");
  const date = Math.floor(Date.parse(saved.get("date") ?? "") / MINUTE_MS / DAY);
  shownDate = date >= data.first && date <= data.last ? date : data.opens;
  draw();
}

function writeAddress() {
  const chosen = [...new FormData(controls)].flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  history.replaceState(null, "", `#${new URLSearchParams([...chosen, ["date", isoDate(shownDate)]])}`);
}

/** @returns {Choice} */
function choice() {
  const [owner, backend] = [control("owner").value, control("backend").value];
  const words = control("search").value.toLowerCase().split(/\s+/);
  const jobs = data.jobs.filter((job) => {
    const text = [job.label, job.description, job.tags].join(" ").toLowerCase();
    const isChosen = (!owner || ownerValue(job) === owner) && (!backend || job.backends.includes(backend));
    return isChosen && words.every((word) => text.includes(word));
  });
  const zone = data.zones.find(({ name }) => name === control("zone").value) ?? reader;
  return { jobs, zone, countsFrequent: control("frequent").checked };
}

/** The first date that is shown, and the one after the last. */
function period() {
  const monday = mondayOf(shownDate);
  return control("view").value === "week" ? [monday, monday + 7] : [monthOf(shownDate), monthOf(shownDate, 1)];
}

/**
 * @param {Day[]} days
 * @param {Job[]} jobs
 */
function summary(days, jobs) {
  /** @param {(day: Day) => number} count */
  const total = (count) => days.reduce((sum, day) => sum + count(day), 0);
  const parts = [
    counted(new Set(jobs.map((job) => job.name)).size, "job"),
    counted(total((day) => day.runCount), "run"),
    counted(total((day) => day.collisionCount), "collision"),
  ];
  const most = Math.max(...days.map((day) => Math.max(...day.starting)));
  const busiest = days.find((day) => most > 1 && day.starting.includes(most));
  if (busiest) {
    const when = `${SHORT_DATE.format(toDate(busiest.date))} at ${busiest.time(busiest.starting.indexOf(most))}`;
    parts.push(`busiest on ${when}, when ${most} jobs start`);
  }
  return [...parts, ...new Set(jobs.flatMap((job) => timingOf(job).warning ?? []))].join(" · ");
}

function draw() {
  const [chosen, [first, beyond], isWeek] = [choice(), period(), control("view").value === "week"];
  const days = Array.from({ length: beyond - first }, (_, nth) => new Day(first + nth, chosen));
  const title = isWeek ? DATE.formatRange(toDate(first), toDate(beyond - 1)) : MONTH.format(toDate(first));
  byId("period").textContent = title;
  byId("summary").textContent = chosen.jobs.length ? summary(days, chosen.jobs) : "No job matches.";
  byId("view").replaceChildren(isWeek ? weekView(days, chosen.jobs) : monthView(days));
  // A button that is really disabled would drop the keyboard's focus.
  byId("earlier").setAttribute("aria-disabled", `${first <= data.first}`);
  byId("later").setAttribute("aria-disabled", `${beyond > data.last}`);
}

/** @param {number} date */
function moveTo(date) {
  if (date < data.first || date > data.last) return;
  shownDate = date;
  draw();
  writeAddress();
}

byId("earlier").addEventListener("click", () => moveTo(period()[0] - 1));
byId("later").addEventListener("click", () => moveTo(period()[1]));
byId("calendar").addEventListener("input", () => moveTo(shownDate));
byId("details").addEventListener("click", ({ target }) => {
  // Its content covers it, so only the backdrop is the dialog itself.
  if (target instanceof HTMLDialogElement) target.close();
});
controls.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);

fillControls();
readAddress();
byId("calendar").hidden = false;
