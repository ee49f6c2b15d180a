// schedplan:v1 pynews/cloudflare (generated: edit the spec, then run schedplan apply)
// Tells the Worker which jobs are due:
//
//   import { dueJobs } from "./schedules.mjs";
//
//   export default {
//     async scheduled(controller, env) {
//       await Promise.all(dueJobs(controller).map((name) => tasks[name](env)));
//     },
//   };

/** @typedef {"warmup"} JobName */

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
export const jobs = [
  // Workdays 06:45 EST/EDT (America/New_York)
  {
    name: "warmup",
    description: "Warm the cache for readers in New York",
    crons: ["45 10,11 * * MON-FRI"],
    gate: {
      zone: "America/New_York",
      calendar: ["US", 2026, 2031],
      rules: [
        {
          times: [{ hours: [6], minutes: [45] }],
          skips: {
            "2026": "01-01 01-19 02-16 05-25 06-19 07-03 09-07 10-12 11-11 11-26 12-25",
            "2027": "01-01 01-18 02-15 05-31 06-18 07-05 09-06 10-11 11-11 11-25 12-24 12-31",
            "2028": "01-17 02-21 05-29 06-19 07-04 09-04 10-09 11-10 11-23 12-25",
            "2029": "01-01 01-15 02-19 05-28 06-19 07-04 09-03 10-08 11-12 11-22 12-25",
            "2030": "01-01 01-21 02-18 05-27 06-19 07-04 09-02 10-14 11-11 11-28 12-25",
            "2031": "01-01 01-20 02-17 05-26 06-19 07-04 09-01 10-13 11-11 11-27 12-25",
          },
          due: [{ weekdays: [1, 2, 3, 4, 5] }],
        },
      ],
    },
  },
];

/**
 * For each zone: until when it is how many minutes ahead of UTC. The triggers were worked out from the same
 * table, which the runtime's own may not match.
 *
 * @type {Record<string, [string, number][]>}
 */
const zones = {
  "America/New_York": [
    ["2027-03-14T07:00:00Z", -300],
    ["2027-11-07T06:00:00Z", -240],
    ["2028-03-12T07:00:00Z", -300],
    ["2028-11-05T06:00:00Z", -240],
    ["2029-03-11T07:00:00Z", -300],
    ["2029-11-04T06:00:00Z", -240],
    ["2030-03-10T07:00:00Z", -300],
    ["2030-11-03T06:00:00Z", -240],
    ["2031-03-09T07:00:00Z", -300],
    ["2031-11-02T06:00:00Z", -240],
    ["2032-03-14T07:00:00Z", -300],
    ["2032-11-07T06:00:00Z", -240],
    ["2033-03-13T07:00:00Z", -300],
    ["2033-11-06T06:00:00Z", -240],
    ["2034-03-12T07:00:00Z", -300],
    ["2034-11-05T06:00:00Z", -240],
    ["2035-03-11T07:00:00Z", -300],
    ["2035-11-04T06:00:00Z", -240],
    ["2036-03-09T07:00:00Z", -300],
    ["2036-11-02T06:00:00Z", -240],
    ["2037-03-08T07:00:00Z", -300],
    ["2037-11-01T06:00:00Z", -240],
    ["2038-03-14T07:00:00Z", -300],
    ["2038-11-07T06:00:00Z", -240],
    ["2039-03-13T07:00:00Z", -300],
    ["2039-11-06T06:00:00Z", -240],
    ["2040-03-11T07:00:00Z", -300],
    ["2040-11-04T06:00:00Z", -240],
    ["2041-03-10T07:00:00Z", -300],
    ["2041-11-03T06:00:00Z", -240],
    ["2042-03-09T07:00:00Z", -300],
    ["2042-11-02T06:00:00Z", -240],
    ["2043-03-08T07:00:00Z", -300],
    ["2043-11-01T06:00:00Z", -240],
    ["2044-03-13T07:00:00Z", -300],
    ["2044-11-06T06:00:00Z", -240],
    ["2045-03-12T07:00:00Z", -300],
    ["2045-11-05T06:00:00Z", -240],
    ["2046-03-11T07:00:00Z", -300],
    ["2046-11-04T06:00:00Z", -240],
    ["2047-03-10T07:00:00Z", -300],
    ["2047-11-03T06:00:00Z", -240],
    ["2048-03-08T07:00:00Z", -300],
    ["2048-11-01T06:00:00Z", -240],
    ["2049-03-14T07:00:00Z", -300],
    ["2049-11-07T06:00:00Z", -240],
    ["2050-03-13T07:00:00Z", -300],
    ["2050-11-06T06:00:00Z", -240],
    ["2051-03-12T07:00:00Z", -300],
    ["2051-11-05T06:00:00Z", -240],
    ["2052-03-10T07:00:00Z", -300],
    ["2052-11-03T06:00:00Z", -240],
    ["2053-03-09T07:00:00Z", -300],
    ["2053-11-02T06:00:00Z", -240],
    ["2054-03-08T07:00:00Z", -300],
    ["2054-11-01T06:00:00Z", -240],
    ["2055-02-01T00:00:00Z", -300],
  ],
};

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
