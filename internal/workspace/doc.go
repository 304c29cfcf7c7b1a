// Package workspace compares what a handoff says with the folder that it is about.
//
// [Observe] records evidence as work changes hands: the git branch and head, and
// the hashes of the files that matter. [Verify] compares that with the folder
// when the work arrives, and returns the [Drift]. [Recover] does the same for a
// person, and can also start cold, from a plan and the git history.
//
// [FindInstructions] and [Bearings] gather what a model is told of the folder.
//
// Nothing here writes to the folder. Neither a handoff nor a repository is
// trusted: paths from a handoff are read through an [os.Root], and git runs
// only through gitrepo.
package workspace
