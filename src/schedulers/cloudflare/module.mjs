// Tells the Worker which jobs are due:
//
//   import { dueJobs } from "./schedules.mjs";
//
//   export default {
//     async scheduled(controller, env) {
//       await Promise.all(dueJobs(controller).map((name) => tasks[name](env)));
//     },
//   };

/** @typedef {never} JobName */

/**
 * @typedef {object} Job
 * @property {JobName} name
 * @property {string} [description]
 * @property {string[]} crons Its triggers, of which no two fire at once.
 * @property {string} [from] The instant of `start`.
 * @property {string} [until] The first instant after `end`.
 * @property {[string, string][]} [except] Each pause: its first instant, and the first after it.
 * @property {Gate} [gate] For a job whose triggers fire more often than it is due.
 */

/**
 * @typedef {object} Gate
 * @property {string} zone
 * @property {boolean} [elapsed] Whether it keeps its pace through a clock change.
 * @property {[string, number, number]} [calendar] Its name, and the first and last year that it knows.
 * @property {Rule[]} rules
 */

/**
 * @typedef {object} Rule
 * @property {Pattern[]} times
 * @property {Record<string, string>} [runs] By year, dates that are due whatever the keys below say.
 * @property {Record<string, string>} [skips] By year, the days off.
 * @property {{from: string, period: number, length: number}} [count] So many days in each period.
 * @property {Pattern[]} [due]
 */

/** @typedef {Record<string, number[] | undefined>} Pattern The values that each field may have. */

/** @type {Job[]} */
export const jobs = [];

/**
 * For each zone: until when it is how many minutes ahead of UTC. The triggers were worked out from the same
 * table, which the runtime's own may not match.
 *
 * @type {Record<string, [string, number][]>}
 */
const zones = {};

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/**
 * The jobs to run for one call of `scheduled`. It throws, rather than guess, once a calendar has run out.
 *
 * @param {{cron: string, scheduledTime: number}} controller
 * @returns {JobName[]}
 */
export function dueJobs({ cron, scheduledTime }) {
  const time = scheduledTime - (scheduledTime % MINUTE);
  return jobs.filter((job) => job.crons.includes(cron) && isDue(job, time)).map((job) => job.name);
}

/**
 * @param {Job} job
 * @param {number} time
 */
function isDue({ from, until, except = [], gate }, time) {
  const hasCome = (/** @type {string} */ instant) => time >= Date.parse(instant);
  const isPaused = except.some(([first, beyond]) => hasCome(first) && !hasCome(beyond));
  if (isPaused || (from && !hasCome(from)) || (until && hasCome(until))) return false;
  return !gate || wallTimes(gate, time).some((wall) => passes(gate, wall));
}

/**
 * The local times that are due at an instant. One that comes twice is due the first time, and one that the
 * clocks skip is due at the old offset.
 *
 * @param {Gate} gate
 * @param {number} time
 */
function wallTimes({ zone, elapsed }, time) {
  const periods = zones[zone] ?? [];
  const index = periods.findIndex(([until]) => time < Date.parse(until));
  const offset = periods[index]?.[1];
  if (offset === undefined) throw new Error(`${zone} isn't known this far: upgrade schedplan and apply`);
  const [changed, before] = periods[index - 1] ?? ["1970-01-01", offset];
  const jump = elapsed ? 0 : (offset - before) * MINUTE;
  const since = time - Date.parse(changed);
  const offsets = [...(since >= -jump ? [offset] : []), ...(since < jump ? [before] : [])];
  return offsets.map((minutes) => new Date(time + minutes * MINUTE));
}

/**
 * @param {Gate} gate
 * @param {Date} wall A local time, in the fields for UTC.
 */
function passes({ calendar, rules }, wall) {
  const [year, date] = [wall.getUTCFullYear(), wall.toISOString().slice(5, 10)];
  /** @type {Record<string, number>} */
  const fields = {
    minutes: wall.getUTCMinutes(),
    hours: wall.getUTCHours(),
    dates: wall.getUTCDate(),
    months: wall.getUTCMonth() + 1,
    weekdays: wall.getUTCDay(),
    days_left: new Date(Date.UTC(year, wall.getUTCMonth() + 1, 0)).getUTCDate() - wall.getUTCDate(),
  };
  const matches = (/** @type {Pattern} */ pattern) =>
    Object.entries(fields).every(([field, value]) => pattern[field]?.includes(value) ?? true);

  return rules.some(({ times, runs, skips, count, due = [] }) => {
    if (!times.some(matches)) return false;
    if (calendar && (year < calendar[1] || year > calendar[2])) {
      throw new Error(`calendar ${calendar[0]} has no dates for ${year}: upgrade schedplan and apply`);
    }
    if (runs?.[year]?.includes(date)) return true;
    if (skips?.[year]?.includes(date)) return false;
    if (count) {
      const passed = Math.floor((wall.getTime() - Date.parse(count.from)) / DAY);
      if (((passed % count.period) + count.period) % count.period >= count.length) return false;
    }
    return due.some(matches);
  });
}
