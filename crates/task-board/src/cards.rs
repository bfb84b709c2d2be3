//! Adding to a task's card what only our own files know: its notes and its hold.

use crate::folder::{Folder, HOLDS, NOTES};
use crate::holds::Hold;
use crate::notes::Notes;
use crate::{Card, Error, Listing, slots};

/// Every task, with what our own files add to the unfinished ones.
pub(crate) fn list(folder: Folder<'_>) -> Result<Listing, Error> {
    let mut listing = folder.list()?;
    listing.damaged.iter().for_each(|damage| folder.warn(damage));
    let mut with_files = folder.ids_in(NOTES)?;
    with_files.extend(folder.ids_in(HOLDS)?);
    with_files.sort_unstable();
    for card in listing.cards.iter_mut().filter(|card| !card.task.is_completed()) {
        if with_files.binary_search(&card.task.id).is_ok() {
            fill_in(folder, card);
        }
    }
    Ok(listing)
}

/// Adds what our own files know of the task. The card is of use without, so damage only warns.
pub(crate) fn fill_in(folder: Folder<'_>, card: &mut Card) {
    match Notes::read(folder, &card.task) {
        Ok(notes) => card.add_notes(&notes),
        Err(damage) => folder.warn(damage),
    }
    match Hold::of(folder, &card.task) {
        Ok(None) => {}
        Ok(Some(hold)) => {
            card.concern =
                hold.is_of_a_worker().then(|| slots::concern(folder, &card.task.id)).flatten();
            card.holder = Some(hold.holder.process);
        }
        Err(damage) => folder.warn(damage),
    }
}
