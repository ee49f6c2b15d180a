//! When a job runs. Pure: nothing here reads a clock, a file or the environment.
