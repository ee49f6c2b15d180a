// An application around the generated module. It does what its argument names, and prints JSON.
import process from "node:process";
import { Queue, Worker, defaultRepeatStrategy } from "bullmq";
import { jobs, sync } from "./schedulers.mjs";

const connection = { url: process.env.REDIS_URL };

const tasks = {
  /** Makes the pending run due, and works until it has ended. The first `failures` attempts fail. */
  async work(failures) {
    const queue = new Queue("push", { connection });
    await queue.promoteJobs();
    const attempts = [];
    const take = async (job) => {
      attempts.push({ name: job.name, data: job.data, backoff: job.opts.backoff });
      if (attempts.length <= Number(failures)) throw new Error("not this time");
    };
    const worker = new Worker("push", take, { connection });
    await new Promise((resolve) => {
      worker.on("completed", resolve);
      worker.on("failed", (job) => job.finishedOn && resolve());
    });
    await Promise.all([worker.close(), queue.close()]);
    return attempts;
  },

  /** Adds schedulers by hand. */
  async add(...ids) {
    const queue = new Queue("push", { connection });
    for (const id of ids) await queue.upsertJobScheduler(id, { pattern: "0 0 1 1 *" }, { name: "theirs" });
    await queue.close();
    return ids;
  },

  /** Syncs on a connection of the application's, which must stay open. */
  async boot() {
    const { Redis } = await import("ioredis");
    const own = new Redis(connection.url);
    const changes = await sync({ connection: own });
    await own.ping();
    own.disconnect();
    return changes;
  },

  /** Each job's runs in a stretch of time, as its workers would work them out. */
  instants(from, to) {
    const runs = ({ schedulers, tz }) =>
      Object.values(schedulers).flatMap((pattern) => {
        const next = (after) => defaultRepeatStrategy(after, { pattern, tz });
        const found = [];
        for (let at = next(Date.parse(from)); at <= Date.parse(to); at = next(at)) found.push(at);
        return found;
      });
    const text = (at) => new Date(at).toISOString().replace(".000", "");
    return Object.fromEntries(jobs.map((job) => [job.job, runs(job).map(text).sort()]));
  },
};

const [task, ...words] = process.argv.slice(2);
console.log(JSON.stringify(await tasks[task](...words)));
