// schedplan:v1 hybrid/bullmq (generated: edit the spec, then run schedplan apply)
//
// BullMQ Job Schedulers. Redis gets them when this module syncs, at boot:
//   import { sync } from "./schedulers.mjs";
//   await sync();
// or as a step of a deploy:
//   node schedulers.mjs [--adopt | --remove | --trigger JOB]

import { realpathSync } from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { Queue, RedisConnection } from "bullmq";

/**
 * @typedef {object} Job
 * @property {string} job Its name in the spec.
 * @property {string} queue
 * @property {Record<string, string>} schedulers Cron patterns by scheduler id; none while it is disabled.
 * @property {string} tz
 * @property {string} [startDate]
 * @property {string} name The name that the worker sees.
 * @property {unknown} data
 * @property {import("bullmq").JobsOptions} opts
 */

/**
 * @typedef {object} Options
 * @property {import("bullmq").ConnectionOptions} [connection] Default: the URL in `settings.urlEnv`.
 * @property {boolean} [adopt] Take over hand-written schedulers that have one of our ids.
 * @property {(change: Change) => void} [onChange] Called as each change is made.
 */

/** @typedef {{ verb: "added" | "changed" | "removed", queue: string, id: string }} Change */
/** @typedef {import("bullmq").JobSchedulerJson} Scheduler */

const settings = {
  owner: "hybrid/bullmq",
  urlEnv: "REDIS_URL",
  prefix: "bull",
  file: "schedulers.mjs",
};

/** @type {string[]} Earlier values of `prefix`, under which a sync removes our schedulers. */
const formerPrefixes = [];

/** @type {Job[]} */
export const jobs = [
  // schedplan:v1 hybrid/bullmq/morning (generated: edit the spec, then run schedplan apply)
  // Mon-Fri 08:00 KST (Asia/Seoul)
  // The morning's headlines
  {
    job: "morning",
    queue: "push",
    schedulers: { "hybrid-morning": "0 8 * * 1-5" },
    tz: "Asia/Seoul",
    name: "send",
    data: { topic: "headlines" },
    opts: {
      attempts: 3,
      backoff: { type: "exponential", delay: 30000 },
      removeOnComplete: 100,
      removeOnFail: 1000,
    },
  },
  // schedplan:v1 hybrid/bullmq/recap (generated: edit the spec, then run schedplan apply)
  // Last day 20:00 KST (Asia/Seoul)
  // The month in review
  {
    job: "recap",
    queue: "push",
    schedulers: { "hybrid-recap": "0 20 L * *" },
    tz: "Asia/Seoul",
    name: "send",
    data: { topic: "recap" },
    opts: {
      attempts: 3,
      backoff: { type: "exponential", delay: 30000 },
      removeOnComplete: 100,
      removeOnFail: 1000,
    },
  },
];

/** Begins the `owner` option of each scheduler of ours. */
const MARKER = `schedplan:v1 ${settings.owner}/`;
const TIMEOUT_MS = 20_000;

/**
 * Makes our schedulers in Redis equal to `jobs`, and leaves all others alone.
 * @param {Options} [options]
 * @returns {Promise<Change[]>}
 */
export function sync(options = {}) {
  return reconcile(jobs, options);
}

/**
 * Removes all our schedulers from Redis.
 * @param {Options} [options]
 * @returns {Promise<Change[]>}
 */
export function remove(options = {}) {
  return reconcile([], options);
}

/**
 * Adds one run of a job to its queue now, and gives the run's id.
 * @param {string} name The job's name in the spec.
 * @param {Options} [options]
 * @returns {Promise<string | undefined>}
 */
export async function trigger(name, options = {}) {
  const job = jobs.find((known) => known.job === name);
  if (!job) throw new Error(`${settings.file} has no job ${name}: check the name, or run schedplan apply`);
  return withRedis(options, settings.prefix, async (open) => {
    return (await open(job.queue).add(job.name, job.data, job.opts)).id;
  });
}

/**
 * @param {Job[]} wanted
 * @param {Options} options
 * @returns {Promise<Change[]>}
 */
async function reconcile(wanted, options) {
  const changes = await reconcileUnder(settings.prefix, wanted, options);
  for (const prefix of formerPrefixes) changes.push(...(await reconcileUnder(prefix, [], options)));
  return changes;
}

/**
 * Reads everything before it writes anything. After a failure at any point, the next call finishes the work.
 * @param {string} prefix
 * @param {Job[]} wanted
 * @param {Options} options
 * @returns {Promise<Change[]>}
 */
function reconcileUnder(prefix, wanted, options) {
  // A hash of the queues in use, so that a sync finds those that the spec has since left.
  const queuesKey = `${prefix}:schedplan:${settings.owner}`;
  return withRedis(options, prefix, async (open, redis) => {
    const used = new Set(wanted.map((job) => job.queue));
    const recorded = new Set(Object.keys(await redis.hgetall(queuesKey)));
    const steps = [];
    for (const name of new Set([...used, ...recorded, ...jobs.map((job) => job.queue)])) {
      const here = wanted.filter((job) => job.queue === name);
      steps.push(...(await plan(open(name), here, options)));
    }
    // A rename that fails halfway should leave the job scheduled.
    steps.sort((a, b) => Number(a.change.verb === "removed") - Number(b.change.verb === "removed"));

    for (const name of used) if (!recorded.has(name)) await redis.hset(queuesKey, { [name]: 1 });
    for (const { change, make } of steps) {
      await make();
      options.onChange?.(change);
    }
    for (const name of recorded) if (!used.has(name)) await redis.hdel(queuesKey, name);
    return steps.map((step) => step.change);
  });
}

/**
 * The changes that one queue needs. An upsert drops an overdue run, so only a real difference earns one.
 * @param {Queue} queue
 * @param {Job[]} wanted
 * @param {Options} options
 * @returns {Promise<{ change: Change, make: () => Promise<unknown> }[]>}
 */
async function plan(queue, wanted, { adopt = false }) {
  const listed = (await queue.getJobSchedulers(0, -1)).filter(Boolean);
  const there = new Map(listed.map((scheduler) => [scheduler.key, scheduler]));
  /** @type {{ change: Change, make: () => Promise<unknown> }[]} */
  const steps = [];
  for (const { job, schedulers, tz, startDate, name, data, opts } of wanted) {
    const template = { name, data, opts: { ...opts, owner: MARKER + job } };
    for (const [id, pattern] of Object.entries(schedulers)) {
      const repeat = { pattern, tz, ...(startDate ? { startDate: Date.parse(startDate) } : {}) };
      const found = there.get(id);
      there.delete(id);
      if (found) claim(found, queue.name, adopt);
      if (found && isDeepStrictEqual(meaning(found), meaning({ key: id, name, ...repeat, template }))) continue;
      steps.push({
        change: { verb: found ? "changed" : "added", queue: queue.name, id },
        make: () => queue.upsertJobScheduler(id, repeat, template),
      });
    }
  }
  for (const [id, left] of there) {
    if (!ownerOf(left)?.startsWith(MARKER)) continue;
    steps.push({ change: { verb: "removed", queue: queue.name, id }, make: () => queue.removeJobScheduler(id) });
  }
  return steps;
}

/**
 * Throws unless a scheduler that has one of our ids may be replaced.
 * @param {Scheduler} found
 * @param {string} queue
 * @param {boolean} adopt
 * @returns {void}
 */
function claim(found, queue, adopt) {
  const owner = ownerOf(found);
  if (owner ? owner.startsWith(MARKER) : adopt) return;
  const why = owner ? `belongs to ${owner}:` : "is hand-written: take it over with --adopt, or";
  throw new Error(`scheduler ${found.key} in queue ${queue} ${why} give the job another \`name\` in its override`);
}

/**
 * @param {Scheduler} scheduler
 * @returns {string | undefined}
 */
function ownerOf(scheduler) {
  const opts = scheduler.template?.opts ?? {};
  const owner = "owner" in opts ? String(opts.owner) : "";
  return owner.startsWith("schedplan:") ? owner : undefined;
}

/**
 * What a scheduler does, without its progress, as it reads back from Redis.
 * @param {Scheduler} scheduler
 * @returns {unknown}
 */
function meaning({ name, pattern, tz, every, limit, startDate, endDate, template }) {
  const { data = {}, opts } = template ?? {};
  return JSON.parse(JSON.stringify({ name, pattern, tz, every, limit, startDate, endDate, data, opts }));
}

/**
 * Does some work on one connection, and closes what it opened.
 * @template T
 * @param {Options} options
 * @param {string} prefix
 * @param {(open: (name: string) => Queue, redis: import("bullmq").RedisClient) => Promise<T>} work
 * @returns {Promise<T>}
 */
async function withRedis({ connection = fromEnvironment() }, prefix, work) {
  const link = new RedisConnection(connection, { blocking: false, shared: "duplicate" in connection });
  /** @type {Queue[]} */
  const queues = [];
  // The command that was waiting rejects with the same error.
  const ignore = () => {};
  link.on("error", ignore);
  try {
    const redis = await link.client;
    return await work((name) => {
      // The link has checked the server, and the queue's settings are the application's.
      const queue = new Queue(name, {
        connection: redis,
        prefix,
        skipVersionCheck: true,
        skipWaitingForReady: true,
        skipMetasUpdate: true,
      });
      queues.push(queue.on("error", ignore));
      return queue;
    }, redis);
  } finally {
    await Promise.allSettled(queues.map((queue) => queue.close()));
    await link.close(true).catch(ignore);
  }
}

/**
 * A connection that fails instead of waiting for Redis to come back.
 * @returns {import("bullmq").ConnectionOptions}
 */
function fromEnvironment() {
  const url = process.env[settings.urlEnv]?.trim() ?? "";
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Error(`set ${settings.urlEnv} to a URL like redis://USER:PASSWORD@HOST:6379, or rediss:// for TLS`);
  }
  const limits = { connectTimeout: TIMEOUT_MS, commandTimeout: TIMEOUT_MS, disconnectTimeout: 0 };
  return { url, retryStrategy: () => null, ...limits };
}

/** @returns {Promise<void>} */
async function main() {
  const { values } = parseArgs({
    options: { adopt: { type: "boolean" }, remove: { type: "boolean" }, trigger: { type: "string" } },
  });
  /** @param {string} line */
  const say = (line) => process.stdout.write(`${line}\n`);
  if (values.trigger !== undefined) {
    say(`added job ${await trigger(values.trigger)}`);
    return;
  }
  const changes = await (values.remove ? remove : sync)({
    adopt: values.adopt ?? false,
    onChange: ({ verb, queue, id }) => say(`${verb} ${id} in queue ${queue}`),
  });
  if (changes.length === 0) say("No changes.");
}

// The name is compared too, since a bundler may have made this module part of another script.
const script = process.argv[1] ?? "";
if (basename(script) === settings.file && realpathSync(script) === fileURLToPath(import.meta.url)) {
  main().catch((/** @type {Error & { code?: string }} */ error) => {
    process.stderr.write(`error: ${settings.file} stopped: ${error.message || error.code}\n`);
    process.stderr.write("help: mend the cause and run it again; any change listed above is made\n");
    process.exitCode = 2;
  });
}
