package events

// Base is the state of the git repository that a run's files were taken from. What was
// not committed then is the difference between the run's seed and the commit's Dir.
type Base struct {
	// Repository is the git directory, on the machine that seeded the run.
	Repository string `json:"repository,omitempty"`
	// Dir is the folder within the work tree, in slash form. It is empty at the top.
	Dir    string `json:"dir,omitempty"`
	Branch string `json:"branch,omitempty"` // empty if none was checked out
	Commit string `json:"commit,omitempty"` // empty if there was none yet
	// Ignore has the ignore rules that are not in the folder, written as for the top of the work tree.
	Ignore string `json:"ignore,omitempty"`
}
