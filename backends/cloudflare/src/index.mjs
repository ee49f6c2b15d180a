import { dueJobs } from "./schedules.mjs";

/** @type {Record<import("./schedules.mjs").JobName, () => Promise<unknown>>} */
const tasks = {
  warmup: () => fetch("https://news.example.com/"),
};

export default {
  /** @param {{cron: string, scheduledTime: number}} controller */
  async scheduled(controller) {
    await Promise.all(dueJobs(controller).map((name) => tasks[name]()));
  },
};
