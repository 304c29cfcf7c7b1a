// Package landing turns what a run changed into a commit in the user's repository.
//
// A run's change is a set of files, each before and after. It is merged three
// ways onto a commit, so whatever was uncommitted when the run began is on both
// sides, and drops out. All that happens among git's objects, with a scratch
// index. Only the last step moves a branch, and updates its checkout if it has one.
//
// A commit names the event with which its run ended. So the repository alone
// tells what has been landed, also after a rebase or in another clone, and a run
// that was continued lands only what is new.
//
// Unlike gitrepo, this runs git as the user, with their name, signing key and
// filters. Hooks stay off, since a run may have written what they start.
package landing
