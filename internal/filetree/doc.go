// Package filetree moves a folder between workers that share no disk.
//
// Everything is a blob, stored under the SHA-256 of its content. A directory is
// a manifest: a blob that lists the names in it with their hashes. A tree is
// named by the hash of its top manifest, and "" is the empty tree. So a change
// stores the changed files and the manifests above them, and nothing else.
//
// A [Folder] turns a directory into a tree and back. [Merge], [Diff] and [Copy]
// work on trees alone.
//
// A tree comes from the bus and is not trusted. It is checked whole before
// anything is written, each blob is checked against its hash as it is read, and
// all writing goes through an [os.Root].
package filetree
