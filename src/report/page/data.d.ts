// What data.rs writes. An instant is a number of minutes since 1970, and a date a number of days.

interface Data {
  /** The date that the page opens on, and the first and last of its months. */
  opens: number;
  first: number;
  last: number;
  /** The date, in UTC, at which each timing's `days` begin. */
  origin: number;
  /** The first is the one that the page opens in. */
  zones: Zone[];
  /** The ways in which a day's runs fall, each as stretches of minutes since midnight in UTC. */
  patterns: [first: number, step: number, count: number][][];
  timings: Timing[];
  /** For each calendar, its days off besides the weekend. */
  calendars: { date: number; name: string }[][];
  jobs: Job[];
}

interface Zone {
  name: string;
  /** Minutes ahead of UTC, each from an instant on. The first also holds before its instant. */
  offsets: { from: number; offset: number }[];
}

interface Timing {
  zone: string;
  schedule: string;
  /** A pattern's index for each day. */
  days: number[];
  calendar?: number;
  notes?: Note[];
  /** Why runs may be missing. */
  warning?: string;
}

interface Note {
  at: number;
  kind: "moved" | "skipped";
  text: string;
}

/** A job that its backends time differently is there once for each way, under one `name`. */
interface Job {
  name: string;
  label: string;
  timing: number;
  backends: string[];
  description?: string;
  owner?: string;
  tags?: string[];
}
