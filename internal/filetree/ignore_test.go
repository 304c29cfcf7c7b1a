package filetree

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestIgnoreRules(t *testing.T) {
	travels := files{
		".gitignore": "\uFEFF*.log\r\n!keep.log\n# comment\n/top\nbuild/\n!build/keep\ndoc/*.html\n**/gen/out\nvendor/**\n!vendor/own\n" +
			"a/**/z\n\\#hash\n\\!bang\nspace\\ \ntrimmed  \n[xy]?.tmp\n[!a-m].bak\n[[:digit:]].num\n{p,q}\n[open\nm**n\n",
		"sub/.gitignore": "!*.log\n/local\ndeep/one\n",
	}
	stays := files{}
	for name := range strings.SplitSeq("keep.log,# comment,sub/top,sub/build,doc/api/x.html,vendor/own,sub/a.log,local,sub/x/local,"+
		"deep/one,space,z1.tmp,b.bak,n.num,p,[open,m/n,a/zz", ",") {
		travels[name] = name
	}
	for name := range strings.SplitSeq("a.log;x/b.log;top;build/keep;x/build/o;doc/x.html;gen/out;x/y/gen/out;vendor/lib/l;a/z;a/b/c/z;"+
		"#hash;!bang;space ;trimmed;x1.tmp;z.bak;7.num;{p,q};sub/local;sub/deep/one;moon", ";") {
		stays[name] = name
	}
	blobs, dir := newMemory(), write(t, t.TempDir(), travels.with(stays))
	equal(t, filesOf(t, blobs, snapshot(t, NewFolder(dir, blobs))), travels)

	t.Run("git agrees", func(t *testing.T) {
		git(t, dir, "", "init", "-q")
		listed := files{}
		for name := range strings.SplitSeq(strings.TrimSuffix(git(t, dir, "", "ls-files", "-z", "--others", "--exclude-standard"), "\x00"), "\x00") {
			listed[name] = travels[name]
		}
		equal(t, listed, travels)
	})
}

func TestAFolderInheritsItsRepositorysRules(t *testing.T) {
	blobs, repo := newMemory(), write(t, t.TempDir(), files{
		".git/info/exclude": "notes\n", ".gitignore": ".env\n/apps/api/out\n", ".baton/.gitignore": "*\n",
		"apps/api/main.go": "m", "apps/api/.env": "secret", "apps/api/out": "o", "apps/api/notes": "n", ".baton/runs/r1/notes": "kept",
	})
	equal(t, filesOf(t, blobs, snapshot(t, NewFolder(filepath.Join(repo, "apps/api"), blobs))), files{"main.go": "m"})
	equal(t, filesOf(t, blobs, snapshot(t, NewFolder(filepath.Join(repo, ".baton/runs/r1"), blobs))), files{"notes": "kept"})
}

func TestWhatGitTracksTravelsThoughIgnored(t *testing.T) {
	tracked := files{"dist/app.js": "a", "dist/" + strings.Repeat("long", 50): "l", "z.log": "z"}
	for _, format := range []string{"sha1", "sha256"} {
		blobs, dir := newMemory(), write(t, t.TempDir(), tracked)
		git(t, dir, "", "init", "-q", "--object-format="+format)
		git(t, dir, "", "add", ".")
		write(t, dir, files{".gitignore": "dist/\n*.log\n", "dist/new.js": "n", "new.log": "n"})
		git(t, dir, "", "add", "--intent-to-add", ".gitignore") // such an entry has extended flags
		for _, version := range []string{"3", "4"} {
			git(t, dir, "", "update-index", "--index-version", version)
			equal(t, filesOf(t, blobs, snapshot(t, NewFolder(dir, blobs))), tracked.with(files{".gitignore": "dist/\n*.log\n"}))
		}
	}
}
