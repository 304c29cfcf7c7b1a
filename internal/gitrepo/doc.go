// Package gitrepo is all that Baton knows of a git repository.
//
// [Find], [Repository.Head] and [Filter] read git's files, so they need no git and
// start no process. [Repository.Log] and [Repository.Uncommitted] run git, in such
// a way that the repository's settings cannot start a program.
//
// [BaseOf] notes where a run's files come from, and a [Template] makes a repository
// of their copy. [Needs] tells the sandbox what git must reach outside a workspace.
//
// It does not use go-git, which in v5.19.4 would break what Baton promises:
//
//   - Its ignore rules are not git's. A negated directory takes back all that is in
//     it, so under ".env" and "!cfg/" the file cfg/.env would travel. It also gets
//     "[!a-m]", "[[:digit:]]" and "vendor/**" with "!vendor/own" wrong.
//   - Its size of an object id is fixed when it is compiled, so it cannot read the
//     index of a SHA-256 repository. A SHA-1 index takes it ten times as long.
//   - It refuses to open a repository with SHA-256 ids or with settings for each
//     worktree. In others, finding the head, which each handoff does, takes it six
//     times as long.
package gitrepo
