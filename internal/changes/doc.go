// Package changes finds what a run did to its files.
//
// Files that travel need only two trees compared. A shared workspace also holds
// the work of people and of other runs, so there a [Watch] looks at the folder
// around each call, and the call's event gets the files that differ, before and
// after. A [Reader] joins those steps into one change for each path, takes out
// what others did where it can tell, and says so where it cannot.
package changes
