// What happens on each day, for the chosen jobs and zone.

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const patterns = data.patterns.map((stretches) =>
  stretches.flatMap(([first, step, count]) => Array.from({ length: count }, (_, nth) => first + nth * step)),
);

/** A job with more runs in a day than this starts with nearly every other, and would hide the collisions that matter. */
const MOST_RUNS = 96;
const frequentTimings = data.timings.map(({ days }) => days.some((pattern) => patterns[pattern].length > MOST_RUNS));

/** @param {Job} job */
const isFrequent = (job) => frequentTimings[job.timing];

/** @param {Job} job */
const timingOf = (job) => data.timings[job.timing];

/**
 * What the reader has chosen to see.
 * @typedef {object} Choice
 * @property {Job[]} jobs
 * @property {Zone} zone
 * @property {boolean} countsFrequent Whether frequent jobs count in collisions.
 */

/**
 * Jobs share these lists, so that a run takes no memory of its own.
 * @type {Map<string, number[]>}
 */
const knownRuns = new Map();

/** A date on one zone's clock. Its runs are minutes since its start, which aren't the clock's when that changes. */
class Day {
  /**
   * @param {number} date
   * @param {Choice} choice
   */
  constructor(date, choice) {
    const { jobs, zone } = choice;
    const [start, end] = [startOf(zone, date), startOf(zone, date + 1)];
    this.date = date;
    this.choice = choice;
    this.start = start;
    this.length = end - start;
    this.running = jobs.map((job) => ({ job, runs: this.runsOf(job) })).filter(({ runs }) => runs.length > 0);
    this.runCount = this.running.reduce((sum, { runs }) => sum + runs.length, 0);
    /** How many jobs start in each minute. */
    this.starting = this.countStarts();
    this.collisionCount = this.starting.filter((count) => count > 1).length;
    this.notes = jobs.flatMap((job) => this.notesOf(job).map((note) => ({ job, ...note })));

    const calendars = [...new Set(jobs.flatMap((job) => timingOf(job).calendar ?? []))];
    const holidays = calendars.flatMap((calendar) => data.calendars[calendar]).filter((it) => it.date === date);
    this.holidays = [...new Set(holidays.map(({ name }) => name))];

    const used = new Set(jobs.map((job) => timingOf(job).zone));
    const zones = [zone, ...data.zones.filter(({ name }) => used.has(name) && name !== zone.name)];
    this.clockChanges = zones.flatMap((it) => clockChanges(it, start, end));
  }

  /** @param {Job} job */
  runsOf(job) {
    const [first, last] = [this.start, this.start + this.length - 1].map((instant) => Math.floor(instant / DAY));
    const overlapping = timingOf(job).days.slice(first - data.origin, last - data.origin + 1);
    const late = this.start - first * DAY;
    const key = `${late} ${this.length} ${overlapping}`;
    let runs = knownRuns.get(key);
    if (!runs) {
      const all = overlapping.flatMap((pattern, nth) => patterns[pattern].map((minute) => nth * DAY + minute - late));
      runs = all.filter((minute) => minute >= 0 && minute < this.length);
      knownRuns.set(key, runs);
    }
    return runs;
  }

  /** @param {Job} job */
  notesOf(job) {
    const notes = (timingOf(job).notes ?? []).map((note) => ({ ...note, minute: note.at - this.start }));
    return notes.filter(({ minute }) => minute >= 0 && minute < this.length);
  }

  countStarts() {
    const counts = new Uint32Array(this.length);
    // One job on two backends is no collision, and its rows are neighbours.
    const latest = new Array(this.length).fill("");
    for (const { job, runs } of this.running.filter(({ job }) => this.counts(job))) {
      for (const minute of runs) {
        if (latest[minute] !== job.name) counts[minute] += 1;
        latest[minute] = job.name;
      }
    }
    return counts;
  }

  /**
   * Whether a job counts in collisions.
   * @param {Job} job
   */
  counts(job) {
    return this.choice.countsFrequent || !isFrequent(job);
  }

  /**
   * The runs of a job that start with another's.
   * @param {Job} job
   */
  collisionsOf(job) {
    return this.counts(job) ? this.runsOf(job).filter((minute) => this.starting[minute] > 1) : [];
  }

  /**
   * The minutes since midnight that the clock shows.
   * @param {number} minute
   */
  onClock(minute) {
    return this.start + minute + offsetAt(this.choice.zone, this.start + minute) - this.date * DAY;
  }

  /**
   * `09:30`. A day that repeats an hour needs the offset too.
   * @param {number} minute
   */
  time(minute) {
    const offset = this.length > DAY ? ` ${offsetName(offsetAt(this.choice.zone, this.start + minute))}` : "";
    return clockTime(this.onClock(minute)) + offset;
  }

  get isToday() {
    const minute = Date.now() / MINUTE_MS - this.start;
    return minute >= 0 && minute < this.length;
  }
}
