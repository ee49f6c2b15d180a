//! Work done side by side, whose results and diagnostics keep their order.

use std::panic;
use std::sync::{LazyLock, mpsc};
use std::thread::{self, Scope};

use crate::model::Diagnostics;

/// Counting them reads several files, which small work is spared.
static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Starts work on a thread, and gives the way to wait for it. If the system gives no thread, waiting does the work.
fn start<'scope, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl Fn() -> R + Copy + Send + 'scope,
) -> impl FnOnce() -> R {
    let thread = thread::Builder::new().spawn_scoped(scope, work);
    move || match thread {
        Ok(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
        Err(_) => work(),
    }
}

/// Does two things at once.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let second = start(scope, &second);
        (first(), second())
    })
}

/// Does some work for each item, on a thread of its own.
pub fn each<T: Sync, R: Send>(
    items: &[T],
    diagnostics: &mut Diagnostics,
    work: impl Fn(&T, &mut Diagnostics) -> R + Sync,
) -> Vec<R> {
    let Some((first, rest)) = items.split_first() else { return Vec::new() };
    let run = &|item| {
        let mut own = Diagnostics::default();
        (work(item, &mut own), own)
    };
    thread::scope(|scope| {
        let started: Vec<_> = rest.iter().map(|item| start(scope, move || run(item))).collect();
        let mut results = vec![work(first, diagnostics)];
        for wait in started {
            let (result, own) = wait();
            diagnostics.extend(own);
            results.push(result);
        }
        results
    })
}

/// As [`each`] for many small items, which are shared out among the cores.
pub fn shared<T: Sync, R: Send>(
    items: &[T],
    diagnostics: &mut Diagnostics,
    work: impl Fn(&T, &mut Diagnostics) -> R + Sync,
) -> impl Iterator<Item = R> {
    const WORTH_A_THREAD: usize = 100;
    let cores = if items.len() > WORTH_A_THREAD { *CORES } else { 1 };
    let shares: Vec<_> = items.chunks(items.len().div_ceil(cores).max(WORTH_A_THREAD)).collect();
    let share =
        |items: &&[T], diagnostics: &mut Diagnostics| items.iter().map(|it| work(it, diagnostics)).collect();
    each::<_, Vec<R>>(&shares, diagnostics, share).into_iter().flatten()
}

/// Hands `consume` the items that `produce` gives. If there are `many`, another thread keeps ahead of it.
pub fn ahead<T: Send, I: Iterator<Item = T>, R>(
    many: bool,
    produce: impl Fn() -> I + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
) -> R {
    const BATCH: usize = 256;
    thread::scope(|scope| {
        let ((sender, batches), produce) = (mpsc::sync_channel::<Vec<T>>(4), &produce);
        let send = move || {
            let mut items = produce();
            let batch = || {
                let mut batch = Vec::with_capacity(BATCH);
                batch.extend(items.by_ref().take(BATCH));
                Some(batch).filter(|it| !it.is_empty())
            };
            std::iter::from_fn(batch).try_for_each(|batch| sender.send(batch).ok())
        };
        match many && *CORES > 1 && thread::Builder::new().spawn_scoped(scope, send).is_ok() {
            true => consume(&mut batches.into_iter().flatten()),
            false => consume(&mut produce()),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Diagnostic;

    #[test]
    fn items_from_ahead_keep_their_order_and_an_endless_producer_stops_with_its_consumer() {
        let taken = ahead(true, || 0.., |items| items.take(1000).collect::<Vec<u32>>());
        assert_eq!(taken, Vec::from_iter(0..1000));
        assert_eq!(ahead(true, || 0..700, |items| items.count()), 700);
    }

    #[test]
    fn results_and_diagnostics_keep_the_order_of_the_items() {
        let (items, mut diagnostics) = ((0..1000).collect::<Vec<u32>>(), Diagnostics::default());
        let work = |item: &u32, diagnostics: &mut Diagnostics| {
            diagnostics.push(Diagnostic::error(item.to_string(), ""));
            *item
        };
        assert_eq!(shared(&items, &mut diagnostics, work).collect::<Vec<_>>(), items);
        assert_eq!(
            diagnostics.into_iter().map(|it| it.message.parse().unwrap()).collect::<Vec<u32>>(),
            items
        );
    }
}
