// The dialog that tells all about one day, or one job.

/** Beyond this, a job's runs in a day are counted and not listed. */
const MOST_LISTED = 24;

/**
 * @param {string} title
 * @param {Node[]} content
 */
function showDetails(title, ...content) {
  byId("details-title").textContent = title;
  byId("details-body").replaceChildren(...content);
  /** @type {HTMLDialogElement} */ (byId("details")).showModal();
  byId("details-body").scrollTop = 0;
}

/**
 * A list of terms, each with what is said of it, or nothing if there are none.
 * @param {string} title
 * @param {(Node | string)[][]} rows
 */
function section(title, rows) {
  const items = rows.map(([term, ...said]) => element("div", "", element("dt", "", term), element("dd", "", ...said)));
  return rows.length ? [...(title ? [element("h3", "", title)] : []), element("dl", "", ...items)] : [];
}

/**
 * @param {Job} job
 * @param {Day} day
 */
function runsInWords(job, day) {
  const [runs, collisions] = [day.runsOf(job), day.collisionsOf(job).length];
  const times =
    runs.length > MOST_LISTED
      ? `${counted(runs.length, "run")}, from ${day.time(runs[0])} to ${day.time(runs[runs.length - 1])}`
      : runs.map((minute) => day.time(minute)).join(", ");
  return [times, ...(collisions ? [mark("collision", counted(collisions, "collision"))] : [])];
}

/** @param {Day} day */
function showDay(day) {
  /** @type {string[][]} */
  const names = Array.from({ length: day.length }, () => []);
  for (const { job, runs } of day.running.filter(({ job }) => !isFrequent(job))) {
    for (const minute of runs) names[minute].push(job.label);
  }
  const timeline = names.flatMap((jobs, minute) => {
    const together = day.starting[minute] > 1 ? [mark("collision", `${day.starting[minute]} jobs start together`)] : [];
    return jobs.length ? [[day.time(minute), jobs.join(", "), ...together]] : [];
  });
  const frequent = day.running.filter(({ job }) => isFrequent(job));
  showDetails(
    LONG_DATE.format(toDate(day.date)),
    element("p", "", `${counted(day.runCount, "run")}, on the clock of ${day.choice.zone.name}.`),
    ...day.holidays.map((name) => element("p", "", mark("skipped", name))),
    ...day.clockChanges.map((change) => element("p", "", mark("clock", change))),
    ...section("Days off", day.notes.map(({ job, kind, text }) => [job.label, mark(kind, text)])),
    ...section("Runs", timeline),
    ...section("Frequent jobs", frequent.map(({ job }) => [job.label, ...runsInWords(job, day)])),
  );
}

/**
 * @param {Job} job
 * @param {Day[]} days
 */
function showJob(job, days) {
  const { schedule, zone, warning } = timingOf(job);
  const facts = {
    Schedule: schedule,
    "Time zone": zone,
    Owner: job.owner,
    Tags: job.tags?.join(", "),
    Backends: job.backends.join(", "),
    Warning: warning,
  };
  const runs = days.map((day) => {
    const notes = day.notesOf(job).map(({ kind, text }) => mark(kind, text));
    const said = day.runsOf(job).length || notes.length ? [...runsInWords(job, day), ...notes] : ["No run"];
    return [SHORT_DATE.format(toDate(day.date)), ...said];
  });
  showDetails(
    job.label,
    ...(job.description ? [element("p", "description", job.description)] : []),
    ...section("", Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []))),
    ...section(`This week, on the clock of ${days[0].choice.zone.name}`, runs),
  );
}
