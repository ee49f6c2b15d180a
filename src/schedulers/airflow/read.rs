//! What a generated DAG file says of its runs. A hand-written one is a program, and is never read.

use crate::model::Resource;

/// Whether Airflow has been making runs for it, and if `for_missed_times`, for those too.
pub fn makes_runs(dag: &Resource, for_missed_times: bool) -> bool {
    !dag.text.contains("schedule=None") && (!for_missed_times || dag.text.contains("catchup=True"))
}
