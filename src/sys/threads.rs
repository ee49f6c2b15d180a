//! Work done side by side, whose results and diagnostics keep their order.

use std::{panic, thread};

use crate::model::Diagnostics;

/// Does some work for each item, on a thread of its own where the system gives one.
pub fn each<T: Sync, R: Send>(
    items: &[T],
    found: &mut Diagnostics,
    work: impl Fn(&T, &mut Diagnostics) -> R + Sync,
) -> Vec<R> {
    let Some((first, rest)) = items.split_first() else { return Vec::new() };
    let run = |item| {
        let mut own = Diagnostics::default();
        (work(item, &mut own), own)
    };
    thread::scope(|scope| {
        let started: Vec<_> =
            rest.iter().map(|item| thread::Builder::new().spawn_scoped(scope, || run(item))).collect();
        let mut results = vec![work(first, found)];
        for (item, thread) in rest.iter().zip(started) {
            let ended = thread.map_or_else(|_| Ok(run(item)), |thread| thread.join());
            let (result, own) = ended.unwrap_or_else(|cause| panic::resume_unwind(cause));
            found.extend(own);
            results.push(result);
        }
        results
    })
}

/// As [`each`] for many small items, which are shared out among the cores.
pub fn shared<T: Sync, R: Send>(
    items: &[T],
    found: &mut Diagnostics,
    work: impl Fn(&T, &mut Diagnostics) -> R + Sync,
) -> impl Iterator<Item = R> {
    const WORTH_A_THREAD: usize = 100;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let shares: Vec<_> = items.chunks(items.len().div_ceil(cores).max(WORTH_A_THREAD)).collect();
    let share = |items: &&[T], found: &mut Diagnostics| items.iter().map(|it| work(it, found)).collect();
    each::<_, Vec<R>>(&shares, found, share).into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Diagnostic;

    #[test]
    fn results_and_diagnostics_keep_the_order_of_the_items() {
        let (items, mut found) = ((0..1000).collect::<Vec<u32>>(), Diagnostics::default());
        let work = |item: &u32, found: &mut Diagnostics| {
            found.push(Diagnostic::error(item.to_string(), ""));
            *item
        };
        assert_eq!(shared(&items, &mut found, work).collect::<Vec<_>>(), items);
        assert_eq!(found.into_iter().map(|it| it.message.parse().unwrap()).collect::<Vec<u32>>(), items);
    }
}
