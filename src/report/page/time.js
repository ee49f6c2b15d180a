// Dates and clocks. data.d.ts gives the units.

const DAY = 1440;
const MINUTE_MS = 60_000;

/** @param {number} date */
const toDate = (date) => new Date(date * DAY * MINUTE_MS);

/** @param {number} date */
const isoDate = (date) => toDate(date).toISOString().slice(0, 10);

/** @param {number} date */
const mondayOf = (date) => date - ((toDate(date).getUTCDay() + 6) % 7);

/**
 * The first date of the month that is so many months after a date's.
 * @param {number} date
 * @param {number} [later]
 */
function monthOf(date, later = 0) {
  const day = toDate(date);
  return day.setUTCMonth(day.getUTCMonth() + later, 1) / MINUTE_MS / DAY;
}

/** @param {Intl.DateTimeFormatOptions} parts */
const dateFormat = (parts) => new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" });
const WEEKDAY = dateFormat({ weekday: "short" });
const SHORT_DATE = dateFormat({ weekday: "short", day: "numeric", month: "short" });
const LONG_DATE = dateFormat({ dateStyle: "full" });
const DATE = dateFormat({ dateStyle: "medium" });
const MONTH = dateFormat({ month: "long", year: "numeric" });

/**
 * The browser's zone between two instants. Clocks change only on a quarter of an hour.
 * @param {number} start
 * @param {number} end
 * @returns {Zone}
 */
function readersZone(start, end) {
  /** @type {Zone["offsets"]} */
  const offsets = [];
  for (let from = start; from < end; from += 15) {
    const offset = -new Date(from * MINUTE_MS).getTimezoneOffset();
    if (offset !== offsets.at(-1)?.offset) offsets.push({ from, offset });
  }
  return { name: Intl.DateTimeFormat().resolvedOptions().timeZone, offsets };
}

/**
 * @param {Zone} zone
 * @param {number} instant
 */
const offsetAt = (zone, instant) => (zone.offsets.findLast((it) => it.from <= instant) ?? zone.offsets[0]).offset;

/**
 * The first instant of a date, which isn't midnight where the clocks skip that.
 * @param {Zone} zone
 * @param {number} date
 */
function startOf(zone, date) {
  const starts = zone.offsets.map(({ from, offset }) => Math.max(from, date * DAY - offset));
  return Math.min(...starts.filter((start) => start + offsetAt(zone, start) >= date * DAY));
}

/**
 * `09:30`, for a number of minutes since any midnight.
 * @param {number} minutes
 */
const clockTime = (minutes) => new Date(minutes * MINUTE_MS).toISOString().slice(-13, -8);

/** @param {number} offset */
const offsetName = (offset) => `UTC${offset < 0 ? "−" : "+"}${clockTime(Math.abs(offset))}`;

/**
 * A sentence for each time that a zone's clocks change from `start` to just before `end`.
 * @param {Zone} zone
 * @param {number} start
 * @param {number} end
 */
function clockChanges(zone, start, end) {
  return zone.offsets.slice(1).flatMap(({ from, offset }, earlier) => {
    const before = zone.offsets[earlier].offset;
    const jump = `${offset > before ? "forward" : "back"} from ${clockTime(from + before)} to ${clockTime(from + offset)}`;
    return start <= from && from < end ? [`Clocks in ${zone.name} go ${jump}`] : [];
  });
}
