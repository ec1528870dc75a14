//! Keeps records small when a build or an install touches thousands of files, by telling such a
//! crowd from the few files that changed beside it.

use std::collections::{BTreeMap, BTreeSet};

use super::git::Dirty;
use super::journal::MOST_LISTED;

/// More files than this below one folder are a crowd.
const MOST_OUTSIDE_A_CROWD: usize = 80;
/// Files with only this many in their own folder stand out from a crowd, if they are few enough to list.
const MOST_STANDING_OUT: usize = 5;

/// The files to leave unnamed: those in a crowd, apart from any that `matter` and a few samples.
pub fn unnamed(
    files: &Dirty,
    is_new: impl Fn(&str) -> bool,
    matter: impl Fn(&str) -> bool,
) -> BTreeSet<String> {
    // Output beside the sources must not hide them, so files that HEAD lacks are judged apart.
    let (new, committed): (Vec<&str>, Vec<&str>) = files
        .keys()
        .map(String::as_str)
        .partition(|name| is_new(name));
    let crowds = [committed, new].map(crowded);
    let (named, others): (Vec<&str>, Vec<&str>) =
        crowds.into_iter().flatten().partition(|name| matter(name));
    let samples = MOST_LISTED.saturating_sub(named.len());
    others
        .into_iter()
        .skip(samples)
        .map(str::to_owned)
        .collect()
}

/// From the deepest folder up, each either is a crowd or hands its files to its parent.
fn crowded<'a>(names: Vec<&'a str>) -> BTreeSet<&'a str> {
    let parent = |path: &'a str| {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        // Sorted by length, a folder comes after all that hold it.
        (folder.len(), folder)
    };
    let mut folders: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for name in names {
        folders.entry(parent(name)).or_default().push(name);
    }
    let mut sparse: Vec<&str> = folders
        .values()
        .filter(|files| files.len() <= MOST_STANDING_OUT)
        .flatten()
        .copied()
        .collect();
    if sparse.len() > MOST_LISTED {
        sparse.clear();
    }
    let mut crowded = BTreeSet::new();
    while let Some(((_, folder), files)) = folders.pop_last() {
        if files.len() > MOST_OUTSIDE_A_CROWD {
            crowded.extend(files.into_iter().filter(|name| !sparse.contains(name)));
        } else if !folder.is_empty() {
            folders.entry(parent(folder)).or_default().extend(files);
        }
    }
    crowded
}
