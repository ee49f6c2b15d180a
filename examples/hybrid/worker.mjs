import process from "node:process";
import { Worker } from "bullmq";
import { sync } from "./schedulers.mjs";

await sync();

/**
 * Stands for sending a push. If it throws, BullMQ tries again as the spec's `retry` says.
 * @param {import("bullmq").Job<{ topic: string }>} job
 * @returns {Promise<void>}
 */
async function send(job) {
  process.stdout.write(`sent ${job.data.topic}\n`);
}

const worker = new Worker("push", send, { connection: { url: process.env.REDIS_URL } });
process.once("SIGTERM", () => void worker.close());
